"""Exp3, Exp3.P and Exp3.S (Cesa-Bianchi, sections 3 to 5, with the constants of Auer et al.)."""

import math

import numpy as np

from ..policies.base import Memory
from .randomised import Randomised

_RESCALE_AT = 50.0  # The weights are scaled down when a logarithm of one reaches this.


def exp3_gamma(count: int, horizon: int) -> float:
    """Corollary 2's mixing rate; with one arm it would be 0, and any rate will do."""
    return min(1.0, math.sqrt(count * math.log(count) / ((math.e - 1) * horizon))) or 1.0


def exp3s_gamma(count: int, horizon: int, hardness: int | None) -> float:
    log = math.log(count * horizon)
    rate = log if hardness is None else (hardness * log + math.e) / (math.e - 1)
    return min(1.0, math.sqrt(count * rate / horizon)) or 1.0


class Exp3(Randomised):
    """With no `gamma`, it restarts in epochs of 1, 2, 4, ... rounds, each tuned to its length."""

    def __init__(self, count: int, rng: np.random.Generator, reward_range: tuple[float, float],
                 gamma: float | None) -> None:
        super().__init__(count, rng, reward_range)
        self._doubling = gamma is None
        self._gamma = gamma or exp3_gamma(count, 1)
        self._set_logs(np.zeros(count))

    def _set_logs(self, logs: np.ndarray) -> None:
        """Log-weights are the record; the weights are kept beside them to draw from."""
        self._logs = logs - logs.max()
        self._weights = np.exp(self._logs)
        self._total = float(self._weights.sum())

    def probabilities(self) -> np.ndarray:
        return self._weights * ((1 - self._gamma) / self._total) + self._gamma / self._count

    def _draw(self, uniform: float) -> int:
        if uniform < self._gamma:
            return int(uniform / self._gamma * self._count)
        target = (uniform - self._gamma) / (1 - self._gamma) * self._total
        return min(int(np.add.accumulate(self._weights).searchsorted(target)), self._count - 1)

    def _update(self, arm: int, reward: float) -> None:
        weight = self._weights.item(arm)
        share = self._gamma / self._count
        chance = (1 - self._gamma) * weight / self._total + share
        self._logs[arm] = log = self._logs.item(arm) + share * reward / chance
        self._weights[arm] = grown = math.exp(log)
        self._total += grown - weight
        self._rounds += 1
        if self._doubling and not self._rounds & (self._rounds + 1):
            self._gamma = exp3_gamma(self._count, self._rounds + 1)
            self._set_logs(np.zeros(self._count))
        elif log > _RESCALE_AT:
            self._set_logs(self._logs)

    def memory(self) -> Memory:
        return super().memory() | Memory({}, {'log_weight': self._logs - self._logs.min()})

    def recall(self, memory: Memory) -> None:
        super().recall(memory)
        if self._doubling:
            self._gamma = exp3_gamma(self._count, 1 << (self._rounds + 1).bit_length() - 1)
        self._set_logs(memory.columns.get('log_weight', np.zeros(self._count)))


class Exp3P(Exp3):
    """Every arm's estimate gets a confidence term. `tight` is Bubeck and Cesa-Bianchi's tuning."""

    def __init__(self, count: int, rng: np.random.Generator, reward_range: tuple[float, float],
                 gamma: float | None, horizon: int, delta: float, tight: bool) -> None:
        rate = math.sqrt(count * math.log(count) / horizon)
        tuned = min(1.0, 1.05 * rate) if tight else min(0.6, 2 * math.sqrt(0.6) * rate)
        super().__init__(count, rng, reward_range, gamma or tuned or 1.0)
        if tight:
            self._step = 0.95 * rate / count
            self._bonus = math.sqrt((math.log(count) - math.log(delta)) / (count * horizon))
        else:
            self._step = self._gamma / (3 * count)
            self._bonus = 2 * math.sqrt((math.log(count * horizon) - math.log(delta))
                                        / (count * horizon))

    def _update(self, arm: int, reward: float) -> None:
        gains = np.full(self._count, self._bonus)
        gains[arm] += reward
        self._set_logs(self._logs + self._step * gains / self.probabilities())


class Exp3S(Exp3):
    """Every round shares e * alpha of the total weight among the arms."""

    def __init__(self, count: int, rng: np.random.Generator, reward_range: tuple[float, float],
                 gamma: float, alpha: float) -> None:
        super().__init__(count, rng, reward_range, gamma)
        self._shared = math.e * alpha / count

    def _update(self, arm: int, reward: float) -> None:
        weights = self._weights / self._total
        weights[arm] *= math.exp(self._gamma * reward / (self.probabilities()[arm] * self._count))
        self._set_logs(np.log(weights + self._shared))
