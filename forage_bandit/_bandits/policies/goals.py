"""Where Graphical Block UCL goes next."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..._tuning import TUNING
from ..arms import Arms, Routes
from ..beliefs.base import Belief
from .base import fair_argmax
from .on_graph import Choice, GraphStrategy
from .optimism import Outlook


class GoalChoice(Protocol):
    outlook: Outlook

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 among: np.ndarray | bool) -> Choice:
        """Given the limits' width. Only a guide leaves arms out of `among`."""


@dataclass
class HighestLimit:
    """The paper's choice: the highest credible limit, however far away."""

    outlook: Outlook
    rng: np.random.Generator
    nearest_ties: bool

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 among: np.ndarray | bool) -> Choice:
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

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 among: np.ndarray | bool) -> Choice:
        means, deviations = self.outlook.moments()
        here = policy.position
        if among is True and self._from_best[here] > TUNING.at_home:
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
        outward = self._distances_from(best, policy.arms)[goals] - self._from_best[here]
        hops = hops[goals]

        gains = np.maximum(limits[goals] - means[best], 0) * (self._jitter * among)[goals]
        cost_of_a_hop = max(means[best] - means[goals].mean(), deviations[best])
        detours = cost_of_a_hop * (hops + outward)
        gains[gains * min(self._future(elapsed), policy.hops_left / 2)
              < TUNING.payback * detours] = 0
        scores = gains / (TUNING.setting_out + hops
                          - TUNING.outward * outward) ** TUNING.distance_power
        goal = int(goals[scores.argmax()]) if scores.any() else best
        return goal, found or (None if goal == here else by_the_best_way())

    def _distances_from(self, best: int, arms: Arms) -> np.ndarray:
        if best != self._best:
            self._best, self._from_best = best, Routes(arms, best).hops
        return self._from_best

    def _future(self, elapsed: int) -> float:
        """The steps over which a find would pay; a large floor or a long past promises more."""
        left, past = (self._horizon - elapsed) / self._pace, elapsed / self._pace
        return min(self._lifetime / self._pace,
                   left / 2 if left > 0 else 1.5 * len(self._jitter) + past / 3)
