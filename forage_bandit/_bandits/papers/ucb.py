"""UCB (Cesa-Bianchi, section 1); alpha = 2 is UCB1."""

import math

import numpy as np

from ..policies.base import Memory, Strategy


class Ucb(Strategy):
    """Arms are stored in a seeded random order, which makes ties fair at no cost a step."""

    def __init__(self, count: int, rng: np.random.Generator, alpha: float, span: float) -> None:
        self._order = rng.permutation(count)
        self._arm_at = self._order.tolist()
        self._place_of = self._order.argsort().tolist()
        self._scale = alpha * span * span
        self._indices = np.empty(count)
        self._width = np.empty(())
        self.recall(Memory())

    def choose(self) -> int:
        self._width[()] = math.sqrt(self._scale * math.log(self._time if self._time > 1 else 1))
        indices = np.multiply(self._spreads, self._width, self._indices)
        return self._arm_at[np.add(indices, self._means, indices).argmax()]

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._time += pulls
        self._pulls[arm] = count = self._pulls[arm] + pulls
        self._totals[arm] = total = self._totals[arm] + reward * pulls
        place = self._place_of[arm]
        self._means[place] = total / count
        self._spreads[place] = count ** -0.5

    def memory(self) -> Memory:
        return Memory({}, {'pulls': np.array(self._pulls), 'total': np.array(self._totals)})

    def recall(self, memory: Memory) -> None:
        pulls, totals = (memory.columns.get(name, np.zeros(len(self._order)))
                         for name in ('pulls', 'total'))
        self._pulls = pulls.tolist()
        self._totals = totals.tolist()
        self._time = float(pulls.sum())
        divisors = np.maximum(pulls, 1)
        self._means = np.where(pulls > 0, totals / divisors, np.inf)[self._order]
        self._spreads = (divisors ** -0.5)[self._order]
