"""Cuts the cells where the robot fits into pieces, one for each connected part of a tile."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from .grid import Grid, to_cells


@dataclass(frozen=True)
class Axis:
    """The tiling along the rows or the columns of a grid."""

    borders: np.ndarray  # The first cell of every tile but the first.
    off_centre: np.ndarray  # How far each cell lies from the middle of its tile, in tiles.
    middles: np.ndarray  # The middle cell of every tile that has it on the grid.


def tile_axes(grid: Grid, patch_size: float) -> tuple[Axis, Axis]:
    """Tiles run along the grid's axes and have a corner at (0, 0) of the map frame."""
    axes = []
    for cells, anchor in zip(grid.data.shape, to_cells(grid, 0.0, 0.0), strict=True):
        per_cell = grid.resolution / patch_size
        # The nudge keeps rounding error from deciding where a centre lies on a border.
        position = (np.arange(cells) + 0.501 - anchor) * per_cell
        off_centre = position % 1 - 0.5
        middles = np.flatnonzero((-per_cell / 2 < off_centre) & (off_centre <= per_cell / 2))
        axes.append(Axis(np.flatnonzero(np.diff(np.floor(position))) + 1, off_centre, middles))
    return axes[0], axes[1]


def label_pieces(safe: np.ndarray, rows: Axis, columns: Axis) -> tuple[np.ndarray, int]:
    """Number the pieces from 1, by labelling a copy with a gap between the tiles."""
    spread = np.insert(np.insert(safe, rows.borders, False, 0), columns.borders, False, 1)
    labels, count = ndimage.label(spread)
    for axis, tiling in enumerate((rows, columns)):
        gaps = tiling.borders + np.arange(len(tiling.borders))
        labels = labels.take(np.delete(np.arange(labels.shape[axis]), gaps), axis)
    return labels, count


def touching_pieces(labels: np.ndarray, count: int, rows: Axis, columns: Axis) -> np.ndarray:
    """Each pair of labels that meets across a tile border, once."""
    a = np.r_[labels[rows.borders - 1].ravel(), labels[:, columns.borders - 1].T.ravel()]
    b = np.r_[labels[rows.borders].ravel(), labels[:, columns.borders].T.ravel()]
    codes = (a.astype(np.int64) * (count + 1) + b)[(a > 0) & (b > 0)]
    codes = np.unique(codes[np.diff(codes, prepend=-1) != 0])
    return np.column_stack(np.divmod(codes, count + 1))


def waypoint_cells(labels: np.ndarray, count: int, tightness: np.ndarray, rows: Axis,
                   columns: Axis) -> tuple[np.ndarray, np.ndarray]:
    """For each label, the cell nearest the tile's middle among its least tight cells."""
    width = labels.shape[1]
    chosen = np.full(count + 1, -1)
    middles = (rows.middles[:, None] * width + columns.middles).ravel()
    middles = middles[tightness.ravel()[middles] == 0]
    chosen[labels.ravel()[middles]] = middles
    pending = chosen < 0
    pending[0] = False

    row_cost, column_cost = ((axis.off_centre ** 2 * 16000).astype(np.uint16)
                             for axis in (rows, columns))
    borders = [0, *rows.borders, len(labels)]
    for top, bottom in pairwise(borders):  # By rows of tiles, to save memory.
        r, c = np.nonzero(pending[labels[top:bottom]])
        r += top
        cost = tightness[r, c].astype(np.uint16) * 10000 + row_cost[r] + column_cost[c]
        order = np.argsort(cost, kind='stable')[::-1]
        r = r[order]
        c = c[order]
        chosen[labels[r, c]] = r * width + c  # Of repeated labels the last, the cheapest, stays.
    return np.divmod(chosen, width)
