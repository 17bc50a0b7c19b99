"""The adapter that lets any policy walk a graph."""

import numpy as np
from scipy import sparse

from ..arms import Arms
from ..beliefs.base import Belief
from .base import Memory, Strategy, marks
from .on_graph import GraphStrategy


class NearbyReadings:
    """Lep's features on a graph: a constant, and the latest readings at an arm and round it.

    A source that drifts shows in the readings on the way before it shows in an arm's own pulls.
    """

    def __init__(self, arms: Arms, reward_range: tuple[float, float]) -> None:
        assert arms.links is not None
        self._near = (arms.links > 0) + sparse.identity(arms.count)
        self._range = reward_range
        self.latest, self.read = np.zeros((2, arms.count))

    def note(self, arm: int, reward: float) -> None:
        self.latest[arm] = np.interp(reward, self._range, (0, 1))
        self.read[arm] = 1

    def __call__(self, _round: int) -> np.ndarray:
        nearby = (self._near @ self.latest) / np.maximum(self._near @ self.read, 1)
        return np.column_stack([np.ones(len(nearby)), nearby]) / np.sqrt(2)


class Batched(GraphStrategy):
    """Walks to the inner policy's choice, stays for a batch, and reports the batch's mean.

    `batch_belief` is the inner policy's own, if it has one: it takes only those means.
    """

    def __init__(self, arms: Arms, inner: Strategy, start: int, batch: int,
                 batch_belief: Belief | None, features: NearbyReadings | None) -> None:
        super().__init__(arms, start)
        self.inner = inner
        self.batch_belief = batch_belief
        self._batch = batch
        self._features = features
        self._choice: int | None = None
        self._weight = self._total = 0.0

    def _decide(self) -> None:
        goal = self._choice = self.inner.choose()
        self.block = self.inner.block
        self._weight = self._total = 0.0
        routes = None
        if self.blocked.any() or not self.wanted[goal]:
            routes = self.routes()
            goal = self.nearest_open(goal, routes)
        self.head_for(goal, self._batch, routes)

    def held(self) -> int:
        return 1 if self._route else self._stay

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        if self._features:
            self._features.note(arm, reward)
        if not self._count_stay(arm, pulls):
            self.inner.pass_by(arm, reward)
        elif self._choice is not None:
            self._weight += weight * pulls
            self._total += weight * pulls * reward
            if self._goal is None:
                mean = self._total / self._weight
                if self.batch_belief:
                    self.batch_belief.update(self._choice, mean, self._weight)
                self.inner.learn(self._choice, mean, 1, self._weight)

    def memory(self) -> Memory:
        nearby = self._features
        return self.inner.memory() | super().memory() | Memory(
            {'batch_weight': [self._weight], 'batch_total': [self._total]},
            {'latest': nearby.latest.copy(), 'read': nearby.read.copy()} if nearby else {},
            marks(choice=self._choice))

    def recall(self, memory: Memory) -> None:
        super().recall(memory)
        self.inner.recall(memory)
        self._choice = memory.marks.get('choice')
        self._weight = memory.number('batch_weight')
        self._total = memory.number('batch_total')
        if self._features and {'latest', 'read'} <= memory.columns.keys():
            read = memory.columns['read']
            self._features.latest = np.clip(memory.columns['latest'] / np.maximum(read, 1), 0, 1)
            self._features.read = np.ceil(np.clip(read, self._features.latest, 1))
