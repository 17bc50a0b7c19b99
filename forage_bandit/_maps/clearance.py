"""Where a round robot fits on a grid."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

Cell = tuple[int, int]


def erode(free: np.ndarray, radius: float) -> np.ndarray:
    """The cells with no obstacle's centre within `radius` cells; all outside is an obstacle.

    The same as thresholding a distance transform, at a fraction of its time and memory: a disc is
    a stack of rows, and each row's width is reached by widening the one before.
    """
    radius += 1e-6  # A float32 resolution must not decide an exact fit.
    rows, columns = free.shape
    reach = int(min(radius, rows))
    if 2 * reach >= min(rows, columns):
        return np.zeros_like(free)
    run = np.pad(free, ((reach, reach), (1, 1)))
    clear = free.copy()
    half_width = 0
    for offset in range(reach, -1, -1):
        while half_width < int(math.sqrt(radius ** 2 - offset ** 2)):
            run[:, 1:-1] &= run[:, :-2] & run[:, 2:]
            half_width += 1
        clear &= run[reach + offset:reach + offset + rows, 1:-1]
        clear &= run[reach - offset:reach - offset + rows, 1:-1]
    return clear


def nearest_cell(start: Cell, wanted: Callable[[Cell], object], passable: np.ndarray,
                 limit: int) -> Cell | None:
    """The first wanted cell within `limit` steps over passable cells."""
    rows, columns = passable.shape
    queue = deque([(start, 0)])
    seen = {start}
    while queue:
        (row, column), steps = queue.popleft()
        if wanted((row, column)):
            return row, column
        if steps == limit:
            continue
        for cell in ((row, column + 1), (row, column - 1), (row + 1, column), (row - 1, column)):
            if cell not in seen and 0 <= cell[0] < rows and 0 <= cell[1] < columns:
                seen.add(cell)
                if passable[cell]:
                    queue.append((cell, steps + 1))
    return None
