"""Fits a field's amplitude, length scale and roughness by marginal likelihood.

The search runs on a lattice that is laid relative to the noise, so that it takes the same steps
whatever the readings' units.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .kernel import GraphKernel

_FITTED_ARMS = 160  # The fit uses at most so many arms, since its cost is their cube.
_USUAL_LENGTH = 3.5  # The prior's length scale in hops. It holds while readings show only noise.
_LENGTH_SPREAD = 0.5  # The standard deviation of its logarithm, so a factor of three is rare.


class Shape(NamedTuple):
    """A point of the lattice: each field counts steps of a factor sqrt(2), or 2 for `rough`."""

    size: int = 0
    reach: int = 0
    rough: int = -4

    @property
    def amplitude(self) -> float:
        """The field's standard deviation, in units of the noise."""
        return 2 ** (self.size / 2)

    @property
    def length(self) -> float:
        """In hops."""
        return _USUAL_LENGTH * 2 ** (self.reach / 2)

    @property
    def roughness(self) -> float:
        """The share of the variance that each arm has for itself."""
        return 1 / (1 + 2.0 ** -self.rough)


# The corners of the lattice, and the directions in which the search tries to climb.
_LOW = Shape(-4, -3, -12)
_HIGH = Shape(40, 7, 6)
_MOVES = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, -1), (0, 0, 3), (4, 0, 0))


def fit_shape(kernel: GraphKernel, values: np.ndarray, weights: np.ndarray, start: Shape,
              length: float | None) -> tuple[Shape, float]:
    """Climb from `start` to the most probable shape; return it and the field's mean under it.

    `values` are in units of the noise.
    """
    arms = _even_share(weights.nonzero()[0])
    centre = float(values[arms].mean())
    values = values[arms] - centre
    noise = 1 / weights[arms]
    correlation = cache(lambda reach: kernel.correlation(arms, length or Shape(0, reach).length))

    @cache
    def fit(shape: Shape) -> tuple[float, float]:
        variance = shape.amplitude ** 2
        covariance = correlation(shape.reach) * (variance * (1 - shape.roughness))
        covariance[np.diag_indices(len(arms))] += variance * shape.roughness + noise
        return _negative_log_likelihood(covariance, values)

    def cost(shape: Shape) -> float:
        inside = all(low <= at <= high for low, at, high in zip(_LOW, shape, _HIGH, strict=True))
        return fit(shape)[0] + _negative_log_prior(shape) if inside else math.inf

    best = start
    for move in _MOVES * 2:
        for sign in (1, -1):
            while True:
                step = Shape(*(b + sign * m for b, m in zip(best, move, strict=True)))
                if not cost(step) < cost(best) - 1e-3:
                    break
                best = step
    return best, centre + fit(best)[1]


def _even_share(arms: np.ndarray) -> np.ndarray:
    count = min(len(arms), _FITTED_ARMS)
    return arms[np.arange(count) * len(arms) // count]


def _negative_log_likelihood(covariance: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The negative log likelihood with the unknown mean integrated out, and the likeliest mean."""
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return math.inf, 0.0
    white, ones = lapack.dtrtrs(factor, np.c_[values, np.ones(len(values))], lower=True)[0].T
    mass = float(ones @ ones)
    mean = float(ones @ white) / mass
    return float(np.log(factor.diagonal()).sum()
                 + (white @ white - mean ** 2 * mass + math.log(mass)) / 2), mean


def _negative_log_prior(shape: Shape) -> float:
    """The negative log of a weak prior, which decides while the readings show only noise."""
    return ((math.log(shape.length / _USUAL_LENGTH) / _LENGTH_SPREAD) ** 2
            + ((shape.rough - Shape().rough) / 4) ** 2 + (shape.size / 8) ** 2) / 2
