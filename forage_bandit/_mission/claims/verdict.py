"""What the mission claims, as its status and its log give it. Nothing writes into it."""

import math
from dataclasses import replace

from ..._checks import Point
from ..._tuning import TUNING
from ..events import BestSpot, Emit, Findings, NoBest, Progress
from ..search import Search
from ..team.crew import Crew
from .assessment import Assessment
from .findings import alarms, threshold_findings
from .leads import promising_patches
from .peak_findings import peak_findings
from .readout import best_spot
from .reservations import edges


class Verdict:
    """The findings on a threshold are always those of the evidence as it is now.

    The best spot, and the findings of a search for it, rest on the belief. Those are dear, so they
    are reviewed every few pulls, and never because someone asks.
    """

    def __init__(self, search: Search, crew: Crew, emit: Emit) -> None:
        self._search, self._crew, self._emit = search, crew, emit
        self.best: BestSpot | None = None
        self.tolerance = 0.0  # the best spot's, on the belief's scale
        self.must_compare = False  # The robot must read the peak itself, to compare its sensor.
        self._assessment: Assessment | None = None
        self._findings = self._told = Findings()
        self._found_from: Assessment | None = None
        self._told_at = 0  # a pull
        self._assessed = -1, 0  # at which pull, and on how many patches
        self._sure_of: Point | None = None

    @property
    def assessment(self) -> Assessment:
        search, last = self._search, self._assessment
        given = search.log.evidence(), search.floor if search.ready else None, search.settings
        if last is None or any(new is not old for new, old in zip(
                given, (last.evidence, last.floor, last.settings), strict=True)):
            last = self._assessment = Assessment(*given)
        return last

    @property
    def findings(self) -> Findings:
        if self._search.settings.threshold is not None and self._found_from is not (
                assessment := self.assessment):
            unread = assessment.floor is None and not len(assessment.evidence.squares)
            self._found_from = assessment
            self._findings = Findings() if unread else threshold_findings(assessment)
        return self._findings

    def review(self, force: bool = False) -> None:
        search, best = self._search, self.best
        if not search.ready:
            return
        patch, (pulls, count) = search.best_patch(), self._assessed
        place = None if patch is None else search.patches.waypoint(patch)
        at_rest = (best and best.probability >= self._usual() and search.belief.doubted is None
                   and search.settings.threshold is None
                   and not (search.settings.patrol or search.settings.confidence))
        every = TUNING.assess_at_rest if at_rest else TUNING.assess_every
        every *= 1 + search.patches.count // TUNING.arms_a_pull
        due = (force or pulls < 0 or abs(self._pulls() - pulls) >= every
               or search.patches.count != count)
        if due or place != (best and (best.x, best.y)):
            self._assess()
        if due:
            self._assessed = self._pulls(), search.patches.count
            self._find_peaks()
            self.announce(force)

    def _pulls(self) -> int:
        """A robot that stands and takes none follows its mates', if less closely."""
        mates = len(self._crew.team.mates)
        return self._search.pulls + (mates and self._search.belief.steps // (4 * mates))

    def _assess(self) -> None:
        search, crew, patch = self._search, self._crew, self._search.best_patch()
        self.must_compare = bool(
            crew and patch is not None and search.settings.threshold is None
            and crew.must_compare(patch, promising_patches(search, patch)))
        earlier, unsettled = self.best, self.must_compare or crew.unsettled()
        self.best, self.tolerance = best_spot(search, unsettled) or (None, 0.0)
        if self.best and self.best.probability >= TUNING.usual_confidence:
            self._sure_of = self.best.x, self.best.y
        elif not self.best or self.best.probability < TUNING.no_longer_sure:
            self._sure_of = None
        if self.best or earlier:
            self._emit(self.best or NoBest())

    def _find_peaks(self) -> None:
        search = self._search
        if search.settings.threshold is None:
            found = peak_findings(search, self.best, self.tolerance)
            self._findings = replace(found, alarms=alarms(found.hotspots, search.log.records(),
                                                          search.settings))

    def announce(self, force: bool = False) -> None:
        """Give the findings to the log and the displays, if they have changed enough."""
        found, told, pulls = self.findings, self._told, self._search.pulls
        due = pulls - self._told_at >= TUNING.assess_at_rest and found.grounds != told.grounds
        if force or due or found.differs_from(told):
            self._told, self._told_at = found, pulls
            self._emit(found)

    @property
    def _was_sure(self) -> bool:
        """Of this peak. A dip of the probability then calls for no new tour."""
        reach = TUNING.at_home * self._search.settings.patch_size
        return bool(self.best and self._sure_of
                    and math.dist((self.best.x, self.best.y), self._sure_of) <= reach)

    def _usual(self) -> float:
        return TUNING.still_sure if self._was_sure else TUNING.usual_confidence

    def wanted(self) -> float | None:
        """The probability to check the floor for; None leaves the policy to its limits.

        Unasked, checking must not keep the robot from the peak, nor end all search for good.
        """
        search, settings = self._search, self._search.settings
        if settings.confidence or settings.horizon or settings.half_life:
            return settings.confidence or None
        patience = TUNING.resting_hops if self._was_sure else TUNING.checking_hops
        hops = search.belief.steps / settings.pace
        return self._usual() if hops < patience * search.patches.count else None

    def limit_reached(self, progress: Progress) -> str:
        settings = self._search.settings
        totals = {'max_steps': progress.steps, 'max_duration': progress.duration,
                  'max_distance': progress.distance}
        if self.best and settings.threshold is None and not settings.patrol:
            totals['confidence'] = self.best.probability
        return next((f'{name} reached' for name, value in totals.items()
                     if 0 < getattr(settings, name) <= value), '')

    def caveat(self) -> str:
        """What a user must know before trusting the claim."""
        patches = self._search.patches
        if self._search.settings.patrol and self.findings.alarms:
            return 'a new hot spot at ' + ' and '.join(f'({spot.x:.1f}, {spot.y:.1f})'
                                                       for spot in self.findings.alarms)
        if patches.area < patches.largest_area / 4:
            return (f'only {patches.area:.0f} m2 can be reached and are searched; another part of '
                    f'the map has {patches.largest_area:.0f} m2')
        if left_out := self._crew.team.left_out():
            return '; '.join(f'the sensor of {name} is {why}, and is left out'
                             for name, why in left_out.items())
        return '; '.join(filter(None, ['the floor is flat within the noise' * self._findings.flat,
                                       '' if self._search.settings.explore
                                       else edges(self._search.floor)]))
