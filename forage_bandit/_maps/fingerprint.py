"""A coarse picture of a map, to tell a changed building from another one."""

import math

import numpy as np
from scipy import ndimage

from .grid import FREE, OCCUPIED, UNKNOWN, Grid, resample
from .sight import any_in_blocks

# The share of the walls that may differ. Moved furniture stays below, and another building lies
# above.
MOST_CONFLICT = 0.3
_BLOCK = 0.25  # In metres.
_MOST_BLOCKS = 250_000


def fingerprint(grid: Grid, free: np.ndarray) -> Grid:
    """Blocks of cells: occupied if any is an obstacle, else free if any is free."""
    side = max(1, round(_BLOCK / grid.resolution),
               math.ceil(math.sqrt(free.size / _MOST_BLOCKS)))
    data = np.select([any_in_blocks(~free & (grid.data >= 0), side), any_in_blocks(free, side)],
                     [OCCUPIED, FREE], UNKNOWN)
    return Grid(data, grid.resolution * side, grid.origin)


def same_building(a: Grid, b: Grid) -> bool:
    """Whether two fingerprints share free space, and few walls of one stand in the other's open."""
    for mine, theirs in ((a.data, resample(b, a)), (b.data, resample(a, b))):
        if not ((mine == FREE) & (theirs == FREE)).any():
            return False
        open_space = ndimage.binary_erosion(theirs == FREE, np.ones((3, 3)), border_value=1)
        conflicts, matches = (np.count_nonzero(where & (mine == OCCUPIED))
                              for where in (open_space, near_wall(theirs)))
        if conflicts > MOST_CONFLICT * (conflicts + matches):
            return False
    return True


def mostly_covers(old: Grid, new: Grid) -> bool:
    """Whether the free space is still largely where it was, as after a closure that bends a map."""
    return bool(np.mean(resample(new, old)[old.data == FREE] == FREE) >= 0.5)


def near_wall(blocks: np.ndarray) -> np.ndarray:
    return ndimage.binary_dilation(blocks == OCCUPIED, np.ones((3, 3)))
