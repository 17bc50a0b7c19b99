"""Where Graphical Block UCL goes next."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arms import Routes
from .chooser import fair_argmax
from .walker import Walker

HOP0 = 3.0
POWER = 1.0
GPOW = 1.0
CUT = 0.0
BLUR = 0
STAYF = 1.0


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

    def __call__(self, walker: Walker, width: float, elapsed: int) -> tuple[int, Routes | None]:
        means, deviations = walker.belief.moments()
        limits = means + width * deviations
        unknown = np.isinf(limits)
        if unknown.any():
            routes = walker.routes()
            scores = np.where(unknown, self._jitter / (1 + routes.hops), 0)
            return int(np.where(walker.open_goals(routes), scores, -1).argmax()), routes
        toll = (limits.max() - limits) / (np.ptp(limits) or 1.0)
        routes = walker.routes((toll + self._jitter - 1) / 2)
        goals = walker.open_goals(routes).nonzero()[0]
        best = means[goals].max()
        gains = np.maximum(limits[goals] - best, 0)
        hops = routes.hops[goals]
        scores = gains ** GPOW * self._jitter[goals] / (hops + HOP0) ** POWER
        return int(goals[scores.argmax()]), routes
