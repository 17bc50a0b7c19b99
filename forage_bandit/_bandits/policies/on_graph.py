"""What the policies that walk a graph share: a position, a goal and the way there."""

import math
from abc import abstractmethod
from collections import deque

import numpy as np

from ..arms import Arms, Routes, Turning
from .base import Memory, Strategy, marks


class GraphStrategy(Strategy):
    """Walks a shortest path to a goal, then stays for some pulls; the arrival is the first."""

    chosen_by = 'policy'  # The reason for the present goal.

    def __init__(self, arms: Arms, start: int) -> None:
        self.arms = arms
        self.position = start
        self.blocked = np.zeros(arms.count, bool)  # These arms are neither entered nor chosen.
        # These are entered only to save a long way round.
        self.avoided = np.zeros(arms.count, bool)
        # Only these may be a goal. The others may be passed through.
        self.wanted = np.ones(arms.count, bool)
        self.hops_left = math.inf  # The hops that can be driven before the mission ends.
        # It settles ties, where rounding would settle them by the readings' units.
        self.jitter = np.ones(arms.count)
        self.turning: Turning | None = None
        self._goal: int | None = None
        self._stay = 0
        self._route: deque[int] | None = None  # None: to be found again

    @abstractmethod
    def _decide(self) -> None:
        """Call `head_for` with the next goal."""

    def head_for(self, goal: int, stay: int, routes: Routes | None = None) -> None:
        """Whoever has chosen the goal, an open arm stands in for it if no way leads there."""
        if self.blocked.any():
            routes = routes or self.routes()
            if np.isinf(routes.hops[goal]):
                goal = self.nearest_open(goal, routes)
        self._goal = goal
        self._stay = stay
        self._route = deque(routes.path(goal)) if routes else None

    def nearest_open(self, arm: int, routes: Routes) -> int:
        away = Routes(self.arms, arm).hops
        return int(np.where(self.open_goals(routes.hops), away, np.inf).argmin())

    def memory(self) -> Memory:
        return Memory({'stay': [max(self._stay, 0)]}, {}, marks(goal=self._goal))

    def recall(self, memory: Memory) -> None:
        self._goal = memory.marks.get('goal')
        self._route = None
        self._stay = int(memory.number('stay'))

    def reconsider(self) -> None:
        """Choose the goal again, though nothing was pulled."""
        self._goal = None

    def goal(self) -> int:
        self.route()
        assert self._goal is not None
        return self._goal

    def route(self) -> deque[int]:
        """The arms still to step on, ending with the goal; none when at the goal."""
        while not self.has_goal():
            self._decide()
        assert self._route is not None
        return self._route

    def has_goal(self) -> bool:
        """Whether it has a goal to which a way is still open."""
        if self._goal is not None and self._route is None:
            if self._goal == self.position:
                self._route = deque()
            elif np.isfinite((routes := self.routes()).hops[self._goal]):
                self._route = deque(routes.path(self._goal))
            else:
                self._goal = None
        return self._goal is not None

    def routes(self, toll: np.ndarray | None = None) -> Routes:
        return Routes(self.arms, self.position, self.blocked, toll, self.avoided, self.turning)

    def open_goals(self, hops: np.ndarray) -> np.ndarray:
        """Which arms can be a goal; the present one alone if no other can."""
        open_ = self.wanted & ~self.blocked & np.isfinite(hops)
        if not open_.any():
            open_[self.position] = True
        return open_

    def restrict(self, wanted: np.ndarray, avoided: np.ndarray, blocked: np.ndarray) -> None:
        self.wanted = wanted
        self.avoided = avoided
        self.blocked = blocked
        self._route = None
        if self._goal is not None and (blocked[self._goal] or not wanted[self._goal]):
            self._goal = None

    def move_to(self, arm: int) -> None:
        if arm == self.position:
            return
        self.position = arm
        if self._route and arm in self._route:
            while self._route.popleft() != arm:
                pass
        else:
            self._route = None

    def choose(self) -> int:
        route = self.route()
        return route[0] if route else self.position

    def _count_stay(self, arm: int, pulls: int) -> bool:
        """Move to an arm that was pulled; return whether the pulls were spent at the goal."""
        self.move_to(arm)
        if arm != self._goal:
            return False
        self._stay -= pulls
        if self._stay <= 0:
            self._goal = None
        return True
