"""Asks the objectives for the next goal, in their order. It has no say in the mission's end."""

import numpy as np

from ..._bandits.papers.graphical import Decision
from ..._checks import Point
from ..belief.search import Search
from ..reasons import Ending, Remark
from ..searches.peak.expected import ExpectedPeak
from ..searches.peak.goals import PeakSearch
from ..searches.review import Verdict
from ..searches.sources.goals import SourceSearch
from ..searches.sources.ruling_out.goals import RulingOut
from ..searches.threshold.assessment import Assessment
from ..searches.threshold.sweep import Sweep
from ..team.crew import Crew
from ..touring.touring import Touring
from .mates import Mates


class Planner:
    def __init__(self, search: Search, verdict: Verdict, crew: Crew) -> None:
        self._search = search
        self._verdict = verdict
        self._crew = crew
        touring = Touring(search, crew)
        self.peak = PeakSearch(search, touring)
        self._sweep = Sweep(search, touring, crew)
        self._frontiers = touring.frontiers
        self._expected = ExpectedPeak(search, crew)
        self._mates = Mates(search, verdict, crew)
        self._ruling_out = RulingOut(search, touring)
        self._source = SourceSearch(search, verdict.sources, crew, touring.frontiers)
        self._found_nothing_in: Assessment | None = None

    def decide(self, width: float) -> Decision:
        """`width` gives the level of the policy's credible limits."""
        return self._frontiers.toward_polygon() or (
            self._sweep_on() if self.sweeps else self._expected.decide() or self._search_on(width))

    def _sweep_on(self) -> Decision:
        assessment = self._verdict.assessment
        if self._search.settings.least_strength is None:
            decision = self._sweep.decide(assessment)
            left = self._sweep.left_to_mates
        else:
            decision = self._source.pin_down() or self._ruling_out.decide(
                self._verdict.source_assessment)
            left = self._ruling_out.left_to_mates
        if decision:
            self._mates.note_work()
        else:
            decision = self._mates.assist(self._search.policy.routes(), left)
        self._found_nothing_in = None if decision else assessment
        return decision or Decision(self._search.policy.position, None, 'sweep')

    def _search_on(self, width: float) -> Decision:
        if decision := self._source.decide():
            self._mates.role = 'idle' if self._source.exhausted else 'tour'
            return decision
        if self._crew:
            return self._mates.share(self.peak, width)
        self._mates.role = 'hold'  # So a mate that comes later leaves the best peak to this robot.
        return self.peak.decide(width)

    @property
    def sweeps(self) -> bool:
        """A patrol with no threshold first searches for the best spot."""
        settings = self._search.settings
        return settings.sweeps or (settings.patrol and self._search.log.ledger.round > 0)

    @property
    def role(self) -> str:
        return self._mates.role

    @property
    def exhausted(self) -> bool:
        """Whether a sweep has found nothing to do, with the evidence as it is now."""
        return (self._found_nothing_in is not None
                and self._found_nothing_in is self._verdict.assessment)

    @property
    def given_up(self) -> Remark | None:
        """Why a search that is to end once its sources are located cannot get any further."""
        settings = self._search.settings
        asked = (settings.source_radius or settings.confidence) and not settings.patrol
        return Remark(Ending.NOTHING_TO_LEARN) if asked and self._source.exhausted else None

    def aim(self) -> Point | None:
        """Where in the goal's patch the sensor must be, if its waypoint will not do."""
        return self._sweep.aim if self._search.policy.chosen_by == 'follow_up' else None

    def begin_round(self) -> None:
        self._found_nothing_in = None
        self._sweep.begin_round()
        self._ruling_out.begin_round()
        self._source.exhausted = False

    def resting_place(self) -> Point | None:
        """Where to end. Of a team, one robot takes the best spot and the others stand clear."""
        search = self._search
        place = self._verdict.answer()
        hops = search.policy.routes().hops
        if self._source.is_harmful:
            hops = np.where(search.policy.open_goals(hops), hops, np.inf)
            return search.patches.waypoint(self._source.resting_patch(hops))
        if place is None:
            return None
        best = search.patches.closest(place)
        if self._crew.team.mates and (self.sweeps or not self._crew.holds(best, self.role)):
            best = self._crew.parking(hops, best)
        return search.patches.waypoint(best)
