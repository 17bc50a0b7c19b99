"""Gaussian beliefs about the arms' means, for priors that are given in full."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg.blas import dger

from .chooser import Memory
from .noise import Noise


class Belief(ABC):
    """A Gaussian posterior. `weights` counts each arm's readings."""

    weights: np.ndarray
    noise: Noise
    doubted: int | None = None  # an arm whose last reading wants a second look

    @abstractmethod
    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        """Take the mean of `weight` readings, which took `pulls` steps."""

    @abstractmethod
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's mean and standard deviation, which is infinite where nothing is known."""

    def limits(self, width: float) -> np.ndarray:
        """The upper credible limits, `width` standard deviations above the means."""
        means, deviations = self.moments()
        return means + width * deviations

    @abstractmethod
    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Joint draws of some arms' means, as [arm, draw]."""

    @abstractmethod
    def memory(self) -> Memory: ...

    @abstractmethod
    def recall(self, memory: Memory) -> None: ...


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
        self.recall(Memory({'residuals': []},
                           {'weight': np.zeros(count), 'total': np.zeros(count)}))

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        before, mean = self.weights.item(arm), self._means.item(arm)
        if before:
            self.noise.compare(reward - mean, weight, before)
        self.weights[arm] = before + weight
        self._totals[arm] = self._totals.item(arm) + weight * reward
        after = before + weight + self._prior_weight.item(arm)
        self._means[arm] = mean + (reward - mean) * (weight / after)
        self._spreads[arm] = after ** -0.5

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self._means, self._spreads * (self.noise.std or 1e-300)

    def limits(self, width: float) -> np.ndarray:
        limits = self._spreads * (width * self.noise.std or 1e-300)  # never 0 times infinity
        limits += self._means
        return limits

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        means, deviations = self.moments()
        return means[arms, None] + deviations[arms, None] * rng.standard_normal((len(arms), draws))

    def memory(self) -> Memory:
        return Memory({'residuals': list(self.noise.residuals)},
                      {'weight': self.weights.copy(), 'total': self._totals.copy()})

    def recall(self, memory: Memory) -> None:
        self.noise.recall(memory.numbers['residuals'])
        self.weights, self._totals = memory.columns['weight'].copy(), memory.columns['total'].copy()
        after = self.weights + self._prior_weight
        self._means = np.divide(self._totals + self._prior_weight * self._prior_mean, after,
                                out=np.zeros_like(after), where=after > 0)
        with np.errstate(divide='ignore'):
            self._spreads = after ** -0.5


class JointBelief(Belief):
    """One joint Gaussian with the user's own mean and covariance (the paper's section V)."""

    _covariance: np.ndarray

    def __init__(self, noise_std: float, prior_mean: np.ndarray, covariance: np.ndarray) -> None:
        self.noise = Noise(noise_std)
        self._prior = prior_mean, covariance
        count = len(prior_mean)
        self.recall(Memory({}, {'weight': np.zeros(count), 'total': np.zeros(count)}))

    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        self.weights[arm] += weight
        self._totals[arm] += weight * reward
        pending = self._pending.setdefault(arm, [0.0, 0.0])
        pending[0] += weight
        pending[1] += weight * reward

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        for arm, (weight, total) in self._pending.items():  # one update for a whole block
            column = self._covariance[:, arm].copy()
            spread = max(column[arm], 0) + self.noise.std ** 2 / weight
            self._means += column * ((total / weight - self._means[arm]) / spread)
            self._covariance = dger(-1 / spread, column, column, a=self._covariance,
                                    overwrite_a=True)
        self._pending.clear()
        return self._means, np.sqrt(np.maximum(self._covariance.diagonal(), 0))

    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        means, _ = self.moments()
        root = covariance_root(self._covariance[np.ix_(arms, arms)])
        return means[arms, None] + root @ rng.standard_normal((len(arms), draws))

    def memory(self) -> Memory:
        return Memory({}, {'weight': self.weights.copy(), 'total': self._totals.copy()})

    def recall(self, memory: Memory) -> None:
        self._means, self._covariance = self._prior[0].copy(), self._prior[1].copy(order='F')
        self.weights, self._totals = memory.columns['weight'].copy(), memory.columns['total'].copy()
        self._pending: dict[int, list[float]] = {
            int(arm): [self.weights[arm], self._totals[arm]] for arm in self.weights.nonzero()[0]}
