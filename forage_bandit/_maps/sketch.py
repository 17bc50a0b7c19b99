"""A coarse picture of a map, to tell a changed building from another one."""

import math

import numpy as np
from scipy import ndimage

from .grid import FREE, OCCUPIED, UNKNOWN, Grid, resample

_BLOCK = 0.25  # metres
_MOST_BLOCKS = 250_000
_MOST_CONFLICT = 0.3


def sketch(grid: Grid, free: np.ndarray) -> Grid:
    """Blocks of cells: occupied if any is an obstacle, else free if any is free."""
    side = max(round(_BLOCK / grid.resolution), math.ceil(math.sqrt(free.size / _MOST_BLOCKS)))

    def any_in_block(cells: np.ndarray) -> np.ndarray:
        for axis in (0, 1):
            cells = np.logical_or.reduceat(cells, np.arange(0, cells.shape[axis], side), axis)
        return cells

    data = np.select([any_in_block(~free & (grid.data >= 0)), any_in_block(free)],
                     [OCCUPIED, FREE], UNKNOWN)
    return Grid(data, grid.resolution * side, grid.origin)


def same_building(a: Grid, b: Grid) -> bool:
    """Whether two sketches share free space, and few walls of one stand in the other's open."""
    for mine, theirs in ((a.data, resample(b, a)), (b.data, resample(a, b))):
        if not ((mine == FREE) & (theirs == FREE)).any():
            return False
        open_space = ndimage.binary_erosion(theirs == FREE, np.ones((3, 3)))
        near_wall = ndimage.binary_dilation(theirs == OCCUPIED, np.ones((3, 3)))
        conflicts, matches = (np.count_nonzero(where & (mine == OCCUPIED))
                              for where in (open_space, near_wall))
        if conflicts > _MOST_CONFLICT * (conflicts + matches):
            return False
    return True
