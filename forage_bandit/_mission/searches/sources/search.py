"""The searches that name the sources themselves."""

from dataclasses import replace

import numpy as np

from ...._checks import Point
from ...belief.situation import Situation
from ...events import BestSpot, Claim
from ...reasons import Ending, Remark
from ...team.teammates import Teammates
from ...touring.decision import Decision
from ..patrol import PeakPatrol
from ..peak.search import PeakSearch, expected_peak
from ..search import Search
from ..threshold.search import ThresholdSearch
from .candidates import SourcePosterior
from .claim import is_located, is_smeared, listed, with_sources
from .goals import SourceGoals
from .ruling_out.goals import RulingOut
from .tracker import SourceTracker


class NamingSources(Search):
    """What they share. Each adds the sources to another search's claim."""

    names_the_best = False
    rereads = False  # A steep rise is no oddity to the physics of a source.

    def __init__(self) -> None:
        super().__init__()
        self.tracker = SourceTracker()
        self._source_goals = SourceGoals(self.tracker)
        self._ruling_out = RulingOut(self.touring, self.tracker)

    def start_afresh(self) -> None:
        super().start_afresh()
        self._source_goals.exhausted = False
        self._ruling_out.start_afresh()

    def with_sources(self, now: Situation, claim: Claim) -> Claim:
        return with_sources(claim, self.tracker.posterior, now, self.recorded)

    def refit(self, now: Situation, at_once: bool) -> None:
        if at_once or self.tracker.due(now):
            # A mission that is resumed must give its answer again from the first step.
            resumed = self.tracker.posterior is None and now.pulls > 1
            self.tracker.update(now, at_once or resumed)

    def go_on_fitting(self) -> None:
        self.tracker.go_on()

    @property
    def model_version(self) -> int:
        return self.tracker.version

    def forecast(self, now: Situation, share: float) -> np.ndarray | None:
        posterior = self.tracker.posterior
        return self.tracker.expected(now.patches, share) if posterior and posterior.found else None

    def resting_place(self, now: Situation, mates: Teammates,
                      best: BestSpot | None) -> Point | None:
        if not self._source_goals.is_harmful:
            return super().resting_place(now, mates, best)
        hops = now.hops_to_open_goals(now.policy.routes())
        return now.patches.waypoint(self._source_goals.resting_patch(now, mates, hops))


class SourceSearch(NamingSources, PeakSearch):
    """It locates the sources that show, and then looks wherever a further one could hide.

    Until the sensor has given some signal, it searches as for a peak.
    """

    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return self.with_sources(now, super().claim(now, best))

    def with_sources(self, now: Situation, claim: Claim) -> Claim:
        """The verdict is `found` only if the list is complete too."""
        claim = super().with_sources(now, claim)
        if claim.verdict != 'found':
            return claim
        whole, remarks = self._completeness(now)
        # The sources' own remarks come first, one for each.
        count = len(claim.sources)
        return replace(claim, verdict='found' if whole else 'incomplete',
                       remarks=[*claim.remarks[:count], *remarks, *claim.remarks[count:]])

    def _completeness(self, now: Situation) -> tuple[bool, list[Remark]]:
        posterior = self.tracker.posterior
        assert posterior is not None
        if posterior.least_strength is None:
            return posterior.is_whole, []
        whole, remarks = self._ruling_out.assessment(now, posterior.least_strength).completeness
        if whole and not posterior.is_whole:
            return False, []
        return whole, remarks

    def ending(self, now: Situation) -> Remark | None:
        # With no source_radius, a confidence ends the search at the usual radius.
        name = 'source_radius' if now.settings.source_radius else 'confidence'
        if not getattr(now.settings, name):
            return None
        located = is_located(listed(self.tracker.posterior), now.settings) and not is_smeared(now)
        if located and self._completeness(now)[0]:
            return Remark(Ending.AIM_REACHED, name=name)
        return Remark(Ending.NOTHING_TO_LEARN) if self._source_goals.exhausted else None

    def next_goal(self, now: Situation, mates: Teammates) -> Decision | None:
        self._source_goals.exhausted = False
        posterior = self.tracker.posterior
        if posterior is None:
            return super().next_goal(now, mates)
        decision = expected_peak(now, mates)
        self.touring.left_to_mates = False
        if posterior.least_strength is not None:
            shown = posterior.found or posterior.candidates
            decision = (decision or self._source_goals.most_telling(now, mates, shown, hurried=True)
                        or self._ruling_out.decide(now, mates, posterior.least_strength))
        decision = decision or self._source_goals.decide(now, mates)
        if mates and self.touring.left_to_mates:  # Their readings may yet complete the list.
            self._source_goals.exhausted = False
        return decision


class SourcePatrol(PeakPatrol, SourceSearch):
    """Its first round is a search for the sources."""


class ThresholdAndSourceSearch(NamingSources, ThresholdSearch):
    """The verdict is on the threshold."""

    def claim(self, now: Situation, best: BestSpot | None) -> Claim:
        return self.with_sources(now, super().claim(now, best))


def posterior_of(search: Search) -> SourcePosterior | None:
    """It never changes, so another thread may draw it."""
    return search.tracker.posterior if isinstance(search, NamingSources) else None
