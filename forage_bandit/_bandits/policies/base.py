"""What every policy implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from .decision import GoalBlock


@dataclass
class Memory:
    """A policy's own state, in a form that can be carried onto another graph.

    `columns` hold one number an arm, which is 0 for an arm never met and adds up when arms merge.
    `marks` name arms, such as the goal; one whose arm has gone is left out.
    """

    numbers: dict[str, list[float]] = field(default_factory=dict)
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    marks: dict[str, int] = field(default_factory=dict)

    def __or__(self, other: 'Memory') -> 'Memory':
        return Memory(self.numbers | other.numbers, self.columns | other.columns,
                      self.marks | other.marks)

    def number(self, name: str) -> float:
        return (self.numbers.get(name) or [0.0])[0]


def marks(**arms: int | None) -> dict[str, int]:
    return {name: arm for name, arm in arms.items() if arm is not None}


class Strategy(ABC):
    """A policy over arm indices, which trusts its input. It reads a belief, and changes none."""

    block: GoalBlock | None = None  # Its last choice, if it chooses by credible limits.

    @abstractmethod
    def choose(self) -> int:
        """The arm to pull. It stays the same until something is learnt."""

    def held(self) -> int:
        """For how many pulls the last choice stands, whatever they pay."""
        return 1

    def heeds(self, arm: int) -> bool:
        """Whether a reward of this arm, now, is to enter the belief."""
        return True

    @abstractmethod
    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        """Take the mean reward of `pulls` pulls, each the mean of `weight` readings."""

    def pass_by(self, arm: int, reward: float) -> None:
        """Take a reward that was read on the way to its choice, which most policies cannot use."""

    @abstractmethod
    def memory(self) -> Memory:
        """A copy of its state."""

    @abstractmethod
    def recall(self, memory: Memory) -> None:
        """Take up a memory, in place of its state. What the memory lacks starts afresh."""


def fair_argmax(values: np.ndarray, rng: np.random.Generator) -> int:
    """The index of the largest value, drawn evenly among equals."""
    first = values.argmax()
    equal = values == values[first]
    if np.count_nonzero(equal) == 1:
        return int(first)
    ties = equal.nonzero()[0]
    return int(ties[rng.integers(len(ties))])
