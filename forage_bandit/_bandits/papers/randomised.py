"""What the worst-case policies share: a drawn arm, and rewards mapped onto [0, 1]."""

import warnings
from abc import abstractmethod

import numpy as np

from ..policies.base import Memory, Strategy


class Randomised(Strategy):
    def __init__(self, count: int, rng: np.random.Generator,
                 reward_range: tuple[float, float]) -> None:
        self._count = count
        self._rng = rng
        self._low = reward_range[0]
        self._span = reward_range[1] - reward_range[0]
        self._drawn: int | None = None
        self._uniforms: list[float] = []
        self._rounds = 0
        self._warned = False

    @abstractmethod
    def probabilities(self) -> np.ndarray:
        """Each arm's chance of being drawn in this round."""

    @abstractmethod
    def _update(self, arm: int, reward: float) -> None:
        """End a round with a reward in [0, 1]."""

    def _draw(self, uniform: float) -> int:
        return min(int(self.probabilities().cumsum().searchsorted(uniform)), self._count - 1)

    def _draw_ahead(self) -> None:
        self._uniforms = self._uniforms or self._rng.random(256).tolist()

    def choose(self) -> int:
        if self._drawn is None:
            if not self._uniforms:
                self._draw_ahead()
            self._drawn = self._draw(self._uniforms.pop())
        return self._drawn

    def scaled(self, reward: float) -> float:
        share = (reward - self._low) / self._span
        if 0 <= share <= 1:
            return share
        if not self._warned:
            self._warned = True
            warnings.warn(f'the reward {reward:g} is outside reward_range ({self._low:g}, '
                          f'{self._low + self._span:g}); such rewards are clipped', stacklevel=4)
        return float(share > 1)

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._update(arm, self.scaled(reward))
        self._drawn = None

    def memory(self) -> Memory:
        return Memory({'rounds': [self._rounds], 'uniforms': self._uniforms.copy()})

    def recall(self, memory: Memory) -> None:
        self._rounds = int(memory.number('rounds'))
        self._drawn = None
        self._uniforms = [each % 1 for each in memory.numbers.get('uniforms', [])]
