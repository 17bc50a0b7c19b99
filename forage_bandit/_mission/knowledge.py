"""What was learnt, tied to places rather than to patches, so that it outlives a map."""

from dataclasses import dataclass, field

import numpy as np

from .._bandits.chooser import Memory
from .._checks import Point
from .._maps.grid import Grid
from .events import Pose, Progress
from .world import World

_SAME_PLACE = 0.1  # metres; rows this close are merged, so that their number stays bounded
_SHIFT = 0.25  # metres over which a row moves when an obstacle appears on its point


@dataclass(frozen=True)
class Knowledge:
    """A policy's memory, with a point for each row of its columns."""

    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    memory: Memory = field(default_factory=Memory)

    def with_world(self, world: World) -> 'Knowledge':
        """These rows, and those of all that the world's policy has learnt."""
        memory = world.walker.memory()
        rows = np.any([column != 0 for column in memory.columns.values()], axis=0)
        none = np.zeros(len(self.points))
        columns = {name: np.r_[self.memory.columns.get(name, none), column[rows]]
                   for name, column in memory.columns.items()}
        return Knowledge(np.r_[self.points, world.cells.waypoints[rows]],
                         Memory(memory.numbers, columns))

    def teach(self, world: World) -> 'Knowledge':
        """Give the world's policy the rows that lie on its patches; return the others."""
        if not self.memory.columns:
            return self
        steps = round(_SHIFT / world.grid.resolution)
        found = [world.cells.nearest(point, steps) for point in self.points.tolist()]
        patches = np.array([-1 if patch is None else patch for patch in found], int)
        placed = patches >= 0
        world.walker.recall(Memory(self.memory.numbers,
                                   self._summed(placed, patches[placed], world.count)))
        _, first, place = np.unique(np.round(self.points[~placed] / _SAME_PLACE), axis=0,
                                    return_index=True, return_inverse=True)
        return Knowledge(self.points[~placed][first],
                         Memory(self.memory.numbers,
                                self._summed(~placed, place.ravel(), len(first))))

    def _summed(self, rows: np.ndarray, groups: np.ndarray, count: int) -> dict[str, np.ndarray]:
        return {name: np.bincount(groups, column[rows], count).astype(float)
                for name, column in self.memory.columns.items()}


@dataclass(frozen=True)
class Snapshot:
    """All that a restarted mission needs."""

    knowledge: Knowledge
    sketch: Grid
    progress: Progress
    position: Point
    home: Pose | None
    paused: bool
