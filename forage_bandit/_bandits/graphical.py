"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

from collections.abc import Callable
from dataclasses import dataclass

from . import field_belief
from .arms import Arms
from .beliefs import Belief
from .chooser import Memory
from .goals import GoalChoice
from .schedule import block_length, credible_width
from .walker import Walker

KEEP = 9
STAYK = 1.5


@dataclass(frozen=True)
class Rules:
    exponent: float
    elapsed_clock: bool  # frames count every step, not only those at a goal
    transit_rewards: bool
    leave_early: bool


class GraphicalBlockUcl(Walker):
    def __init__(self, arms: Arms, belief: Belief, start: int, choose_goal: GoalChoice,
                 rules: Rules) -> None:
        super().__init__(arms, belief, start)
        self._choose_goal, self._rules = choose_goal, rules
        self._elapsed = self._goal_steps = 0
        self._width = 0.0
        self._promise: float | None = None  # the gain for which a goal on trial was chosen

    def _decide(self) -> None:
        time = 1 + (self._elapsed if self._rules.elapsed_clock else self._goal_steps)
        self._width = credible_width(time, field_belief.EXPO if self._rules.leave_early else self._rules.exponent)
        self._promise, doubted = None, self.belief.doubted
        if self._rules.leave_early and doubted is not None:
            routes = self.routes()
            if routes.hops[doubted] <= 2 and self.open_goals(routes)[doubted]:
                self.head_for(doubted, 1, routes)
                return
        goal, found = self._choose_goal(self, self._width, self._elapsed)
        self.head_for(goal, block_length(time), found)
        if self._rules.leave_early:
            gain, lag = self._standing(goal)
            self._promise = gain if lag > 0 else None

    def _standing(self, goal: int) -> tuple[float, float]:
        """How far the goal's limit is above the best estimate, and its own estimate below."""
        means, _ = self.belief.moments()
        best = means.max(where=self.wanted & ~self.blocked, initial=means[goal])
        return self.belief.limits(self._width)[goal] - best, best - means[goal]

    def visit(self, arm: int) -> None:
        self.head_for(arm, block_length(1 + self._goal_steps))
        self._promise = None

    def carry_on(self, earlier: 'GraphicalBlockUcl', arm_now: Callable[[int], int | None]) -> None:
        super().carry_on(earlier, arm_now)
        self._width, self._promise = earlier._width, earlier._promise

    def held(self) -> int:
        return 1 if self._route or self._rules.leave_early else self._stay

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._elapsed += pulls
        at_goal = self._count_stay(arm, pulls)
        self._goal_steps += pulls * at_goal
        if at_goal or self._rules.transit_rewards:
            self.belief.update(arm, reward, weight * pulls, pulls)
        if self._rules.leave_early and self._goal is not None and (
                self.belief.doubted == arm or self._disappointed(self._goal)):
            self._goal = None

    def _disappointed(self, goal: int) -> bool:
        if self._promise is None:
            return False
        return self._standing(goal)[0] < (KEEP if goal != self.position else STAYK) * self._promise

    def memory(self) -> Memory:
        return self.belief.memory() | Memory({'clock': [self._elapsed, self._goal_steps]})

    def recall(self, memory: Memory) -> None:
        self.belief.recall(memory)
        self._elapsed, self._goal_steps = map(int, memory.numbers.get('clock', [0, 0]))
        self._goal = None
