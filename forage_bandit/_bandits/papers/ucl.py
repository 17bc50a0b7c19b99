"""UCL and Block UCL (Srivastava, Reverdy and Leonard, sections II-B and III-A)."""

import numpy as np

from ..beliefs.base import Belief
from ..policies.base import Memory, Strategy, fair_argmax
from ..policies.decision import GoalBlock, Scores
from .schedule import block_length, credible_width


class Ucl(Strategy):
    """Pulls the arm with the highest credible limit: once, or for a block."""

    def __init__(self, belief: Belief, rng: np.random.Generator, exponent: float,
                 blocks: bool) -> None:
        self._belief = belief
        self._rng = rng
        self._exponent = exponent
        self._blocks = blocks
        self._time = 1
        self._arm = 0
        self._left = 0
        self._count = 0

    def choose(self) -> int:
        if self._left <= 0:
            level = credible_width(self._time, self._exponent)
            limits = self._belief.limits(level)
            self._arm = fair_argmax(limits, self._rng)
            self._left = block_length(self._time) if self._blocks else 1
            self._count += 1
            scores = Scores(self._belief.moments()[0].copy(), limits, level)
            self.block = GoalBlock(self._arm, scores, self._count, self._left)
        return self._arm

    def held(self) -> int:
        return self._left

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._time += pulls
        self._left -= pulls

    def memory(self) -> Memory:
        return Memory({'time': [self._time], 'left': [max(self._left, 0)],
                       'blocks': [self._count]}, {}, {'arm': self._arm})

    def recall(self, memory: Memory) -> None:
        self._time = max(1, int(memory.number('time')))
        self._count = int(memory.number('blocks'))
        self._arm = memory.marks.get('arm', 0)
        self._left = int(memory.number('left')) if 'arm' in memory.marks else 0
