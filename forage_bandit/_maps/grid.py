"""The occupancy grid, and conversions between its cells and the map frame."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import InputError, number, positive

MAX_CELLS = 64_000_000
MAX_METRES = 1e9  # No place may lie farther from the map frame's origin.
UNKNOWN = -1
FREE = 0
INSCRIBED = 99
OCCUPIED = 100


class MapError(InputError):
    """A map that cannot be read or has no room for the robot."""


def check_size(rows: int, columns: int) -> None:
    if not 0 < rows * columns <= MAX_CELLS:
        raise MapError(f'the map has {columns} x {rows} cells; it must have 1 to {MAX_CELLS:,}')


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells as in nav_msgs/OccupancyGrid: `data[row, column]` is -1 (unknown) or 0 to 100.

    `origin` is (x, y, yaw) of the outer corner of cell (0, 0); `resolution` is metres a cell.
    """

    data: np.ndarray
    resolution: float
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if np.ndim(self.data) != 2:
            raise MapError(f'a grid has two axes, not the shape {np.shape(self.data)}')
        check_size(*np.shape(self.data))
        if len(self.origin) != 3:
            raise MapError(f'origin must be (x, y, yaw), not {self.origin!r}')
        object.__setattr__(self, 'data', np.asarray(self.data, np.int8))
        object.__setattr__(self, 'resolution',
                           number('resolution', positive('resolution', self.resolution), 1e-6, 1e6))
        object.__setattr__(self, 'origin', tuple(number('origin', value, -MAX_METRES, MAX_METRES)
                                                 for value in self.origin))


def to_world(grid: Grid, row: Any, column: Any) -> tuple[Any, Any]:
    """The (x, y) of a cell's centre; takes arrays too."""
    x, y, yaw = grid.origin
    along = (column + 0.5) * grid.resolution
    up = (row + 0.5) * grid.resolution
    cos = math.cos(yaw)
    sin = math.sin(yaw)
    return x + cos * along - sin * up, y + sin * along + cos * up


def to_cells(grid: Grid, x: Any, y: Any) -> tuple[Any, Any]:
    """The fractional (row, column) of a point, whose floor is its cell; takes arrays too."""
    dx = (x - grid.origin[0]) / grid.resolution
    dy = (y - grid.origin[1]) / grid.resolution
    cos = math.cos(grid.origin[2])
    sin = math.sin(grid.origin[2])
    return cos * dy - sin * dx, cos * dx + sin * dy


def cell_at(grid: Grid, x: float, y: float) -> tuple[int, int] | None:
    row, column = to_cells(grid, x, y)
    rows, columns = grid.data.shape
    return (int(row), int(column)) if 0 <= row < rows and 0 <= column < columns else None


def same_grid(a: Grid | None, b: Grid | None) -> bool:
    if a is None or b is None:
        return a is b
    return same_frame(a, b) and np.array_equal(a.data, b.data)


def same_frame(a: Grid, b: Grid) -> bool:
    return (a.resolution, a.origin, a.data.shape) == (b.resolution, b.origin, b.data.shape)


def resample(source: Grid, onto: Grid) -> np.ndarray:
    """The source's values at the centres of another grid's cells; unknown outside it."""
    if same_frame(source, onto):
        return source.data.copy()
    result = np.full(onto.data.shape, UNKNOWN, np.int8)
    columns = np.arange(onto.data.shape[1])
    for row, line in enumerate(result):
        r, c = to_cells(source, *to_world(onto, row, columns))
        inside = (r >= 0) & (r < source.data.shape[0]) & (c >= 0) & (c < source.data.shape[1])
        line[inside] = source.data[r[inside].astype(int), c[inside].astype(int)]
    return result
