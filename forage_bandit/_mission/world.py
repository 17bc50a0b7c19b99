"""A map cut into patches, with a policy on them: the slow part, which may run on any thread."""

from dataclasses import dataclass

import numpy as np

from .._bandits.arms import Arms
from .._bandits.best import assess
from .._checks import Point
from .._maps.grid import Grid, MapError, cell_at
from .._maps.patches import PatchCells
from .._maps.sketch import sketch
from .events import BestSpot
from .settings import MissionSettings, PatchSettings


def cut(grid: Grid, settings: PatchSettings, start: Point | None,
        keepout: Grid | None = None) -> PatchCells:
    return PatchCells(grid, settings.patch_size, settings.robot_radius, start, keepout=keepout,
                      free_threshold=settings.free_threshold, costmap=settings.costmap)


class World:
    def __init__(self, settings: MissionSettings, grid: Grid, keepout: Grid | None,
                 start: Point) -> None:
        self._settings, self.grid, self.keepout = settings, grid, keepout
        self.cells = cut(grid, settings, start, keepout)
        self.sketch = sketch(grid, self.cells.free)
        self.count = len(self.cells.waypoints)
        self.searched = _inside(self.cells.waypoints, settings.search_polygon)
        self.walker = settings.walker(Arms(self.cells.to_graph()), self.nearest(start) or 0)
        self.walker.wanted = self.searched
        self._located: tuple[object, int | None] = None, None

    def forget(self) -> None:
        self.walker = self._settings.walker(self.walker.arms, self.walker.position)
        self.walker.wanted = self.searched

    def learn(self, patch: int, reading: float, count: int) -> None:
        self.walker.learn(patch, self._settings.sign * reading, 1, count)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each patch's estimated reading and its standard deviation; nan where nothing is known."""
        means, deviations = self.walker.belief.moments()
        known = np.isfinite(deviations)
        return (np.where(known, self._settings.sign * means, np.nan),
                np.where(known, deviations, np.nan))

    def best_spot(self) -> BestSpot | None:
        best = assess(self.walker.belief, self._settings.tolerance or None, among=self.searched)
        if best is None:
            return None
        sign = self._settings.sign
        low, high = sorted((sign * best.low, sign * best.high))
        return BestSpot(*self.waypoint(best.arm), sign * best.mean, low, high, best.probability,
                        best.tolerance)

    def waypoint(self, patch: int) -> Point:
        x, y = self.cells.waypoints[patch].tolist()
        return x, y

    def locate(self, point: Point) -> int | None:
        cell = cell_at(self.grid, *point)
        if cell != self._located[0]:  # a fast sensor asks for one cell many times
            self._located = cell, self.cells.locate(point)
        return self._located[1]

    def nearest(self, point: Point) -> int | None:
        """The patch from which a robot at this point would set out."""
        return self.cells.nearest(point, self.cells.start_reach)

    def closest(self, point: Point) -> int:
        """As `nearest`, but through walls if need be."""
        patch = self.nearest(point)
        if patch is None:
            return int(np.linalg.norm(self.cells.waypoints - point, axis=1).argmin())
        return patch


@dataclass(frozen=True, eq=False)
class Build:
    """An order for a World. Calling it touches nothing else."""

    settings: MissionSettings
    grid: Grid
    keepout: Grid | None
    start: Point

    def __call__(self) -> World | MapError:
        try:
            return World(self.settings, self.grid, self.keepout, self.start)
        except MapError as error:
            return error


def _inside(points: np.ndarray, polygon: tuple[float, ...]) -> np.ndarray:
    """By the even-odd rule; everything is inside no polygon."""
    inside = np.full(len(points), not polygon)
    corners, (x, y) = np.reshape(polygon, (-1, 2)), points.T
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside
