"""Where Graphical Block UCL goes next."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arms import Arms, Routes
from ..beliefs.base import Belief
from ..beliefs.outlook import Outlook, Question
from .base import fair_argmax
from .on_graph import Choice, GraphStrategy

_SETTING_OUT = 10.0  # Hops that are charged to every trip, or the nearest goal would always win.
_DISTANCE_POWER = 1.5  # It is above 1, so that a room is finished before a far one is begun.
_OUTWARD = 0.6  # The share of a hop that is forgiven if it leads away from the best arm.
_FIRST_FUTURE = 2.5  # With no horizon, a run is expected to last this many steps for each arm.
# A visit's expected gain must pay for this many hops, beside the way there. It is more for unread
# contenders, since most are lone arms between two tracks, each with only a small chance.
_WORTH_IF_UNREAD = 4.0
_WORTH_IF_READ = 0.3
PATIENCE = 12.0  # After this many hops for each arm, the contenders that have waited get a tour.
_LIFETIME = 4.0  # In a field that changes, a find is expected to pay for this many half-lives.


class GoalChoice(Protocol):
    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 outlook: Outlook | None = None) -> Choice:
        """`width` gives the limits' level. Without an `outlook` it asks the belief for one."""


@dataclass
class HighestLimit:
    """The paper's choice: the highest credible limit, however far away."""

    belief: Belief
    rng: np.random.Generator
    nearest_ties: bool

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 outlook: Outlook | None = None) -> Choice:
        limits = (outlook or self.belief).limits(width)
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
    """Orders the *contenders*, the arms whose limits reach the best arm's, by gain against travel.

    Those far from the best arm come first, since the way back passes the nearer ones anyway. That
    finishes a room or a wing before leaving it. A far contender waits until a trip would pay.
    """

    def __init__(self, belief: Belief, rng: np.random.Generator, horizon: int | None, pace: float,
                 half_life: float | None) -> None:
        self._belief = belief
        self._pace = pace
        count = len(belief.weights)
        # This settles ties by the seed, where rounding would settle them by the readings' units.
        self._jitter = 1 + 1e-4 * rng.random(count)
        self._horizon = horizon or 0
        self._lifetime = _LIFETIME * (half_life or np.inf)
        self._best = -1
        self._from_best = np.zeros(count)

    def __call__(self, policy: GraphStrategy, width: float, elapsed: int,
                 outlook: Outlook | None = None) -> Choice:
        outlook = outlook or self._belief.outlook(Question(policy.wanted))
        means = outlook.means
        limits = outlook.limits(width)
        here = policy.position
        unknown = np.isinf(self._belief.moments()[1])
        if unknown.any():
            routes = policy.routes()
            scores = np.where(unknown & policy.wanted, self._jitter / (1 + routes.hops), 0)
            if scores.any():
                return int(scores.argmax()), routes
            limits[unknown] = limits[~unknown].min(initial=0)

        def by_the_best_way() -> Routes:
            toll = (limits.max() - limits) / (np.ptp(limits) or 1.0)
            return policy.routes((toll + self._jitter - 1) / 2)

        # Most decisions are to stay at the best arm, whose distances are known.
        found = None if here == self._best and not policy.blocked.any() else by_the_best_way()
        hops = found.hops if found else self._from_best
        goals = policy.open_goals(hops).nonzero()[0]
        best = int(goals[means[goals].argmax()])
        cost_of_a_hop = max(means[best] - means[goals].mean(), outlook.deviations[best]) or 1.0
        goals = goals[(limits[goals] >= limits[best]) & (goals != best)]
        outward = self._distances_from(best, policy.arms)[goals] - self._from_best[here]
        detours = hops[goals] + outward
        scores = self._jitter[goals] * (limits[goals] - means[best]) / (
            _SETTING_OUT + hops[goals] - _OUTWARD * outward) ** _DISTANCE_POWER
        if not self._is_overdue(elapsed):
            # This is what each would gain over the time ahead, in hops of travel.
            worth = outlook.gains()[goals] / cost_of_a_hop * min(self._future(elapsed),
                                                                 policy.hops_left / 2)
            worth -= np.where(outlook.read[goals], _WORTH_IF_READ, _WORTH_IF_UNREAD)
            scores *= (worth > 0) & (detours <= _farthest_that_pays(detours, worth.clip(0)))
        goal = int(goals[scores.argmax()]) if scores.any() else best
        return goal, found or (None if goal == here else by_the_best_way())

    def _distances_from(self, best: int, arms: Arms) -> np.ndarray:
        if best != self._best:
            self._best = best
            self._from_best = Routes(arms, best).hops
        return self._from_best

    def _is_overdue(self, elapsed: int) -> bool:
        """Each time the run has doubled, there is time for a tour on which no contender waits."""
        tours = elapsed / self._pace / len(self._jitter)
        return (not self._horizon and tours >= PATIENCE
                and tours - PATIENCE * 2 ** int(math.log2(tours / PATIENCE)) < 2)

    def _future(self, elapsed: int) -> float:
        """The steps over which a find would pay. A large floor or a long past promises more."""
        left = (self._horizon - elapsed) / self._pace
        past = elapsed / self._pace
        return min(self._lifetime / self._pace,
                   left / 2 if left > 0 else _FIRST_FUTURE * len(self._jitter) + past / 3)


def _farthest_that_pays(detours: np.ndarray, worth: np.ndarray) -> float:
    """The longest detour whose way out is repaid by all the arms up to that far together."""
    order = np.argsort(detours, kind='stable')
    return float(detours[order][worth[order].cumsum() >= detours[order] / 2].max(initial=0))
