"""Where the robot fits with so little to spare that a real controller may well give up."""

import numpy as np
from scipy import ndimage

from .clearance import erode
from .grid import to_cells
from .patches import LEEWAY, POCKET, PatchCells

_STOPS_SHORT = 0.2  # Metres from a goal, within which Nav2 calls it reached with a margin.


class Gaps:
    """The floor with leeway falls into *rooms*, which narrow gaps keep apart.

    `rooms` has the number of each patch's room, and 0 for a patch in a gap or in a nook behind one.
    `tightness` is 0 for a patch whose waypoint has leeway on the main floor, 1 for one that is
    close to a wall there, and 2 for one that lies in or behind a gap.
    """

    def __init__(self, cells: PatchCells) -> None:
        grid = cells.grid
        labels, _ = ndimage.label(erode(cells.room, (cells.radius + LEEWAY) / grid.resolution))
        rows, columns = np.floor(to_cells(grid, *cells.waypoints.T)).astype(int)
        self.rooms = labels[rows, columns]
        cramped = self.rooms == 0
        reach, tight = round(_STOPS_SHORT / grid.resolution), np.flatnonzero(cramped)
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
        """Whether the way from each patch to a neighbour leads through a gap."""
        return self.rooms[starts] != self.rooms[ends]
