"""Where one source may be: squares of the plane, which are split where it is likely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logsumexp

from .candidates import Whereabouts, mixture_quantiles
from .likelihood import Fits, Likelihood
from .physics import STRENGTH

_BESIDE = 2.0  # Metres from a waypoint within which all places are alike to the prior.
_FIRST_SQUARES = 250  # About so many cover the floor before any is split.
# So many of the likeliest squares are split, so many times.
_SPLIT = 32
_ROUNDS = 6
_FINEST = 0.08  # The side, in metres, at which a square is split no further.
# The multiple of the usual misfit at which the first fits are made. It is generous, since the
# squares are still coarse.
_FIRST_MISFIT = 1.5
_QUARTERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) / 4


class Terrain:
    """The prior of a source's place. It is even on and beside the floor, and thins out beyond."""

    def __init__(self, waypoints: np.ndarray, patch_size: float) -> None:
        self._tree = cKDTree(waypoints)
        self._beside = max(_BESIDE, patch_size)
        low = waypoints.min(axis=0)
        high = waypoints.max(axis=0)
        extent = float((high - low).max()) + 2 * self._beside
        area = min(len(waypoints) * patch_size ** 2 * 2 + 20, extent ** 2)
        finest = (area / _FIRST_SQUARES) ** 0.5
        side = finest * 2 ** np.ceil(np.log2(max(2 * extent, 40) / finest))
        places = ((low + high) / 2)[None]
        kept = []
        sides = []
        while len(places):
            far = (self._tree.query(places)[0] - self._beside >= 1.5 * side) | (side < 1.5 * finest)
            kept.append(places[far])
            sides.append(np.full(far.sum(), side))
            places = _quartered(places[~far], np.full((~far).sum(), side))
            side = side / 2
        self.places = np.concatenate(kept)
        self.sides = np.concatenate(sides)
        self._total = 0.0
        self._total = float(logsumexp(self.prior(self.places, self.sides)))

    def beyond(self, places: np.ndarray) -> np.ndarray:
        """The distance of places from the floor, scaled so that up to 1 is on or beside it."""
        return self._tree.query(places)[0] / self._beside

    def prior(self, places: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """The logarithm of each square's chance."""
        return 2 * np.log(sides) - 4 * np.log(np.maximum(self.beyond(places), 1)) - self._total


def _quartered(places: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return (places[:, None] + sides[:, None, None] * _QUARTERS).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class SourceMap(Whereabouts):
    """The posterior of one source. `bayes_factor` is the log Bayes factor for its existence."""

    likelihood: Likelihood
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
    def strength(self) -> tuple[float, float, float]:
        levels = mixture_quantiles(self.fits.unknowns[:, STRENGTH], self.fits.strength_errors,
                                   self.chances) + self.likelihood.seen.origin
        middle, low, high = self.likelihood.physics.readings(levels).tolist()
        return middle, low, high


def scan(likelihood: Likelihood, terrain: Terrain, beside: np.ndarray | None = None) -> SourceMap:
    """Fit one source over the whole terrain, or only in the squares `beside` a point."""
    places = terrain.places
    sides = terrain.sides
    if beside is not None:
        near = abs(places - beside).max(axis=1) <= _BESIDE / 2 + sides / 2
        places = places[near]
        sides = sides[near]
    paths = likelihood.paths(places, sides)
    fits = likelihood.fit(paths, likelihood.first_guess(paths), _FIRST_MISFIT, steps=3)
    scores = terrain.prior(places, sides) + fits.evidence
    for _ in range(_ROUNDS):
        split = np.argsort(-np.where(sides > _FINEST, scores, -np.inf), kind='stable')[:_SPLIT]
        new = _quartered(places[split], sides[split])
        halves = np.repeat(sides[split] / 2, 4)
        found = likelihood.fit(likelihood.paths(new, halves), np.repeat(fits.unknowns[split], 4, 0),
                               float(fits.misfits[scores.argmax()]), steps=1)
        places, sides, scores, *columns = (
            np.concatenate([np.delete(old, split, 0), more]) for old, more in zip(
                (places, sides, scores, *fits),
                (new, halves, terrain.prior(new, halves) + found.evidence, *found), strict=True))
        fits = Fits(*columns)
    total = float(logsumexp(scores))
    without = likelihood.with_no_source()
    return SourceMap(places, sides, np.exp(scores - total), likelihood, fits,
                     total - float(without.evidence[0]), without)
