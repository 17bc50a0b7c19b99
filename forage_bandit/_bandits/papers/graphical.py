"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..arms import Arms, Routes
from ..beliefs.base import Belief
from ..beliefs.outlook import Outlook
from ..policies.base import Memory
from ..policies.goals import GoalChoice
from ..policies.on_graph import Choice, GraphStrategy
from .schedule import block_length, credible_width

# For each so many arms, a mission reviews its goal and its claims one pull less often.
ARMS_A_PULL = 16_000


@dataclass(frozen=True)
class Rules:
    exponent: float
    elapsed_clock: bool  # Frames count every step, and not only those at a goal.
    transit_rewards: bool
    leave_early: bool  # Only the best estimate is given whole blocks.
    pace: float  # The pulls that count as one step of the credibility level.
    # With this many arms, the level starts as if each had been tried, and counts time in tours.
    tour: int = 1


class Decision(NamedTuple):
    goal: int
    routes: Routes | None  # If they were needed to find the goal.
    chosen_by: str
    tentative: bool = True  # It is to be made again after every pull.


class GraphicalBlockUcl(GraphStrategy):
    """A mission's `planner` is given the limits' width, and makes the decisions in its place."""

    chosen_by = 'ucl'
    _on_trial = False  # The goal is reconsidered after every reading, and gets no whole block.

    def __init__(self, arms: Arms, belief: Belief, start: int, choose_goal: GoalChoice,
                 rules: Rules) -> None:
        super().__init__(arms, start)
        self._belief = belief
        self._choose_goal = choose_goal
        self._rules = rules
        self.planner: Callable[[float], Decision] | None = None
        self.rereads = True  # An arm whose last reading is in doubt is read again at once.
        self._elapsed = self._goal_steps = 0

    def own_choice(self, width: float, outlook: Outlook | None = None) -> Choice:
        return self._choose_goal(self, width, self._elapsed, outlook)

    def _decide(self) -> None:
        rules = self._rules
        doubted = self._belief.doubted
        time = 1 + (self._elapsed if rules.elapsed_clock else self._goal_steps)
        if rules.leave_early and self.rereads and doubted is not None:
            back = Routes(self.arms, self.position, self.blocked, None, self.avoided)
            if back.hops[doubted] <= 2 and self.open_goals(back.hops)[doubted]:
                self.head_for(doubted, 1, back)
                self._on_trial = False
                self.chosen_by = 'odd_reading'
                return
        width = credible_width(1 + (time - 1) / rules.pace / rules.tour, rules.exponent, rules.tour)
        goal, routes, self.chosen_by, self._on_trial = (
            self.planner(width) if self.planner
            else Decision(*self.own_choice(width), 'ucl', False))
        self.head_for(goal, block_length(time), routes)
        if rules.leave_early and not self._on_trial:
            means, _ = self._belief.moments()
            among = self.open_goals(routes.hops) if routes else self.wanted
            self._on_trial = bool((means[among] > means[goal]).any())

    def held(self) -> int:
        return 1 if self._route or self._rules.leave_early else self._stay

    def heeds(self, arm: int) -> bool:
        return self._rules.transit_rewards or arm == self._goal

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        heeded = self.heeds(arm)
        self._elapsed += pulls
        self._goal_steps += pulls * self._count_stay(arm, pulls)
        due = not self.planner or self._elapsed % (1 + self.arms.count // ARMS_A_PULL) == 0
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
        if memory.number('on_trial'):
            self.reconsider()
