"""Which points of a floor a straight line joins."""

import numpy as np

from .grid import Grid, to_cells

_SAMPLES_AT_ONCE = 200_000  # It bounds the memory.


def any_in_blocks(cells: np.ndarray, side: int) -> np.ndarray:
    """Whether any cell of each square block is set."""
    cells = np.pad(cells, [(0, -size % side) for size in cells.shape])
    rows = np.logical_or.reduce([cells[offset::side] for offset in range(side)])
    return np.logical_or.reduce([rows[:, offset::side] for offset in range(side)])


class Sight:
    """`opaque` marks the grid's cells that stop a line. They are coarsened to `grain` metres."""

    def __init__(self, grid: Grid, opaque: np.ndarray, grain: float = 0.0) -> None:
        self._grid = grid
        self._side = max(1, int(grain / grid.resolution))
        self._opaque = any_in_blocks(opaque, self._side)

    def joins(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """For each pair of (x, y), whether nothing lies between them."""
        first, last = (np.array(to_cells(self._grid, *points.T), np.float32) / self._side
                       for points in (starts, ends))
        counts = np.maximum(np.ceil(np.hypot(*(last - first))), 2)  # Steps of a cell or less.
        steps = np.arange(1, counts.max(initial=2), dtype=np.float32)
        clear = np.ones(len(starts), bool)
        chunk = max(1, _SAMPLES_AT_ONCE // len(steps))
        for at in range(0, len(starts), chunk):
            a = first[:, at:at + chunk, None]
            b = last[:, at:at + chunk, None]
            count = counts[at:at + chunk, None]
            rows, columns = (a + (b - a) * (np.minimum(steps, count - 1) / count)).astype(np.int32)
            clear[at:at + chunk] = ~self._opaque.take(rows * self._opaque.shape[1] + columns,
                                                      mode='clip').any(axis=1)
        return clear
