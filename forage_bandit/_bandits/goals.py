"""Where Graphical Block UCL goes next."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arms import Arms, Routes
from .chooser import fair_argmax
from .walker import Walker

_SETTING_OUT = 10.0  # hops that every trip is charged, so that the nearest goal does not always win
_DISTANCE_POWER = 1.5
_OUTWARD = 0.6  # of a hop, forgiven for leading away from the best arm
_PAYBACK = 2.5  # times its detour that a goal's gain must be able to repay
_AT_HOME = 4  # hops from the best arm
_EAGERNESS = 1.15  # widens the limits away from home, so that trips are few and thorough
_LOYALTY = 1.1  # by which a goal already under way is preferred


class GoalChoice(Protocol):
    def __call__(self, walker: Walker, width: float, elapsed: int) -> tuple[int, Routes | None]:
        """The goal, given the limits' width, and the routes if they were needed to find it."""


@dataclass
class HighestLimit:
    """The paper's choice: the highest credible limit, however far away."""

    rng: np.random.Generator
    nearest_ties: bool

    def __call__(self, walker: Walker, width: float, elapsed: int) -> tuple[int, Routes | None]:
        limits = walker.belief.limits(width)
        if not self.nearest_ties:
            goal = fair_argmax(limits, self.rng)
            if walker.wanted[goal] and not walker.blocked.any():
                return goal, None
        routes = walker.routes()
        limits[~walker.open_goals(routes.hops)] = -np.inf
        if self.nearest_ties:
            limits = np.where(limits == limits.max(), -routes.hops, -np.inf)
        return fair_argmax(limits, self.rng), routes


class GainPerStep:
    """The most optimistic gain over the best estimate, weighed against the way there.

    Goals far from the best arm come first, since the way back passes the nearer ones anyway.
    That finishes a room or a wing before leaving it.
    """

    def __init__(self, count: int, rng: np.random.Generator, horizon: int | None,
                 half_life: float | None) -> None:
        # Settles ties by the seed, where rounding would settle them by the readings' units.
        self._jitter = 1 + 1e-4 * rng.random(count)
        self._horizon = horizon or 0
        self._lifetime = 4 * (half_life or np.inf)  # of a find
        self._best, self._from_best = -1, np.zeros(count)
        self._last_goal: int | None = None

    def __call__(self, walker: Walker, width: float, elapsed: int) -> tuple[int, Routes | None]:
        means, deviations = walker.belief.moments()
        here = walker.position
        if self._from_best[here] > _AT_HOME:
            width *= _EAGERNESS
        limits = means + width * deviations
        unknown = np.isinf(limits)
        if unknown.any():
            routes = walker.routes()
            scores = np.where(unknown & walker.wanted, self._jitter / (1 + routes.hops), 0)
            if scores.any():
                return int(scores.argmax()), routes
            limits[unknown] = limits[~unknown].min(initial=0)

        def by_the_best_way() -> Routes:
            toll = (limits.max() - limits) / (np.ptp(limits) or 1.0)
            return walker.routes((toll + self._jitter - 1) / 2)

        # Most decisions are to stay at the best arm, whose distances are known.
        found = None if here == self._best and not walker.blocked.any() else by_the_best_way()
        hops = found.hops if found else self._from_best
        goals = walker.open_goals(hops).nonzero()[0]
        best = int(goals[means[goals].argmax()])
        outward = self._distances_from(best, walker.arms)[goals] - self._from_best[here]
        hops = hops[goals]

        gains = np.maximum(limits[goals] - means[best], 0) * self._jitter[goals]
        cost_of_a_hop = max(means[best] - means[goals].mean(), deviations[best])
        gains[gains * self._future(elapsed) < _PAYBACK * cost_of_a_hop * (hops + outward)] = 0
        if self._last_goal != here:
            gains[goals == self._last_goal] *= _LOYALTY
        scores = gains / (_SETTING_OUT + hops - _OUTWARD * outward) ** _DISTANCE_POWER
        goal = self._last_goal = int(goals[scores.argmax()]) if scores.any() else best
        return goal, found or (None if goal == here else by_the_best_way())

    def _distances_from(self, best: int, arms: Arms) -> np.ndarray:
        if best != self._best:
            self._best, self._from_best = best, Routes(arms, best).hops
        return self._from_best

    def _future(self, elapsed: int) -> float:
        """The steps over which a find would pay; a large floor or a long past promises more."""
        left = self._horizon - elapsed
        return min(self._lifetime, left / 2 if left > 0 else 1.5 * len(self._jitter) + elapsed / 3)
