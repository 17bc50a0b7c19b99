"""Where Graphical Block UCL goes next."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..._tuning import TUNING
from ..arms import Arms, Routes
from ..beliefs.base import Belief
from ..beliefs.best import doubts
from .base import fair_argmax
from .on_graph import GraphStrategy
from .optimism import Outlook

Choice = tuple[int, Routes | None]


class GoalChoice(Protocol):
    outlook: Outlook

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int) -> Choice:
        """The goal, given the limits' width, and the routes if they were needed to find it."""


@dataclass
class HighestLimit:
    """The paper's choice: the highest credible limit, however far away."""

    outlook: Outlook
    rng: np.random.Generator
    nearest_ties: bool

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int) -> Choice:
        limits = self.outlook.limits(width)
        if not self.nearest_ties:
            goal = fair_argmax(limits, self.rng)
            if policy.wanted[goal] and not policy.blocked.any():
                return goal, None
        routes = policy.routes()
        limits[~policy.open_goals(routes.hops)] = -np.inf
        if self.nearest_ties:
            limits = np.where(limits == limits.max(), -routes.hops, -np.inf)
        return fair_argmax(limits, self.rng), routes


class GainPerStep:
    """The most optimistic gain over the best estimate, weighed against the way there.

    Goals far from the best arm come first, since the way back passes the nearer ones anyway.
    That finishes a room or a wing before leaving it.
    """

    def __init__(self, outlook: Outlook, belief: Belief, rng: np.random.Generator,
                 horizon: int | None, pace: float, half_life: float | None) -> None:
        self.outlook, self._belief, self._pace, count = outlook, belief, pace, len(belief.weights)
        # Settles ties by the seed, where rounding would settle them by the readings' units.
        self._jitter = 1 + 1e-4 * rng.random(count)
        self._horizon = horizon or 0
        self._lifetime = 4 * (half_life or np.inf)  # of a find
        self._best, self._from_best = -1, np.zeros(count)

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int) -> Choice:
        means, deviations = self.outlook.moments()
        here = policy.position
        if self._from_best[here] > TUNING.at_home:
            width *= TUNING.eagerness
        limits = means + width * deviations
        unknown = np.isinf(limits)
        if unknown.any():
            routes = policy.routes()
            scores = np.where(unknown & policy.wanted, self._jitter / (1 + routes.hops), 0)
            if scores.any():
                return int(scores.argmax()), routes
            limits[unknown] = limits[~unknown].min(initial=0)

        def by_the_best_way() -> Routes:
            toll = (limits.max() - limits) / (np.ptp(limits) or 1.0)
            return policy.routes((TUNING.toll * toll + self._jitter - 1) / 2)

        # Most decisions are to stay at the best arm, whose distances are known.
        found = None if here == self._best and not policy.blocked.any() else by_the_best_way()
        hops = found.hops if found else self._from_best
        goals = policy.open_goals(hops).nonzero()[0]
        best = int(goals[means[goals].argmax()])
        if self._best >= 0 and self._from_best[best] > 2:  # another peak, which is to be climbed
            policy.checking = False
        outward = self._distances_from(best, policy.arms)[goals] - self._from_best[here]
        hops = hops[goals]

        gains = np.maximum(limits[goals] - means[best], 0) * self._jitter[goals]
        cost_of_a_hop = max(means[best] - means[goals].mean(), deviations[best])
        detours = cost_of_a_hop * (hops + outward)
        gains[gains * self._future(elapsed) < TUNING.payback * detours] = 0
        scores = gains / (TUNING.setting_out + hops
                          - TUNING.outward * outward) ** TUNING.distance_power
        goal = int(goals[scores.argmax()]) if scores.any() else best
        # Staying costs no detour, so on a plateau it would always win.
        level = means[best] - means[goal] <= 1e-6 * deviations[best]
        settled = goal == best or policy.checking or (goal == here and level)
        policy.checking = False
        if settled and policy.insist_on is not None:
            goal = self._check(policy, goals, hops, policy.insist_on)
            policy.checking = goal != best
        return goal, found or (None if goal == here else by_the_best_way())

    def _check(self, policy: GraphStrategy, goals: np.ndarray, hops: np.ndarray,
               tolerance: float) -> int:
        """With nothing left to gain: the best arm, or what stands between it and certainty."""
        best, open_ = self._best, np.zeros(len(self._jitter), bool)
        open_[goals] = True
        scores = np.zeros(len(open_))
        scores[list(self._belief.unconfirmed(best, open_))] = 1
        if scores[best] and policy.position == best:  # a second visit needs a step away
            scores[self._from_best == 1] += 0.5
            scores[best] = 0
        if not scores.any():
            scores = doubts(self._belief, best, tolerance)
            scores[scores < 1e-4] = 0
        scores = (scores * self._jitter)[goals] / (2 + hops) ** 2
        return int(goals[scores.argmax()]) if scores.any() else best

    def _distances_from(self, best: int, arms: Arms) -> np.ndarray:
        if best != self._best:
            self._best, self._from_best = best, Routes(arms, best).hops
        return self._from_best

    def _future(self, elapsed: int) -> float:
        """The steps over which a find would pay; a large floor or a long past promises more."""
        left, past = (self._horizon - elapsed) / self._pace, elapsed / self._pace
        return min(self._lifetime / self._pace,
                   left / 2 if left > 0 else 1.5 * len(self._jitter) + past / 3)
