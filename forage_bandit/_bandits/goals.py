"""Where Graphical Block UCL goes next."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arms import Routes
from .chooser import fair_argmax
from .walker import Walker

HOP0 = 11
POWER = 0.8
GPOW = 1
CUT = 6
BLUR = 0.2
PATHW = 0.0
AWAY = 0.65
TOLLW = 1.0
SAT = 10.0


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
        limits[~walker.open_goals(routes)] = -np.inf
        if self.nearest_ties:
            limits = np.where(limits == limits.max(), -routes.hops, -np.inf)
        return fair_argmax(limits, self.rng), routes


class GainPerStep:
    """The most optimistic gain over the best estimate, for each step of the way there."""

    def __init__(self, count: int, rng: np.random.Generator, horizon: int | None) -> None:
        # Settles ties by the seed, where rounding would settle them by the readings' units.
        self._jitter = 1 + 1e-4 * rng.random(count)
        self._horizon = horizon
        self._home = None
        self._walk = None

    def __call__(self, walker: Walker, width: float, elapsed: int) -> tuple[int, Routes | None]:
        means, deviations = walker.belief.moments()
        limits = walker.belief.limits(width)
        unknown = np.isinf(limits)
        if unknown.any():
            routes = walker.routes()
            scores = np.where(unknown, self._jitter / (1 + routes.hops), 0)
            return int(np.where(walker.open_goals(routes), scores, -1).argmax()), routes
        best = int(means.argmax())
        here = walker.position
        if self._home is None or self._home[0] != best:
            self._home = best, Routes(walker.arms, best, walker.blocked).hops
        back = self._home[1]
        height = max(means[best] - means.mean(), deviations[best])
        gains = np.minimum(np.maximum(limits - means[best], 0) / height, SAT)
        future = max(elapsed, len(means))
        toll = (limits.max() - limits) / (np.ptp(limits) or 1.0)
        routes = None if here == best else walker.routes((toll + self._jitter - 1) / 2)
        hops = back if routes is None else routes.hops
        detour = hops + back - back[here]
        gains = np.where(gains * future >= CUT * detour, gains, 0) ** GPOW
        value = gains
        if BLUR:
            if self._walk is None:
                from scipy import sparse
                a = (walker.arms.links > 0) + sparse.identity(len(means))
                a = sparse.diags(1 / np.asarray(a.sum(1)).ravel()) @ a
                self._walk = (a @ a @ a).tocsr()
            value = gains ** (1 - BLUR) * (self._walk @ (self._walk @ gains)) ** BLUR * (gains > 0)
        scores = value * self._jitter / (hops - AWAY * (back - back[here]) + HOP0) ** POWER
        goal = int(scores.argmax())
        if routes is None and goal != here:
            routes = walker.routes((toll + self._jitter - 1) / 2)
        return goal, routes
