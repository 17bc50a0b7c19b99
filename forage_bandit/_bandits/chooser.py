"""What every policy implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Memory:
    """What a policy has learnt, apart from its graph.

    `columns` hold one number an arm. They are 0 for an arm never met and add up when arms merge,
    so that a memory can be carried onto another graph.
    """

    numbers: dict[str, list[float]] = field(default_factory=dict)
    columns: dict[str, np.ndarray] = field(default_factory=dict)

    def __or__(self, other: 'Memory') -> 'Memory':
        return Memory(self.numbers | other.numbers, self.columns | other.columns)


class Chooser(ABC):
    """A policy over arm indices, which trusts its input."""

    @abstractmethod
    def choose(self) -> int:
        """The arm to pull. It stays the same until something is learnt."""

    def held(self) -> int:
        """For how many pulls the last choice stands, whatever they pay."""
        return 1

    @abstractmethod
    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        """Take the mean reward of `pulls` pulls, each the mean of `weight` readings."""

    @abstractmethod
    def memory(self) -> Memory:
        """A copy of what was learnt."""

    @abstractmethod
    def recall(self, memory: Memory) -> None:
        """Take up a memory, in place of anything learnt."""


def fair_argmax(values: np.ndarray, rng: np.random.Generator) -> int:
    """The index of the largest value, drawn evenly among equals."""
    first = values.argmax()
    equal = values == values[first]
    if np.count_nonzero(equal) == 1:
        return int(first)
    ties = equal.nonzero()[0]
    return int(ties[rng.integers(len(ties))])
