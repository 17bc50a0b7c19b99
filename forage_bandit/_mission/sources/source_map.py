"""Where one source may be: squares of the plane, which are split where it is likely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logsumexp, ndtr

from ..._checks import Point
from .likelihood import Fits, Likelihood
from .physics import STRENGTH, squared_metres

_BESIDE = 2.0  # Metres from a waypoint within which all places are alike to the prior.
_FIRST_SQUARES = 250  # About so many cover the floor before any is split.
_SPLIT, _ROUNDS = 32, 6  # So many of the likeliest squares are split, so many times.
_FINEST = 0.08  # In metres.
_POSE_ERROR = 0.15  # Metres. No radius is smaller than what the robot's own place may be off.
_QUARTERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) / 4


class Terrain:
    """The prior of a source's place. It is even on and beside the floor, and thins out beyond."""

    def __init__(self, waypoints: np.ndarray, patch_size: float) -> None:
        self._tree, self._beside = cKDTree(waypoints), max(_BESIDE, patch_size)
        low, high = waypoints.min(axis=0), waypoints.max(axis=0)
        extent = float((high - low).max()) + 2 * self._beside
        area = min(len(waypoints) * patch_size ** 2 * 2 + 20, extent ** 2)
        finest = (area / _FIRST_SQUARES) ** 0.5
        side = finest * 2 ** np.ceil(np.log2(max(2 * extent, 40) / finest))
        places, kept, sides = ((low + high) / 2)[None], [], []
        while len(places):
            far = (self._tree.query(places)[0] - self._beside >= 1.5 * side) | (side < 1.5 * finest)
            kept.append(places[far])
            sides.append(np.full(far.sum(), side))
            places, side = _quartered(places[~far], np.full((~far).sum(), side)), side / 2
        self.places, self.sides = np.concatenate(kept), np.concatenate(sides)
        self._total = 0.0
        self._total = float(logsumexp(self.prior(self.places, self.sides)))

    def beyond(self, places: np.ndarray) -> np.ndarray:
        """How far they are from the floor. Up to 1 is on it or beside it."""
        return self._tree.query(places)[0] / self._beside

    def prior(self, places: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """The logarithm of each square's chance."""
        return 2 * np.log(sides) - 4 * np.log(np.maximum(self.beyond(places), 1)) - self._total


def _quartered(places: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return (places[:, None] + sides[:, None, None] * _QUARTERS).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class SourceMap:
    """`chances` add up to 1. `bayes_factor` is the log of the evidence that the source exists."""

    likelihood: Likelihood
    places: np.ndarray
    sides: np.ndarray
    chances: np.ndarray
    fits: Fits
    bayes_factor: float
    without: Fits  # The fit with no such source.

    @cached_property
    def likeliest(self) -> int:
        return int((self.chances / self.sides ** 2).argmax())

    @property
    def misfit(self) -> float:
        return float(np.exp(self.chances @ np.log(self.fits.misfits)))

    @cached_property
    def place(self) -> Point:
        """The middle of the densest part, since the mean of two modes would be neither."""
        top = np.argsort(-self.chances, kind='stable')[:200]
        squared = squared_metres(self.places[top], self.places)
        width = max(0.5, float(self.chances[top] @ np.sqrt(squared) @ self.chances) / 4)
        place = self.places[top[(np.exp(-squared / 2 / width ** 2) @ self.chances).argmax()]]
        for _ in range(3):
            near = np.exp(-squared_metres(place[None], self.places)[0] / 2 / width ** 2)
            place = np.average(self.places, axis=0, weights=self.chances * near + 1e-300)
        return float(place[0]), float(place[1])

    @cached_property
    def radius(self) -> float:
        """It holds the source with a chance of 95%."""
        metres = np.hypot(*(self.places - self.place).T) + self.sides / 4
        order = np.argsort(metres)
        return float(np.hypot(metres[order][self.chances[order].cumsum().searchsorted(0.95)],
                              _POSE_ERROR))

    def strengths(self, *shares: float) -> np.ndarray:
        """Quantiles of the strength's level, by bisection."""
        kept = self.chances > 1e-5
        means, errors = self.fits.unknowns[kept, STRENGTH], self.fits.strength_errors[kept]
        low, high = (np.full(len(shares), end) for end in ((means - 4 * errors).min(),
                                                           (means + 4 * errors).max()))
        for _ in range(16):
            middle = (low + high) / 2
            below = ndtr((middle[:, None] - means) / errors) @ self.chances[kept] < shares
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2 + self.likelihood.seen.origin

    def draws(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Some squares that stand for all, and the share of each. No chance is involved."""
        order = np.lexsort(self.places.T)
        at = self.chances[order].cumsum().searchsorted((np.arange(count) + 0.5) / count)
        squares, counts = np.unique(order[at], return_counts=True)
        return squares, counts / count


def scan(likelihood: Likelihood, terrain: Terrain, beside: np.ndarray | None = None) -> SourceMap:
    """Of the whole terrain, or only of the squares `beside` a point."""
    places, sides = terrain.places, terrain.sides
    if beside is not None:
        near = abs(places - beside).max(axis=1) <= _BESIDE / 2 + sides / 2
        places, sides = places[near], sides[near]
    paths = likelihood.paths(places, sides)
    fits = likelihood.fit(paths, likelihood.first_guess(paths), 1.5, steps=3)
    scores = terrain.prior(places, sides) + fits.evidence
    for _ in range(_ROUNDS):
        split = np.argsort(-np.where(sides > _FINEST, scores, -np.inf), kind='stable')[:_SPLIT]
        new, halves = _quartered(places[split], sides[split]), np.repeat(sides[split] / 2, 4)
        found = likelihood.fit(likelihood.paths(new, halves), np.repeat(fits.unknowns[split], 4, 0),
                               float(fits.misfits[scores.argmax()]), steps=1)
        places, sides, scores, *columns = (
            np.concatenate([np.delete(old, split, 0), more]) for old, more in zip(
                (places, sides, scores, *fits),
                (new, halves, terrain.prior(new, halves) + found.evidence, *found), strict=True))
        fits = Fits(*columns)
    total, without = float(logsumexp(scores)), likelihood.with_no_source()
    return SourceMap(likelihood, places, sides, np.exp(scores - total), fits,
                     total - float(without.evidence[0]), without)
