"""The marginal likelihood of one source at each of many places, over all its other unknowns.

A level (the log of a power) is the law's, plus the sensor's noise, plus a misfit: a model error
that neighbouring places share. Its size is unknown too, so a law that fits badly pins a source down
less.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import logsumexp

from .observations import Observations
from .physics import BACKGROUND, CONTAINER, STRENGTH, Paths, Physics, powers, squared_metres
from .shielding import Rays

_SHADOW_LENGTH = 2.0  # The correlation length of the misfit, in metres.
# The possible sizes of the misfit, as multiples of the usual one. None is smaller, since floor that
# reads only the background fits any law, and says nothing of how well the source's own power does.
MISFITS = 2.0 ** np.arange(0, 3.1, 0.25)
# The log prior of each size: log-normal, up to a constant.
_MISFIT_PRIOR = -(np.log(MISFITS) / 0.5) ** 2 / 2
_LONGEST_STEP = 1.5  # The most that any unknown may change in one Gauss-Newton step.
# The prior of the log of a source's strength at 1 m: its mean above the highest unexplained level,
# its least mean above the background, and its standard deviation. The robot has seldom been as near
# as 1 m.
_ABOVE_THE_HIGHEST = 2.5
_ABOVE_THE_BACKGROUND = 4
_STRENGTH_SPREAD = 2.0


class Others(NamedTuple):
    """The power of the other sources at each cell, and the ways in which that may be wrong."""

    power: np.ndarray | float = 0.0
    # For [cell, parameter], how far an error in that parameter moves the level.
    leeway: np.ndarray | None = None
    strength: float | None = None  # The level of the weakest of them.


class Fits(NamedTuple):
    """The fit of one source at each of many places. Each array has an entry for each place."""

    evidence: np.ndarray  # The logarithm of the marginal likelihood.
    unknowns: np.ndarray  # The most probable values of the unknowns that physics.py lists.
    strength_errors: np.ndarray
    misfits: np.ndarray


def shared_misfit(places: np.ndarray, points: np.ndarray, physics: Physics) -> np.ndarray:
    """The covariance of the misfit between two sets of places, at its usual size."""
    return physics.shadows ** 2 * np.exp(-np.sqrt(squared_metres(places, points)) / _SHADOW_LENGTH)


class Likelihood:
    def __init__(self, seen: Observations, rays: Rays, physics: Physics, others: Others) -> None:
        self.seen = seen
        self.physics = physics
        self._rays = rays
        self._rest = (others.power + seen.offsets).astype(np.float32)
        noise = np.diag(seen.variances + 1e-5)
        if others.leeway is not None:
            noise += others.leeway @ others.leeway.T
        misfit = (shared_misfit(seen.points, seen.points, physics)
                  + np.diag(physics.fading ** 2 / seen.spots))
        # In this basis both covariances are diagonal, so all sizes of the misfit cost one product.
        self._spectrum, basis = linalg.eigh(misfit, noise)
        self._basis = basis.astype(np.float32)
        self._precisions = 1 / (1 + np.outer(self._spectrum, MISFITS ** 2))
        self._norms = (np.log(self._precisions).sum(axis=0) / 2 + _MISFIT_PRIOR)
        self.prior, self._spreads = _priors(seen, physics, others)

    def paths(self, places: np.ndarray, sides: np.ndarray | float = 0.0) -> Paths:
        """The paths from possible sources to the cells.

        A place may stand for a square with these `sides`. Its distances are then blurred, so that
        no source lies exactly on a reading.
        """
        blur = self.seen.spreads + np.reshape(sides, (-1, 1)) ** 2 / 6
        return Paths.between(places, self.seen.points, *self._rays.metres_to(places), blur)

    def first_guess(self, paths: Paths) -> np.ndarray:
        """Starting values: the prior means, with a strength that fits the highest levels."""
        unknowns = np.tile(self.prior, (len(paths.squared), 1))
        power = powers(unknowns, paths)[0]
        excess = np.exp(self.seen.levels) - self._rest
        excess = np.maximum(excess - np.exp(self.prior[BACKGROUND]), 1e-9)
        change = np.log(excess / power) @ excess / excess.sum()
        unknowns[:, STRENGTH] += np.clip(change, *2 * self._spreads[STRENGTH] * np.array([-1, 1]))
        return unknowns

    def levels(self, unknowns: np.ndarray, power: np.ndarray) -> np.ndarray:
        return np.log(power + self._rest + np.exp(unknowns[:, BACKGROUND, None].astype(np.float32)))

    def fit(self, paths: Paths, unknowns: np.ndarray, misfit: float, steps: int) -> Fits:
        """Gauss-Newton steps from these unknowns, and then Laplace's approximation."""
        weights = (1 / (1 + self._spectrum * misfit ** 2)).astype(np.float32)
        best: Fits | None = None
        for _ in range(steps + 1):
            residuals, slopes = self._linearised(unknowns, paths)
            gaps = (unknowns - self.prior) / self._spreads
            weighted = slopes * weights
            curvature = weighted @ slopes.transpose(0, 2, 1) + np.diag(self._spreads ** -2)
            pull = (weighted @ residuals[:, :, None])[:, :, 0] - gaps / self._spreads
            sides = np.stack([pull, 0 * pull + np.eye(len(self.prior))[STRENGTH]], axis=2)
            step, covariance = np.linalg.solve(curvature, sides).transpose(2, 0, 1)
            by_misfit = self._norms - residuals ** 2 @ self._precisions / 2
            evidence = logsumexp(by_misfit, axis=1) - (
                (gaps ** 2).sum(axis=1) + np.linalg.slogdet(curvature)[1]) / 2
            new = Fits(evidence, unknowns, np.sqrt(abs(covariance[:, STRENGTH])),
                       MISFITS[by_misfit.argmax(axis=1)])
            better = np.ones(len(evidence), bool) if best is None else evidence > best.evidence
            best = Fits(*(np.where(better, now.T, old.T).T
                          for now, old in zip(new, best or new, strict=True)))
            too_long = abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP
            unknowns = unknowns + step / np.maximum(too_long, 1)
        assert best is not None
        return best

    def _linearised(self, unknowns: np.ndarray, paths: Paths) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and their slopes for [place, unknown, cell], in the diagonal basis."""
        power, slopes = powers(unknowns, paths)
        levels = self.levels(unknowns, power)
        shares = np.exp(-levels)
        table = np.empty((len(power), len(slopes) + 1, power.shape[1]), np.float32)
        for index, slope in enumerate(slopes):
            table[:, index] = slope * power * shares
        table[:, BACKGROUND] = np.exp(unknowns[:, BACKGROUND, None].astype(np.float32)) * shares
        table[:, -1] = self.seen.levels - levels
        table = (table.reshape(-1, power.shape[1]) @ self._basis).reshape(table.shape)
        return table[:, -1], table[:, :-1]

    def with_no_source(self) -> Fits:
        far = self.paths(self.seen.points[:1])._replace(squared=np.full((1, 1), 1e30, np.float32))
        fits = Fits(np.zeros(1), self.prior[None], np.zeros(1), np.ones(1))
        for _ in range(2):
            fits = self.fit(far, fits.unknowns, float(fits.misfits[0]), steps=3)
        return fits

    def kriging(self, places: np.ndarray, misfit: float) -> tuple[np.ndarray, np.ndarray]:
        """The weights that carry the residuals to some places, and the misfit's variance there."""
        shared = misfit ** 2 * shared_misfit(places, self.seen.points, self.physics) @ self._basis
        weighted = shared / (1 + self._spectrum * misfit ** 2)
        whole = misfit ** 2 * (self.physics.shadows ** 2 + self.physics.fading ** 2)
        return weighted @ self._basis.T, whole - (weighted * shared).sum(axis=1)


def _priors(seen: Observations, physics: Physics, others: Others) -> tuple[np.ndarray, np.ndarray]:
    """The prior means and standard deviations of the unknowns.

    The sensor's units are unknown, so the strength and the background go by what has been read.

    A source is expected to be some ten times the highest reading that the others do not explain,
    give or take a factor of seven. It is at least expected to be fifty times the background, or if
    there are others, like the weakest of them.
    """
    lowest = float(np.quantile(seen.levels, 0.2))
    unexplained = seen.levels[np.exp(seen.levels) > 3 * others.power].max(initial=-np.inf)
    strength = max(unexplained + _ABOVE_THE_HIGHEST,
                   lowest + _ABOVE_THE_BACKGROUND if others.strength is None else others.strength)
    if not physics.in_decibels:
        background = lowest - 0.5, 1.0
    else:  # A receiver has no background but its own limit, unless it measures all power.
        background = (float(seen.levels.min()), 0.5) if seen.deaf else (lowest - 2, 2.0)
    means, spreads = np.transpose([(strength, _STRENGTH_SPREAD), background, physics.height,
                                   physics.attenuation, physics.exponent, CONTAINER,
                                   (0, physics.beam), (0, physics.beam)])
    return means, spreads
