"""Gaussian beliefs about the arms' means, for priors that are given in full."""

import numpy as np
from scipy.linalg.blas import dger

from .base import Belief
from .history import History
from .noise import Noise

_LEAST = 1e-300  # It stands for a zero that would be divided by, or multiplied by infinity.


def covariance_root(covariance: np.ndarray) -> np.ndarray:
    """R with R R' the covariance, which may be singular; takes a stack too."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :]


class IndependentBelief(Belief):
    """The paper's belief (section II-B). A `prior_weight` (its delta squared) of 0 is flat."""

    def __init__(self, count: int, noise_std: float | None, prior_mean: np.ndarray | float = 0.0,
                 prior_weight: np.ndarray | float = 0.0) -> None:
        self.noise = Noise(noise_std)
        self._prior_mean = np.zeros(count) + prior_mean
        self._prior_weight = np.zeros(count) + prior_weight
        self._take(np.zeros(count), np.zeros(count))

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        before = self.weights.item(arm)
        mean = self._means.item(arm)
        if before:
            self.noise.compare(reward - mean, weight, before)
        self.weights[arm] = before + weight
        after = before + weight + self._prior_weight.item(arm)
        self._means[arm] = mean + (reward - mean) * (weight / after)
        self._spreads[arm] = after ** -0.5

    def derive(self, history: History) -> None:
        self.noise.derive(history.residuals())
        self._take(*history.sums(len(self.weights)))

    def _take(self, weights: np.ndarray, totals: np.ndarray) -> None:
        self.weights = weights
        after = weights + self._prior_weight
        self._means = np.divide(totals + self._prior_weight * self._prior_mean, after,
                                out=np.zeros_like(after), where=after > 0)
        with np.errstate(divide='ignore'):
            self._spreads = after ** -0.5

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self._means, self._spreads * (self.noise.std or _LEAST)

    def limits(self, width: float) -> np.ndarray:
        limits = self._spreads * (width * self.noise.std or _LEAST)
        limits += self._means
        return limits

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        means, deviations = self.moments()
        return means[arms, None] + deviations[arms, None] * rng.standard_normal((len(arms), draws))


class JointBelief(Belief):
    """One joint Gaussian with the user's own mean and covariance (the paper's section V)."""

    def __init__(self, noise_std: float, prior_mean: np.ndarray, covariance: np.ndarray) -> None:
        self.noise = Noise(noise_std)
        self.weights = np.zeros(len(prior_mean))
        self._means = prior_mean.copy()
        self._covariance = covariance.copy(order='F')
        # Below this a variance is what rounding has left of the prior's.
        self._least = max(1e-15 * covariance.diagonal().max(), _LEAST)

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        self.weights[arm] += weight
        column = self._covariance[:, arm].copy()
        spread = max(column[arm], 0) + max(self.noise.std ** 2 / weight, self._least)
        gain = column / spread
        self._means += gain * (reward - self._means[arm])
        self._covariance = dger(-1.0, gain, column, a=self._covariance, overwrite_a=True)

    def derive(self, history: History) -> None:
        weights, totals = history.sums(len(self.weights))
        for arm in weights.nonzero()[0].tolist():
            self.update(arm, totals[arm] / weights[arm], weights[arm])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self._means, np.sqrt(np.maximum(self._covariance.diagonal(), 0))

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        root = covariance_root(self._covariance[np.ix_(arms, arms)])
        return self._means[arms, None] + root @ rng.standard_normal((len(arms), draws))
