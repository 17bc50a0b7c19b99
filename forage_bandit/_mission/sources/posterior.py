"""How many sources there are, and where each may be. It follows from the readings and the map."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..floor.patch_map import PatchMap
from .likelihood import Likelihood, Others
from .observations import observations
from .physics import ATTENUATION, EXPONENT, HEIGHT, STRENGTH, Physics, powers
from .shielding import Shielding
from .source_map import SourceMap, Terrain, scan

MOST_SOURCES = 4
_FIRST_ODDS, _FURTHER_ODDS = 1.0, 0.25  # That there is a source, and that there is one more.
_WORTH_NAMING = 0.1  # The chance that a source is on the floor, from which its place is named.
_LEEWAY = 0.5  # While one source is fitted, each other may be off by so many metres, or levels.


class Site:
    """What depends on the map alone."""

    def __init__(self, patches: PatchMap) -> None:
        self.patches = patches
        self.shielding = Shielding(patches.grid, patches.cells.free)

    @cached_property
    def terrain(self) -> Terrain:
        return Terrain(self.patches.waypoints, self.patches.cells.patch_size)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A source that may exist, given the `others`."""

    where: SourceMap
    probability: float
    others: tuple[SourceMap, ...]
    prior_odds: float


class SourcePosterior:
    """Sources are added while each is more likely than not, and each is then fitted given the rest.

    `found` are those. `further` is the one more that there may be, unless the limit is reached.
    """

    def __init__(self, squares: np.ndarray, site: Site, physics: Physics) -> None:
        self.site, self.physics, self.seen = site, physics, observations(squares, physics)
        self.squares = squares
        self._rays = site.shielding.rays_from(self.seen.anchors)
        self.scans = 0  # They tell the cost.
        self.found: list[Candidate] = []
        self.further: Candidate | None = None
        while self.further is None and len(self.found) < MOST_SOURCES:
            new = self._given(self.found)
            together = self._refitted([*self.found, new]) if new.probability > 0.5 else []
            if self.found and new.probability > 0.5 and len(together) <= len(self.found):
                together = max(together, self._split(), key=len)
            if len(together) > len(self.found):
                self.found = together
            else:
                self.found = together or self.found
                self.further = self._given(together) if together else new

    def _split(self) -> list[Candidate]:
        """Two sources may pass for a strong one far behind them, and no small step leads from that
        to the two. So the last one is begun again beside the highest reading that it explains."""
        rest = self.found[:-1]
        power = self._others(tuple(each.where for each in rest)).power
        highest = self.seen.points[(np.exp(self.seen.levels) - power).argmax()]
        rest = [*rest, self._given(rest, highest)]
        return self._refitted([*rest, self._given(rest)])

    def _given(self, candidates: list[Candidate], beside: np.ndarray | None = None) -> Candidate:
        others = tuple(each.where for each in candidates)
        where = scan(Likelihood(self.seen, self._rays, self.physics, self._others(others)),
                     self.site.terrain, beside)
        self.scans += 1
        odds = _FURTHER_ODDS if others else _FIRST_ODDS
        return Candidate(where, float(expit(where.bayes_factor + math.log(odds))), others, odds)

    def _refitted(self, candidates: list[Candidate]) -> list[Candidate]:
        """The first of two was fitted to both, so it may move far, or prove needless."""
        for _ in range(2 * len(candidates) if len(candidates) > 1 else 0):
            again = self._given(candidates[1:])
            candidates = candidates[1:] + [again] * (again.probability > 0.5)
            if not candidates:
                break
        return candidates

    def _others(self, maps: tuple[SourceMap, ...]) -> Others:
        if not maps:
            return Others()
        total, ways = np.zeros(len(self.seen.levels)), []
        for each in maps:
            at = [each.likeliest]
            unknowns, paths = each.fits.unknowns[at], each.likelihood.paths(each.places[at])
            (power,), slopes = powers(unknowns, paths)
            toward = (self.seen.points - each.places[at]).T * unknowns[0, EXPONENT] / (
                paths.squared + np.exp(2 * unknowns[0, HEIGHT]))
            total += power
            ways += [power * way for way in (1, slopes[HEIGHT][0], slopes[ATTENUATION][0], *toward)]
        whole = np.maximum(total, np.exp(self.seen.levels))
        return Others(total, _LEEWAY * np.transpose(ways) / whole[:, None],
                      min(each.fits.unknowns[each.likeliest, STRENGTH] for each in maps))

    @property
    def candidates(self) -> list[Candidate]:
        return [*self.found, *filter(None, [self.further])]

    @property
    def named(self) -> list[Candidate]:
        """While none is found, the likeliest place is named all the same."""
        return self.found or [each for each in self.candidates
                              if self.chance_on_the_floor(each) >= _WORTH_NAMING]

    def chance_on_the_floor(self, candidate: Candidate) -> float:
        """That it exists, on the floor or beside it. No reading rules out one that is far away."""
        near = self.site.terrain.beyond(candidate.where.places) <= 1
        return candidate.probability * float(candidate.where.chances @ near)
