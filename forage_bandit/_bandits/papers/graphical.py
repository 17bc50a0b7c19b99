"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

from dataclasses import dataclass

from ..arms import Arms, Routes
from ..beliefs.base import Belief
from ..beliefs.outlook import Outlook
from ..policies.base import Memory
from ..policies.goals import GoalChoice
from ..policies.on_graph import Choice, GraphStrategy
from .schedule import block_length, credible_width


@dataclass(frozen=True)
class Rules:
    exponent: float
    elapsed_clock: bool  # Frames count every step, and not only those at a goal.
    transit_rewards: bool
    leave_early: bool  # Only the best estimate is given whole blocks.
    pace: float  # The pulls that count as one step of the credibility level.
    # With this many arms, the level starts as if each had been tried, and counts time in tours.
    tour: int = 1


class GraphicalBlockUcl(GraphStrategy):
    """It decides for itself whenever it has no goal. A mission's planner gives it one before."""

    chosen_by = 'ucl'
    _on_trial = False  # The goal is reconsidered after every reading, and gets no whole block.

    def __init__(self, arms: Arms, belief: Belief, start: int, choose_goal: GoalChoice,
                 rules: Rules) -> None:
        super().__init__(arms, start)
        self._belief = belief
        self._choose_goal = choose_goal
        self._rules = rules
        self.trial_pulls = 1  # The pulls after which a goal that is on trial is reconsidered.
        self._elapsed = self._goal_steps = 0

    @property
    def _time(self) -> int:
        return 1 + (self._elapsed if self._rules.elapsed_clock else self._goal_steps)

    def width(self) -> float:
        """The level of the credible limits now, in standard deviations."""
        rules = self._rules
        return credible_width(1 + (self._time - 1) / rules.pace / rules.tour, rules.exponent,
                              rules.tour)

    def own_choice(self, outlook: Outlook | None = None) -> Choice:
        return self._choose_goal(self, self.width(), self._elapsed, outlook)

    def _decide(self) -> None:
        if not self.reread():
            self.take(*self.own_choice(), 'ucl', on_trial=False)

    def reread(self) -> bool:
        """Head for an arm whose last reading is in doubt, if one is near; return whether it is."""
        doubted = self._belief.doubted
        if doubted is None or not self._rules.leave_early:
            return False
        back = Routes(self.arms, self.position, self.blocked, None, self.avoided)
        if back.hops[doubted] > 2 or not self.open_goals(back.hops)[doubted]:
            return False
        self.head_for(doubted, 1, back)
        self._on_trial = False
        self.chosen_by = 'odd_reading'
        return True

    def take(self, goal: int, routes: Routes | None, chosen_by: str, on_trial: bool) -> None:
        """Head for a goal, and stay for a block unless that is `on_trial` or not the best."""
        self.chosen_by = chosen_by
        self._on_trial = on_trial
        self.head_for(goal, block_length(self._time), routes)
        if self._rules.leave_early and not on_trial:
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
        self._goal_steps += pulls if self._count_stay(arm, pulls) else 0
        due = self._elapsed % self.trial_pulls == 0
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
