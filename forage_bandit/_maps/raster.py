"""Paints one value a patch over the floor."""

import math

import numpy as np
from scipy import ndimage

from .grid import Grid, to_world
from .patches import PatchCells

_MOST_PIXELS = 500_000
_FRINGE = 0.35  # Metres along the walls that take the colour of the patch beside them.


class PatchRaster:
    """`patch[row, column]` over the patches' bounding box, or -1; `frame` places it.

    The `whole` picture spans all free floor, also where the robot cannot go.
    """

    def __init__(self, cells: PatchCells, whole: bool = False) -> None:
        grid = cells.grid
        stride = math.ceil(math.sqrt(grid.data.size / _MOST_PIXELS))
        patch = cells.raster(stride)
        free = cells.free[::stride, ::stride]
        pixel = grid.resolution * stride
        # Pixels wider than a wall could carry a colour through it, but only by one pixel.
        self.fringe = math.ceil(_FRINGE / pixel)
        for _ in range(self.fringe):
            beside = ndimage.grey_dilation(patch, footprint=ndimage.generate_binary_structure(2, 1))
            patch = np.where((patch < 0) & free, beside, patch)
        shown = patch >= 0
        if whole:
            shown |= free
        margin = math.ceil(1.0 / pixel)
        top, bottom, left, right = (
            edge for axis in (1, 0) for used in [np.flatnonzero(shown.any(axis))]
            for edge in (max(0, used.min(initial=patch.shape[1 - axis] - 1) - margin),
                         used.max(initial=0) + margin + 1))
        self.patch = patch[top:bottom, left:right]
        self._window = np.s_[top * stride:bottom * stride:stride,
                             left * stride:right * stride:stride]
        # An obstacle anywhere in a pixel shows, so that thin walls do not vanish.
        data = grid.data[top * stride:bottom * stride, left * stride:right * stride]
        for axis in (0, 1):
            data = np.maximum.reduceat(data, np.arange(0, data.shape[axis], stride), axis)
        corner = to_world(grid, top * stride - 0.5, left * stride - 0.5)
        self.frame = Grid(data, pixel, (*corner, grid.origin[2]))

    def sample(self, cells: np.ndarray) -> np.ndarray:
        """One value a pixel, from one a cell of the map."""
        return cells[self._window]

    def paint(self, values: np.ndarray, outside: float = np.nan) -> np.ndarray:
        return np.r_[values, outside][self.patch]

    def shades(self, values: np.ndarray) -> Grid:
        """From 1 to 98, the range that RViz's costmap scheme colours; 0, clear, where unknown."""
        known = np.isfinite(values)
        shades = np.zeros(len(values))
        if known.any():
            shades[known] = 1 + 97 * (values[known] - values[known].min()) / (
                np.ptp(values[known]) or 1.0)
        return Grid(self.paint(shades.round(), 0), self.frame.resolution, self.frame.origin)
