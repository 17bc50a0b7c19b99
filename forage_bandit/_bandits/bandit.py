"""A policy with the belief that it reads and the random stream that it draws from."""

from dataclasses import dataclass

import numpy as np

from .beliefs.base import Belief
from .beliefs.history import History
from .policies.base import Strategy
from .policies.batching import Batched


@dataclass(frozen=True)
class Bandit:
    strategy: Strategy
    belief: Belief | None  # The policies that need none keep one only on a graph, to report.
    rng: np.random.Generator

    def observe(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        if self.belief and self.strategy.heeds(arm):
            self.belief.update(arm, reward, weight * pulls, pulls)
        self.strategy.learn(arm, reward, pulls, weight)

    def beliefs(self) -> list[Belief]:
        inner = self.strategy.batch_belief if isinstance(self.strategy, Batched) else None
        return [belief for belief in (self.belief, inner) if belief]

    def derive(self, history: History) -> None:
        """Give a new bandit's beliefs the earlier pulls."""
        for belief in self.beliefs():
            belief.derive(history)

    def update(self, history: History) -> None:
        """Give its beliefs later pulls, one by one."""
        for belief in self.beliefs():
            for pull in history.rows():
                belief.update(*pull)
