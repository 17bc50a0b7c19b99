"""How many sources of radiation or radio there are, and where each may be."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import expit

from ...floor.patch_map import PatchMap
from ...reasons import Remark, Reservation
from ...sensor.fit import SensorFit
from ...settings import MissionSettings
from .candidates import Candidate, Forecast, SourcePosterior
from .forecast import forecast
from .gas.air import Air
from .likelihood import Likelihood, Others
from .observations import observations
from .physics import ATTENUATION, EXPONENT, HEIGHT, PHYSICS, STRENGTH, powers
from .shielding import Shielding
from .source_map import SourceMap, Terrain, scan

_MOST_SOURCES = 4
# The prior odds of a first source, and of each further one.
_FIRST_ODDS = 1.0
_FURTHER_ODDS = 0.25
_LEEWAY = 0.5  # While one source is fitted, each other may be off by so many metres, or levels.


class Surroundings:
    """What depends on the map alone."""

    def __init__(self, patches: PatchMap) -> None:
        self.patches = patches

    @cached_property
    def shielding(self) -> Shielding:
        return Shielding(self.patches.grid, self.patches.cells.free)

    @cached_property
    def air(self) -> Air:
        return Air(self.patches.grid, self.patches.cells.free, self.patches.waypoints)

    @cached_property
    def terrain(self) -> Terrain:
        return Terrain(self.patches.waypoints, self.patches.cells.patch_size)


class PointSourcePosterior(SourcePosterior):
    """Sources are added while each is more likely than not, and each is then fitted given the rest.

    There is no `further` one once the limit is reached.
    """

    def __init__(self, squares: np.ndarray, surroundings: Surroundings, fit: SensorFit,
                 settings: MissionSettings) -> None:
        super().__init__(squares)
        self.surroundings = surroundings
        self._settings = settings
        self.physics = PHYSICS[settings.source_kind]
        self.harmful = self.physics.harmful
        self.seen = observations(squares, self.physics, fit)
        self._rays = surroundings.shielding.rays_from(self.seen.anchors)

    def work(self) -> Iterator[None]:
        while self.further is None and len(self.found) < _MOST_SOURCES:
            new = self._given(self.found)
            together = self._refitted([*self.found, new]) if new.probability > 0.5 else []
            if self.found and new.probability > 0.5 and len(together) <= len(self.found):
                together = max(together, self._split(), key=len)
            if len(together) > len(self.found):
                self.found = together
            else:
                self.found = together or self.found
                self.further = self._given(together) if together else new
        yield from ()

    def _split(self) -> list[Candidate]:
        """The sources fitted again, with the last one restarted beside its highest reading.

        Two sources may pass for one strong one far behind them, and no small step leads from that
        fit to the two.
        """
        rest = self.found[:-1]
        power = self._others(tuple(each.where for each in rest)).power
        highest = self.seen.points[(np.exp(self.seen.levels) - power).argmax()]
        rest = [*rest, self._given(rest, highest)]
        return self._refitted([*rest, self._given(rest)])

    def _given(self, candidates: list[Candidate], beside: np.ndarray | None = None) -> Candidate:
        """Fit one more source, with these candidates held fixed."""
        others = tuple(each.where for each in candidates)
        where = scan(Likelihood(self.seen, self._rays, self.physics, self._others(others)),
                     self.surroundings.terrain, beside)
        self.scans += 1
        odds = _FURTHER_ODDS if others else _FIRST_ODDS
        return Candidate(where, float(expit(where.bayes_factor + math.log(odds))), odds, others)

    def _refitted(self, candidates: list[Candidate]) -> list[Candidate]:
        """Fit each source again given the others, and drop any that is no longer likely.

        The first of two was fitted to the power of both, so it may move far, or prove needless.
        """
        for _ in range(2 * len(candidates) if len(candidates) > 1 else 0):
            again = self._given(candidates[1:])
            candidates = candidates[1:]
            if again.probability > 0.5:
                candidates.append(again)
            if not candidates:
                break
        return candidates

    def _others(self, maps: tuple[SourceMap, ...]) -> Others:
        if not maps:
            return Others()
        total = np.zeros(len(self.seen.levels))
        ways = []
        for each in maps:
            at = [each.likeliest]
            unknowns = each.fits.unknowns[at]
            paths = each.likelihood.paths(each.places[at])
            (power,), slopes = powers(unknowns, paths)
            toward = (self.seen.points - each.places[at]).T * unknowns[0, EXPONENT] / (
                paths.squared + np.exp(2 * unknowns[0, HEIGHT]))
            total += power
            ways += [power * way for way in (1, slopes[HEIGHT][0], slopes[ATTENUATION][0], *toward)]
        whole = np.maximum(total, np.exp(self.seen.levels))
        return Others(total, _LEEWAY * np.transpose(ways) / whole[:, None],
                      min(each.fits.unknowns[each.likeliest, STRENGTH] for each in maps))

    def forecast(self, candidate: Candidate, places: np.ndarray) -> Forecast:
        return forecast(candidate.where, candidate.probability, candidate.others,
                        self.surroundings.shielding, places)

    def caveats(self) -> list[Remark]:
        if not self.found:
            return []
        if self.further is None:
            return [Remark(Reservation.TOO_MANY_SOURCES, count=_MOST_SOURCES)]
        possible = self.chance_on_the_floor(self.further) >= 1 - self._settings.sureness
        return [Remark(Reservation.FURTHER_SOURCE)] if possible else []

    def chance_on_the_floor(self, candidate: Candidate) -> float:
        """The chance that a candidate exists and lies on or beside the floor.

        No reading rules out a source that is far away, so those do not count.
        """
        near = self.surroundings.terrain.beyond(candidate.where.places) <= 1
        return candidate.probability * float(candidate.where.chances @ near)
