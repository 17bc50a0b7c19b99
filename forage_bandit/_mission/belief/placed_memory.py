"""A policy's own state, tied to places rather than to patches, so that it outlives a map."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._bandits.bandit import Bandit
from ..._bandits.policies.base import Memory
from ..._checks import Point
from ..arrays import grouped
from ..evidence.readings import SIDE
from ..floor.patch_map import PatchMap


@dataclass(frozen=True)
class PlacedMemory:
    """A Memory with a point for each row of its columns and for each mark."""

    numbers: dict[str, list[float]] = field(default_factory=dict)
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    marks: dict[str, Point] = field(default_factory=dict)
    random: dict[str, Any] | None = None  # The state of the policy's random generator.

    def with_state_of(self, bandit: Bandit, patches: PatchMap) -> 'PlacedMemory':
        """A policy's present state, with these rows that lie off its patches."""
        memory = bandit.strategy.memory()
        rows = np.zeros(patches.count, bool)
        for column in memory.columns.values():
            rows |= column != 0
        none = np.zeros(len(self.points))
        return PlacedMemory(
            memory.numbers, np.r_[self.points, patches.waypoints[rows]],
            {name: np.r_[self.columns.get(name, none), column[rows]]
             for name, column in memory.columns.items()},
            {name: patches.waypoint(patch) for name, patch in memory.marks.items()},
            dict(bandit.rng.bit_generator.state))

    def hand_to(self, bandit: Bandit, patches: PatchMap) -> 'PlacedMemory':
        """Give a policy all that lies on its patches; return the other rows."""
        found = patches.locate_all(self.points)
        marked = patches.locate_all(list(self.marks.values()))
        placed = found >= 0
        bandit.strategy.recall(Memory(
            self.numbers, self._summed(placed, found[placed], patches.count),
            {name: patch for name, patch in zip(self.marks, marked.tolist(), strict=True)
             if patch >= 0}))
        if self.random:
            bandit.rng.bit_generator.state = self.random
        # Rows in one square are merged, so that their number stays bounded.
        squares = grouped(*(self.points[~placed] // SIDE).T)
        _, first = np.unique(squares, return_index=True)
        return PlacedMemory({}, self.points[~placed][first],
                            self._summed(~placed, squares, len(first)))

    def _summed(self, rows: np.ndarray, groups: np.ndarray, count: int) -> dict[str, np.ndarray]:
        return {name: np.bincount(groups, column[rows], count).astype(float)
                for name, column in self.columns.items()}
