"""Graphical Block UCL (Srivastava, Reverdy and Leonard, section IV)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arms import Arms, Routes
from ..beliefs.base import Belief
from ..beliefs.outlook import Question
from ..policies.base import Memory
from ..policies.decision import GoalBlock, Scores
from ..policies.goals import Brief, Contenders, Pacing, highest_limit
from ..policies.on_graph import GraphStrategy
from ..policies.tour import Drivers, SetCover, Tour
from .schedule import block_length, credible_width

# After this many hops for each arm, and whenever the run has doubled since, narrower peaks are
# looked for.
PATIENCE = 12.0
_REST = 2.0  # In a field that changes, so many half-lives lie between two tours.


@dataclass(frozen=True)
class Rules:
    exponent: float
    goal_choice: str  # It is `gain`, or else how ties for the highest limit are settled.
    elapsed_clock: bool  # Frames count every step, and not only those at a goal.
    transit_rewards: bool
    leave_early: bool  # Only the best estimate is given whole blocks.
    pace: float  # The pulls that count as one step of the credibility level.
    # With this many arms, the level starts as if each had been tried, and counts time in tours.
    tour: int = 1
    horizon: float = math.inf
    half_life: float = 0.0


class GraphicalBlockUcl(GraphStrategy):
    """It decides whenever it has no goal. A mission may give it one before."""

    chosen_by = 'ucl'

    def __init__(self, arms: Arms, belief: Belief, start: int, rng: np.random.Generator,
                 rules: Rules) -> None:
        super().__init__(arms, start)
        self._belief = belief
        self._rng = rng
        self._rules = rules
        if rules.goal_choice == 'gain':
            self.jitter = 1 + 1e-4 * rng.random(arms.count)
        self.trial_pulls = 1  # The pulls after which a goal that is on trial is reconsidered.
        self._on_trial = False  # The goal gets no whole block.
        self._elapsed = self._goal_steps = self._blocks = self._toured_at = 0
        self._pacing = Pacing()

    @property
    def _time(self) -> int:
        return 1 + (self._elapsed if self._rules.elapsed_clock else self._goal_steps)

    def width(self) -> float:
        """The level of the credible limits now, in standard deviations."""
        rules = self._rules
        return credible_width(1 + (self._time - 1) / rules.pace / rules.tour, rules.exponent,
                              rules.tour)

    @property
    def narrowings(self) -> int:
        """How often the width of the peaks that are looked for has been narrowed."""
        tours = self._elapsed / self._rules.pace / self.arms.count
        return int(tours / PATIENCE).bit_length()

    def contenders(self, brief: Brief | None = None) -> Contenders:
        rules = self._rules
        pacing = self._pacing
        if self._elapsed < rules.horizon:
            self.hops_left = min(self.hops_left, (rules.horizon - self._elapsed) / rules.pace)
        if pacing.touring:
            self._toured_at = self._elapsed
        pacing.rung = 0 if rules.half_life else self.narrowings
        pacing.may_set_out = self._elapsed >= self._toured_at + _REST * rules.half_life
        brief = brief or Brief(self._belief.outlook(Question(self.wanted)), self._next_stop)
        return Contenders(self, self.width(), brief, pacing)

    @cached_property
    def _tour(self) -> Tour:
        return Tour(self.arms.ways, [])

    def _next_stop(self, problem: SetCover, drivers: Drivers) -> int | None:
        return self._tour.next_stop(problem, drivers.stopping_at(problem.stops))

    def _decide(self) -> None:
        if self.reread():
            return
        if self._rules.goal_choice == 'gain':
            self.hops_left = math.inf
            choice = self.contenders().choice()
        else:
            scores = Scores(self._belief.moments()[0].copy(), self._belief.limits(self.width()),
                            self.width())
            choice = highest_limit(self, scores, self._rng, self._rules.goal_choice == 'nearest')
        self.take(choice.goal, choice.routes, 'ucl', choice.scores)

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
        self.block = None
        return True

    def take(self, goal: int, routes: Routes | None, chosen_by: str, scores: Scores | None) -> None:
        """Head for a goal. One with no `scores` was not chosen by the limits, and gets no block.

        With `leave_early`, nor does one that is far away or not the best.
        """
        self.chosen_by = chosen_by
        length = block_length(self._time)
        self.head_for(goal, length, routes)
        self._on_trial = scores is None or (self._rules.leave_early and (
            len(self._route or ()) > 1 or bool(
                (scores.means[scores.limits > -np.inf] > scores.means[goal]).any())))
        self._blocks += scores is not None
        held = 1 if self._on_trial else length
        self.block = scores and GoalBlock(goal, scores, self._blocks, held)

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
        return super().memory() | Memory({
            'elapsed': [self._elapsed], 'on_trial': [self._on_trial],
            'goal_steps': [self._goal_steps], 'blocks': [self._blocks],
            'resting': [not self._pacing.touring], 'toured_at': [self._toured_at]})

    def recall(self, memory: Memory) -> None:
        super().recall(memory)
        self._elapsed, self._goal_steps, self._blocks, self._toured_at = (
            int(memory.number(name)) for name in ('elapsed', 'goal_steps', 'blocks', 'toured_at'))
        self._pacing.touring = not memory.number('resting')
        if memory.number('on_trial'):
            self.reconsider()
