"""What the mission claims to have found, and whether that or another limit ends it."""

import math
from dataclasses import replace

import numpy as np

from ..._checks import Point
from ..._tuning import TUNING
from ..events import BestSpot, Emit, Findings, NoBest, Progress
from ..search import Search
from ..team.crew import Crew
from .findings import peak_findings, threshold_findings
from .leads import promising_patches
from .readout import best_spot
from .reservations import dead_sensor, edges
from .sweep import Sweep, SweepMemory


class Verdict:
    """It is reviewed after pulls and maps, and never because someone asks."""

    def __init__(self, search: Search, memory: SweepMemory, crew: Crew, emit: Emit) -> None:
        self._search, self._crew, self._emit = search, crew, emit
        self.sweep = Sweep(search, memory, as_told=crew.team.as_told if crew.team.on else None)
        self.best: BestSpot | None = None
        self.tolerance = 0.0  # the best spot's, on the belief's scale
        self.findings = self._told = Findings()
        self._told_at = 0  # a pull
        self.swept = False  # nothing that can be decided is left
        self._assessed = -1, 0  # at which pull, and on how many patches
        self._sure_of: Point | None = None
        self._edges = ''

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
            self._find(force)

    def _pulls(self) -> int:
        """A robot that stands and takes none follows its mates', if less closely."""
        mates = len(self._crew.team.mates)
        return self._search.store.pulls + (mates and self._search.belief.steps // (4 * mates))

    def _assess(self) -> None:
        search, crew, patch = self._search, self._crew, self._search.best_patch()
        crew.team.must_compare = bool(
            crew and patch is not None and search.settings.threshold is None
            and crew.must_compare(patch, promising_patches(search, patch)))
        found, earlier = best_spot(search, crew.unsettled()), self.best
        self.best, self.tolerance = found or (None, 0.0)
        if self.best and self.best.probability >= TUNING.usual_confidence:
            self._sure_of = self.best.x, self.best.y
        elif not self.best or self.best.probability < TUNING.no_longer_sure:
            self._sure_of = None
        if self.best or earlier:
            self._emit(self.best or NoBest())

    def _find(self, force: bool) -> None:
        search, told = self._search, self._told
        if search.settings.threshold is None:
            found = peak_findings(search, self.best, self.tolerance)
        else:
            self.sweep.refresh()
            team = self._crew.team
            team.doubtful = bool(team.on and dead_sensor(search))
            found = threshold_findings(search, self.sweep, team.doubts(), team.remarks())
            # A new question or a new map may leave more to do.
            self.swept &= found.areas['unchecked'] <= self.findings.areas.get('unchecked', 0)
        if search.settings.patrol and (memory := self.sweep.memory).round_from:
            found = replace(found, alarms=[spot for spot in found.hotspots if all(
                math.dist((spot.x, spot.y), known) > 2 * search.settings.radius
                for known in memory.known)])
        self.findings, self._edges = found, edges(search)
        due = force or search.store.pulls - self._told_at >= TUNING.assess_at_rest
        if found.differs_from(told) or (due and (found.grounds != told.grounds or force)):
            self._told, self._told_at = found, search.store.pulls
            self._emit(found)

    def begin_round(self) -> None:
        """Of a patrol. The hot spots that raise no alarm are those of the first that still hold."""
        self.review(force=True)
        memory, found = self.sweep.memory, self.findings
        memory.round_from = max(1, self._search.store.pulls)
        memory.known = np.reshape([(spot.x, spot.y) for spot in found.hotspots
                                   if spot not in found.alarms], (-1, 2))

    def begin_search(self) -> None:
        """It takes the alarms as heard. An all-clear must be earned again."""
        search, team = self._search, self._crew.team
        if search.settings.threshold is not None and not search.settings.patrol and search.ready:
            if team.on:  # its totals have no ages
                team.field_changed()
                search.void(0, search.store.pulls - 1)
                self.sweep.doubt_all()
            else:
                self.sweep.memory.round_from = search.store.pulls
            self.review(force=True)
        self.swept, self.findings = False, replace(self.findings, alarms=[])
        self.sweep.memory.known = np.reshape(
            [(spot.x, spot.y) for spot in self.findings.hotspots], (-1, 2))

    def recheck(self, pull: int) -> None:
        """Own readings before this pull may lie a radius from where they were taken."""
        if self._crew.team.on:  # its totals have no ages
            self._search.void(0, pull - 1)
        else:
            self.sweep.memory.round_from = max(pull, self.sweep.memory.round_from)

    def forget(self) -> None:
        self.sweep.forget()
        self.swept, self.findings, self._sure_of = False, Findings(), None
        self.review(force=True)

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
        if self.swept:
            return 'the sweep is done'
        totals = {'max_steps': progress.steps, 'max_duration': progress.duration,
                  'max_distance': progress.distance}
        if self.best and settings.threshold is None and not settings.patrol:
            totals['confidence'] = self.best.probability
        return next((f'{name} reached' for name, value in totals.items()
                     if 0 < getattr(settings, name) <= value), '')

    def caveat(self) -> str:
        """What a user must know before trusting the claim."""
        patches = self._search.patches
        if self.findings.alarms:
            return 'a new hot spot at ' + ' and '.join(f'({spot.x:.1f}, {spot.y:.1f})'
                                                       for spot in self.findings.alarms)
        if patches.area < patches.largest_area / 4:
            return (f'only {patches.area:.0f} m2 can be reached and are searched; another part of '
                    f'the map has {patches.largest_area:.0f} m2')
        if left_out := self._crew.team.left_out():
            return '; '.join(f'the sensor of {name} is {why}, and is left out'
                             for name, why in left_out.items())
        return '; '.join(filter(None, ['the floor is flat within the noise' * self.findings.flat,
                                       '' if self._search.settings.explore else self._edges]))
