"""A round robot that drives to goals round whatever is in the way, and slows to turn."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from .._checks import Point
from .._maps.clearance import erode, nearest_cell
from .._maps.grid import Grid, cell_at, to_cells, to_world
from .._mission.events import Pose
from .._mission.inputs.robot_state import SHARP

_DETOURS = (1.0, 4.0, 16.0)  # metres round start and goal within which a way is sought
_ESCAPE = 3.0  # metres
_POCKET = 4.0  # square metres
_MOMENT = 0.05  # Seconds for which the speed is taken to be steady.


class SimRobot:
    """A `turn_rate` or an `acceleration` of 0 sets no limit."""

    def __init__(self, grid: Grid, radius: float, speed: float, pose: Pose, turn_rate: float = 0.0,
                 acceleration: float = 0.0) -> None:
        self.pose = pose
        self._radius = radius
        self._top_speed = speed
        self.turn_rate = turn_rate
        self.acceleration = acceleration
        self._speed = 0.0
        self._corners: list[Point] = []
        self.set_map(grid)

    def set_map(self, grid: Grid) -> None:
        self._grid = grid
        self._free = (grid.data >= 0) & (grid.data < 50)
        self._safe = erode(self._free, self._radius / grid.resolution)
        self._regions, _ = ndimage.label(self._safe)
        self._tight = np.bincount(self._regions.ravel()) * grid.resolution ** 2 < _POCKET
        self._tight[0] = True

    @property
    def moving(self) -> bool:
        return bool(self._corners)

    def stop(self) -> None:
        self._corners = []
        self._speed = 0.0

    def go_to(self, goal: Point) -> bool:
        """Set out for a goal; stand still and return False if there is no way."""
        start = self.pose.point
        self._corners = [goal] if self._in_sight(start, goal) else self._way_round(start, goal)
        return self.moving

    def advance(self, seconds: float) -> None:
        if not (self.turn_rate or self.acceleration):
            self._drive(self._top_speed * seconds)
            return
        moments = math.ceil(seconds / _MOMENT)
        for _ in range(moments):
            self._steer(seconds / moments)

    def _steer(self, seconds: float) -> None:
        """As pure pursuit does, it slows for a bend, and stops to turn for a sharp one.

        It keeps to its path meanwhile, which a real robot leaves a little.
        """
        if not self._corners:
            self._speed = 0.0
            return
        x, y, yaw = self.pose
        to_x, to_y = self._corners[0]
        error = math.remainder(math.atan2(to_y - y, to_x - x) - yaw, math.tau)
        most_turn = (self.turn_rate or math.inf) * seconds
        turn = min(max(error, -most_turn), most_turn)
        wanted = self._top_speed * max(0.0, 1 - abs(error - turn) / SHARP)
        if self.acceleration:
            left = sum(map(math.dist, [(x, y), *self._corners], self._corners))
            wanted = min(wanted, self._speed + self.acceleration * seconds,
                         math.sqrt(2 * self.acceleration * left))
        self._speed = wanted
        self._drive(wanted * seconds)
        self.pose = self.pose._replace(yaw=math.remainder(yaw + turn, math.tau))

    def _drive(self, reach: float) -> None:
        while self._corners and reach > 0:
            x, y, yaw = self.pose
            to_x, to_y = self._corners[0]
            gap = math.hypot(to_x - x, to_y - y)
            yaw = math.atan2(to_y - y, to_x - x) if gap else yaw
            if gap <= reach:
                self.pose = Pose(*self._corners.pop(0), yaw)
            else:
                self.pose = Pose(x + reach * math.cos(yaw), y + reach * math.sin(yaw), yaw)
            reach -= gap

    def _in_sight(self, a: Point, b: Point) -> bool:
        if cell_at(self._grid, *a) is None or cell_at(self._grid, *b) is None:
            return False
        share = np.linspace(0, 1, 2 + int(4 * math.dist(a, b) / self._grid.resolution))
        rows, columns = to_cells(self._grid, a[0] + share * (b[0] - a[0]),
                                 a[1] + share * (b[1] - a[1]))
        return bool(self._safe[rows.astype(int), columns.astype(int)].all())

    def _way_round(self, start: Point, goal: Point) -> list[Point]:
        grid = self._grid
        first = cell_at(grid, *start)
        last = cell_at(grid, *goal)
        if first is None or last is None or not self._safe[last]:
            return []
        # It got into a tight spot or a pocket, so it can squeeze out again.
        regions = self._regions
        steps = round(_ESCAPE / grid.resolution) if self._tight[regions[first]] else 0
        first = nearest_cell(first, lambda cell: regions[cell] == regions[last], self._free, steps)
        if first is None:
            return []
        for detour in _DETOURS:
            margin = round(detour / grid.resolution)
            low = np.maximum(np.minimum(first, last) - margin, 0)
            high = np.maximum(first, last) + margin + 1
            cells = _shortest(self._safe[low[0]:high[0], low[1]:high[1]], first - low, last - low)
            if cells is not None:
                xs, ys = to_world(grid, *(cells + low).T)
                return self._straightened([start, *zip(xs.tolist(), ys.tolist(), strict=True),
                                           goal])
        return []

    def _straightened(self, points: list[Point]) -> list[Point]:
        corners = []
        at = 0
        while at < len(points) - 1:
            leap = len(points) - 1 - at
            while leap > 1 and not self._in_sight(points[at], points[at + leap]):
                leap = leap * 2 // 3
            at += leap
            corners.append(points[at])
        return corners


def _shortest(safe: np.ndarray, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
    """The (row, column) along a shortest path, with diagonal steps that cut no corner."""
    ids = np.arange(safe.size).reshape(safe.shape)
    across = safe[:, :-1] & safe[:, 1:]
    up = safe[:-1] & safe[1:]
    square = across[:-1] & across[1:]
    steps = [(ids[:, :-1][across], ids[:, 1:][across], 1.0), (ids[:-1][up], ids[1:][up], 1.0),
             (ids[:-1, :-1][square], ids[1:, 1:][square], math.sqrt(2)),
             (ids[:-1, 1:][square], ids[1:, :-1][square], math.sqrt(2))]
    a, b, cost = (np.concatenate(part) for part in zip(
        *((a, b, np.full(len(a), cost)) for a, b, cost in steps), strict=True))
    distances, toward = csgraph.dijkstra(sparse.csr_matrix((cost, (a, b)), (safe.size,) * 2),
                                         directed=False, indices=ids[tuple(goal)],
                                         return_predecessors=True)
    path = [ids[tuple(start)]]
    if np.isinf(distances[path[0]]):
        return None
    while toward[path[-1]] >= 0:
        path.append(toward[path[-1]])
    return np.column_stack(np.divmod(path, safe.shape[1]))
