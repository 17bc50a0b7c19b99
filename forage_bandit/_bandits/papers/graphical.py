"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

from dataclasses import dataclass
from functools import partial

from ..._tuning import TUNING
from ..arms import Arms
from ..beliefs.base import Belief
from ..policies.base import Memory
from ..policies.goals import GoalChoice
from ..policies.on_graph import GraphStrategy
from .schedule import block_length, credible_width


@dataclass(frozen=True)
class Rules:
    exponent: float
    elapsed_clock: bool  # frames count every step, not only those at a goal
    transit_rewards: bool
    leave_early: bool  # only the best estimate is given whole blocks
    pace: float  # pulls that count as one step of the credibility level


class GraphicalBlockUcl(GraphStrategy):
    def __init__(self, arms: Arms, belief: Belief, start: int, choose_goal: GoalChoice,
                 rules: Rules) -> None:
        super().__init__(arms, start)
        self._belief, self._choose_goal, self._rules = belief, choose_goal, rules
        self._elapsed = self._goal_steps = 0
        self._on_trial = False  # the goal is reconsidered after every reading

    def _decide(self) -> None:
        time = 1 + (self._elapsed if self._rules.elapsed_clock else self._goal_steps)
        self._on_trial, doubted = False, self._belief.doubted
        if self._rules.leave_early and doubted is not None:
            routes = self.routes()
            if routes.hops[doubted] <= 2 and self.open_goals(routes.hops)[doubted]:
                self.head_for(doubted, 1, routes)
                self.restless = False
                return
        width = credible_width(1 + (time - 1) / self._rules.pace, self._rules.exponent)
        choose = partial(self._choose_goal, self, width, self._elapsed)
        goal, found = self.guide(choose) if self.guide else choose(True)
        self.head_for(goal, block_length(time), found)
        self._on_trial = self.restless
        if self._rules.leave_early and not self.restless:
            means, _ = self._choose_goal.outlook.moments()
            among = self.open_goals(found.hops) if found else self.wanted
            self._on_trial = bool((means[among] > means[goal]).any())

    def held(self) -> int:
        return 1 if self._route or self._rules.leave_early else self._stay

    def heeds(self, arm: int) -> bool:
        return self._rules.transit_rewards or arm == self._goal

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        heeded = self.heeds(arm)
        self._elapsed += pulls
        self._goal_steps += pulls * self._count_stay(arm, pulls)
        due = not self.guide or self._elapsed % (1 + self.arms.count // TUNING.arms_a_pull) == 0
        if heeded and ((self._on_trial and due)
                       or (self._rules.leave_early and self._belief.doubted == arm)):
            self._goal = None

    def memory(self) -> Memory:
        return super().memory() | Memory({'elapsed': [self._elapsed], 'on_trial': [self._on_trial],
                                          'goal_steps': [self._goal_steps]})

    def recall(self, memory: Memory) -> None:
        super().recall(memory)
        self._elapsed, self._goal_steps = (int(memory.number(name))
                                           for name in ('elapsed', 'goal_steps'))
        self._on_trial = bool(memory.number('on_trial'))
