"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

from collections.abc import Callable
from dataclasses import dataclass

from .arms import Arms
from .beliefs import Belief
from .chooser import Memory
from .goals import GoalChoice
from .schedule import block_length, credible_width
from .walker import Walker


@dataclass(frozen=True)
class Rules:
    exponent: float
    elapsed_clock: bool  # frames count every step, not only those at a goal
    transit_rewards: bool
    leave_early: bool  # only the best estimate is given whole blocks


class GraphicalBlockUcl(Walker):
    def __init__(self, arms: Arms, belief: Belief, start: int, choose_goal: GoalChoice,
                 rules: Rules) -> None:
        super().__init__(arms, belief, start)
        self._choose_goal, self._rules = choose_goal, rules
        self._elapsed = self._goal_steps = 0
        self._on_trial = False  # the goal is reconsidered after every reading

    def _decide(self) -> None:
        time = 1 + (self._elapsed if self._rules.elapsed_clock else self._goal_steps)
        self._on_trial, doubted = False, self.belief.doubted
        if self._rules.leave_early and doubted is not None:
            routes = self.routes()
            if routes.hops[doubted] <= 2 and self.open_goals(routes.hops)[doubted]:
                self.head_for(doubted, 1, routes)
                return
        width = credible_width(time, self._rules.exponent)
        goal, found = self._choose_goal(self, width, self._elapsed)
        self.head_for(goal, block_length(time), found)
        if self._rules.leave_early:
            means, _ = self.belief.moments()
            among = self.open_goals(found.hops) if found else self.wanted
            self._on_trial = bool((means[among] > means[goal]).any())

    def visit(self, arm: int) -> None:
        self.head_for(arm, block_length(1 + self._goal_steps))
        self._on_trial = False

    def carry_on(self, earlier: 'GraphicalBlockUcl', arm_now: Callable[[int], int | None]) -> None:
        super().carry_on(earlier, arm_now)
        self._on_trial = earlier._on_trial

    def held(self) -> int:
        return 1 if self._route or self._rules.leave_early else self._stay

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._elapsed += pulls
        at_goal = self._count_stay(arm, pulls)
        self._goal_steps += pulls * at_goal
        if at_goal or self._rules.transit_rewards:
            self.belief.update(arm, reward, weight * pulls, pulls)
            if self._on_trial or (self._rules.leave_early and self.belief.doubted == arm):
                self._goal = None

    def memory(self) -> Memory:
        return self.belief.memory() | Memory({'clock': [self._elapsed, self._goal_steps]})

    def recall(self, memory: Memory) -> None:
        self.belief.recall(memory)
        self._elapsed, self._goal_steps = map(int, memory.numbers.get('clock', [0, 0]))
        self._goal = None
