"""The adapter that lets any policy walk a graph."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .arms import Arms, Routes
from .beliefs import IndependentBelief
from .chooser import Chooser, Memory
from .walker import Walker

_INNER = 'policy.'


class NearbyReadings:
    """Lep's features on a graph: a constant, and the latest readings at an arm and round it.

    A source that drifts shows in the readings on the way before it shows in an arm's own pulls.
    """

    def __init__(self, arms: Arms, reward_range: tuple[float, float]) -> None:
        assert arms.links is not None
        self._near = (arms.links > 0) + sparse.identity(arms.count)
        self._range = reward_range
        self._latest, self._read = np.zeros((2, arms.count))

    def note(self, arm: int, reward: float) -> None:
        self._latest[arm], self._read[arm] = np.interp(reward, self._range, (0, 1)), 1

    def __call__(self, _round: int) -> np.ndarray:
        nearby = (self._near @ self._latest) / np.maximum(self._near @ self._read, 1)
        return np.column_stack([np.ones(len(nearby)), nearby]) / np.sqrt(2)


class Batched(Walker):
    """Walks to the inner policy's choice, stays for a batch, and reports the batch's mean.

    Its belief takes every reading, those in transit too, and serves only for reporting.
    """

    def __init__(self, arms: Arms, inner: Chooser, start: int, batch: int, noise_std: float | None,
                 features: NearbyReadings | None = None) -> None:
        super().__init__(arms, IndependentBelief(arms.count, noise_std), start)
        self.inner, self._batch, self._features = inner, batch, features
        self._choice: int | None = None
        self._weight = self._total = 0.0

    def _decide(self) -> None:
        goal = self._choice = self.inner.choose()
        self._weight = self._total = 0.0
        routes = None
        if self.blocked.any() or not self.wanted[goal]:
            # The nearest open arm stands in for one that is closed.
            routes = self.routes()
            away = Routes(self.arms, goal).hops
            goal = int(np.where(self.open_goals(routes.hops), away, np.inf).argmin())
        self.head_for(goal, self._batch, routes)

    def visit(self, arm: int) -> None:
        self._choice = None
        self.head_for(arm, self._batch)

    def carry_on(self, earlier: 'Batched', arm_now: Callable[[int], int | None]) -> None:
        super().carry_on(earlier, arm_now)
        self._choice = None if earlier._choice is None else arm_now(earlier._choice)
        self._weight, self._total = earlier._weight, earlier._total

    def held(self) -> int:
        return 1 if self._route else self._stay

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self.belief.update(arm, reward, weight * pulls)
        if self._features:
            self._features.note(arm, reward)
        if self._count_stay(arm, pulls) and self._choice is not None:
            self._weight += weight * pulls
            self._total += weight * pulls * reward
            if self._goal is None:
                self.inner.learn(self._choice, self._total / self._weight, 1, self._weight)

    def memory(self) -> Memory:
        inner = self.inner.memory()
        return self.belief.memory() | Memory({_INNER + k: v for k, v in inner.numbers.items()},
                                             {_INNER + k: v for k, v in inner.columns.items()})

    def recall(self, memory: Memory) -> None:
        self.belief.recall(memory)
        numbers, columns = ({k.removeprefix(_INNER): v for k, v in part.items()
                             if k.startswith(_INNER)} for part in (memory.numbers, memory.columns))
        if numbers or columns:
            self.inner.recall(Memory(numbers, columns))  # type: ignore[arg-type]
        self._goal = None
