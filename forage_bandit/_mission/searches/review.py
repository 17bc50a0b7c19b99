"""What the mission claims, as its status and its log give it. Nothing writes into it."""

from dataclasses import replace

import numpy as np

from ..._bandits.papers.graphical import ARMS_A_PULL
from ..._checks import Point
from ..belief.readout import best_spot
from ..belief.search import REVIEW_EVERY, Search
from ..events import BestSpot, Claim, Emit, NoBest, Progress
from ..inputs.sampler import HighReading
from ..reasons import Ending, Finding, Remark, Reservation
from ..team.crew import Crew
from .peak.claim import SURE, is_flat, peak_findings
from .reservations import edges
from .ridge import ridge_length, share_of_one_spot
from .sources.claim import is_located, listed, with_sources
from .sources.ruling_out.assessment import SourceAssessment
from .sources.tracker import SourceTracker
from .threshold.assessment import Assessment
from .threshold.claim import alarms, threshold_findings

_REVIEW_AT_REST = 30  # The number of pulls between two reviews once the robot is sure.


class Verdict:
    """The findings are always those of the evidence as it is now, and are worked out on demand.

    The log and the limits go by a review, which is made every few pulls.
    """

    def __init__(self, search: Search, crew: Crew, emit: Emit) -> None:
        self._search = search
        self._crew = crew
        self._emit = emit
        self._seeks_peak = not search.settings.sweeps
        self.sources = SourceTracker(search)
        self.must_compare = False  # The robot must read the peak itself, to compare its sensor.
        self._unsettled = False  # A team's sensors may yet account for the best spot.
        self._assessment: Assessment | None = None
        self._of_sources: SourceAssessment | None = None
        self._best: BestSpot | None = None
        self._findings = self._told = Claim()
        self._with_sources: tuple[object, object, Claim] = None, None, Claim()
        self._best_from: object = None
        self._found_from: object = None
        self._reviewed: BestSpot | None = None
        self.ridge = 0.0  # The metres of any ridge through the best spot, at the last review.
        self._wary_probability = 0.0  # It is worked out only once the mission could end.
        self._reviewed_at = -1, 0  # At which pull, and on how many patches.
        # The pull at which the findings were last announced, and the time to look at them again.
        self._told_at = 0
        self._news_due = 0.0

    @property
    def assessment(self) -> Assessment:
        search = self._search
        last = self._assessment
        given = search.log.evidence(), search.floor if search.ready else None, search.settings
        if last is None or any(new is not old for new, old in zip(
                given, (last.evidence, last.floor, last.settings), strict=True)):
            last = self._assessment = Assessment(*given)
        return last

    @property
    def source_assessment(self) -> SourceAssessment:
        """For a mission with a `least_strength`."""
        last = self._of_sources
        assessment = self.assessment
        sources = self.sources
        if not (last and last.assessment is assessment and last.posterior is sources.posterior):
            last = self._of_sources = SourceAssessment(assessment, sources.probes(), sources)
        return last

    @property
    def best(self) -> BestSpot | None:
        """The best spot. A sweep does not steer by it, so there it dates from the last review."""
        return self._fresh_best() if self._seeks_peak else self._reviewed

    def _fresh_best(self) -> BestSpot | None:
        search = self._search
        if search.ready and self._best_from != (
                given := (search.outlook(), search.log.records(), self._unsettled)):
            self._best_from = given
            self._best = best_spot(search, self._unsettled)
        return self._best

    @property
    def findings(self) -> Claim:
        found = self._of_the_field()
        posterior = self.sources.posterior
        search = self._search
        if not (search.settings.source_kind and search.ready):
            return found
        if self._with_sources[0] is not found or self._with_sources[1] is not posterior:
            self._with_sources = found, posterior, with_sources(found, posterior, search)
        return self._with_sources[2]

    def _of_the_field(self) -> Claim:
        search = self._search
        if search.settings.least_strength is not None:
            if search.ready and self._found_from is not self.source_assessment:
                self._found_from = self.source_assessment
                self._findings = self.source_assessment.findings()
        elif not self._seeks_peak:
            if self._found_from is not (assessment := self.assessment):
                unread = assessment.floor is None and not len(assessment.evidence.squares)
                self._found_from = assessment
                self._findings = Claim() if unread else threshold_findings(assessment)
        elif search.ready:
            best = self._fresh_best()
            if self._found_from is not self._best_from:
                self._found_from = self._best_from
                found = peak_findings(search, best)
                self._findings = replace(found, alarms=alarms(found.hotspots, search.log.records(),
                                                              search.settings))
        return self._findings

    def is_clear_despite(self, pending: HighReading | None) -> bool:
        """Whether an all-clear stands only because a high reading is yet to make a pull."""
        settings = self._search.settings
        if pending is None or settings.threshold is None or self.findings.verdict != 'clear':
            return False
        noise_explains = self.assessment.sprt.background.ceiling(np.ones(1))[0]
        return bool(settings.sign * pending.value > noise_explains)

    def answer(self) -> Point | None:
        """The best spot, or with a threshold the highest hot spot."""
        return next(((spot.x, spot.y) for spot in (
            [self.best] if self._seeks_peak else self.findings.hotspots) if spot), None)

    def review(self, force: bool = False) -> None:
        search = self._search
        earlier = self._reviewed
        if not search.ready:
            return
        if search.settings.source_kind and (force or self.sources.due()):
            # A mission that is resumed must give its answer again from the first step.
            resumed = self.sources.posterior is None and search.pulls > 1
            self.sources.update(self.assessment.evidence.squares[self.assessment.trusted],
                                at_once=force or resumed)
        patch = search.best_patch()
        pulls, count = self._reviewed_at
        place = None if patch is None else search.patches.waypoint(patch)
        at_rest = (earlier and earlier.probability >= SURE and self._seeks_peak
                   and not (search.settings.patrol or search.settings.confidence))
        every = _REVIEW_AT_REST if at_rest else REVIEW_EVERY
        due = (force or pulls < 0 or search.patches.count != count
               or abs(self._pulls() - pulls) >= every * (1 + count // ARMS_A_PULL))
        if due or place != (earlier and (earlier.x, earlier.y)):
            self.must_compare = bool(self._seeks_peak and patch is not None
                                     and self._crew.must_compare(patch))
            self._unsettled = self.must_compare or self._crew.unsettled()
            self._reviewed = self._fresh_best()
            self.ridge = ridge_length(search)
            sure = self._reviewed and 0 < search.settings.confidence <= (
                self._reviewed.probability / share_of_one_spot(search, self.ridge))
            self._wary_probability = search.outlook(wary=True).probability() if sure else 0.0
            if self._reviewed or earlier:
                self._emit(self._reviewed or NoBest())
        if due:
            self._reviewed_at = self._pulls(), search.patches.count
            self._announce(force)

    def _pulls(self) -> int:
        """The clock of the reviews. The mates' pulls advance it too, since this robot may stand."""
        mates = len(self._crew.team.mates)
        return self._search.pulls + (mates and self._search.belief.steps // (4 * mates))

    def watch(self, time: float) -> None:
        """A threshold's findings may change with no pull, so they are looked at every second."""
        search = self._search
        if search.ready and not self._seeks_peak and time >= self._news_due:
            self._news_due = time + 1 + REVIEW_EVERY * search.patches.count // ARMS_A_PULL
            self._announce(force=False)

    def _announce(self, force: bool) -> None:
        """Give the findings to the log and the displays, if they have changed enough."""
        found = self.findings
        told = self._told
        pulls = self._search.pulls
        due = (not self._seeks_peak and pulls - self._told_at >= _REVIEW_AT_REST
               and found.grounds != told.grounds)
        if force or due or found.differs_from(told):
            self._told = found
            self._told_at = pulls
            self._emit(found)

    def limit_reached(self, progress: Progress) -> Remark | None:
        settings = self._search.settings
        totals = {'max_steps': progress.steps, 'max_duration': progress.duration,
                  'max_distance': progress.distance}
        if settings.source_kind and self._seeks_peak:
            # With no source_radius, a confidence ends the search at the usual radius.
            name = 'source_radius' if settings.source_radius else 'confidence'
            located = not settings.patrol and is_located(listed(self.sources.posterior), settings)
            totals[name] = np.inf if located else 0
        elif self._reviewed and self._seeks_peak and not settings.patrol:
            if self.ridge and 0 < settings.confidence <= self._wary_probability:
                # Nothing beats it, so more readings cannot help.
                return Remark(Finding.RIDGE, metres=self.ridge)
            totals['confidence'] = min(self._reviewed.probability, self._wary_probability)
        return next((Remark(Ending.LIMIT_REACHED if name[:3] == 'max' else Ending.AIM_REACHED,
                            name=name)
                     for name, value in totals.items() if 0 < getattr(settings, name) <= value),
                    None)

    def ending(self, why: Remark) -> Remark:
        """A sweep or a search for sources says at its end what it has found."""
        if self._search.settings.names_the_best:
            return why
        return Remark(Ending.WITH_CLAIM, ending=[why], claim=self.findings.remarks)

    def caveats(self) -> list[Remark]:
        """What a user must know before trusting the claim."""
        search = self._search
        patches = self._search.patches
        if search.settings.patrol and self.findings.alarms:
            return [Remark(Finding.ALARMS,
                           places=[(spot.x, spot.y) for spot in self.findings.alarms])]
        if patches.area < patches.largest_area / 4:
            return [Remark(Reservation.SMALL_PART, area=patches.area, largest=patches.largest_area)]
        if left_out := self._crew.team.left_out():
            return [Remark(Reservation.MATE_LEFT_OUT, robot=name, fault=fault)
                    for name, fault in left_out.items()]
        flat = [Remark(Finding.FLAT)] if search.settings.names_the_best and is_flat(search) else []
        return flat if search.settings.explore else flat + edges(search.floor)
