"""Where the robot fits with so little to spare that a real controller may well give up."""

import numpy as np
from scipy import ndimage

from .clearance import erode
from .grid import to_cells
from .patches import LEEWAY, POCKET, PatchCells
from .sight import Sight
from .tiling import label_pieces, tile_axes, touching_pieces

_STOPS_SHORT = 0.2  # Metres from a goal, within which Nav2 calls it reached with a margin.


class Gaps:
    """The floor with leeway falls into *rooms*, which narrow gaps keep apart.

    `rooms` has the number of each patch's room, and 0 for a patch in a gap or in a nook behind one.
    `tightness` is 0 for a patch whose waypoint has leeway on the main floor, 1 for one that is
    close to a wall there, and 2 for one that lies in or behind a gap.
    """

    def __init__(self, cells: PatchCells) -> None:
        grid = cells.grid
        roomy = erode(cells.room, (cells.radius + LEEWAY) / grid.resolution)
        rows, columns = np.floor(to_cells(grid, *cells.waypoints.T)).astype(int)
        axes = tile_axes(grid, cells.patch_size)
        labels, count = label_pieces(roomy, *axes)
        # Each waypoint's part of its tile that has leeway, and the pairs of those parts that touch.
        self._pieces = labels[rows, columns].astype(np.int64)
        self._base = count + 1
        pairs = touching_pieces(labels, count, *axes)
        self._touching = np.r_[pairs @ (self._base, 1), pairs @ (1, self._base)]
        self._sight = Sight(grid, ~roomy)
        self._waypoints = cells.waypoints
        labels, _ = ndimage.label(roomy)
        self.rooms = labels[rows, columns]
        cramped = self.rooms == 0
        reach = round(_STOPS_SHORT / grid.resolution)
        tight = np.flatnonzero(cramped)
        for down in range(-reach, reach + 1):
            half = int((reach ** 2 - down ** 2) ** 0.5)
            beside = labels[(rows[tight, None] + down).clip(0, len(labels) - 1),
                            (columns[tight, None] + np.arange(-half, half + 1)
                             ).clip(0, labels.shape[1] - 1)]
            self.rooms[tight] = np.maximum(self.rooms[tight], beside.max(axis=1))
        sizes = np.bincount(self.rooms, cells.piece_areas[cells.node_of_label >= 0])
        sizes[0] = 0
        self.tightness = np.where(sizes[self.rooms] >= min(POCKET, sizes.max()), cramped, 2)

    def between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether the way from each patch to a neighbour leads through a gap.

        A gap between two pieces of furniture has the same room on both its sides.
        """
        gaps = self.rooms[starts] != self.rooms[ends]
        first = self._pieces[starts]
        last = self._pieces[ends]
        apart = np.flatnonzero((first > 0) & (last > 0)
                               & ~np.isin(first * self._base + last, self._touching))
        gaps[apart] |= ~self._sight.joins(self._waypoints[starts[apart]],
                                          self._waypoints[ends[apart]])
        return gaps
