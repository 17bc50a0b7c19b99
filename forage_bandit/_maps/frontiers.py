"""Where the known floor ends and the building may go on."""

import math

import numpy as np
from scipy import ndimage

from .clearance import erode
from .grid import Grid, resample
from .patches import KEEPOUT, PatchCells

_LEAST_BEYOND = 1.0  # Square metres. Less room behind an edge of the map is speckle.
_DEPTH = 6.0  # Metres that the floor is taken to go on behind an edge: about a room.


def floor_beyond(cells: PatchCells, keepout: Grid | None) -> tuple[np.ndarray, np.ndarray]:
    """For each patch, the square metres that may lie behind it, and whether no wall bounds them.

    Unknown cells count only where the robot would fit and could get to, were they all free. So
    speckle, a narrow gap and the unknown behind a wall do not. Past the grid's rim all is unknown.
    """
    grid = cells.grid
    count = len(cells.waypoints)
    radius = cells.radius
    passable = grid.data < cells.threshold
    if keepout is not None:
        passable &= resample(keepout, grid) < KEEPOUT
    rim = math.ceil(radius / grid.resolution) + 2
    roomy = erode(np.pad(passable, 2 * rim, constant_values=True), radius / grid.resolution)
    labels = np.pad(cells.labels, 2 * rim)
    known = (cells.node_of_label >= 0)[labels]
    parts, _ = ndimage.label(roomy & ~known)
    patches = []
    behind = []
    for here, there in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]),
                        (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[:, :-1], np.s_[:, 1:])):
        touching = known[here] & (parts[there] > 0)
        patches.append(cells.node_of_label[labels[here][touching]])
        behind.append(parts[there][touching])
    patch = np.concatenate(patches)
    part = np.concatenate(behind)
    if not len(patch):
        return np.zeros(count), np.zeros(count, bool)
    areas = np.bincount(parts[parts > 0]) * grid.resolution ** 2
    areas[parts[rim + 1, rim + 1]] = np.inf  # What lies round the grid has no end.
    widths = np.bincount(part)[part] * grid.resolution
    depths = np.where(areas[part] >= _LEAST_BEYOND,
                      np.minimum(areas[part] / widths, _DEPTH), 0)
    return (np.bincount(patch, depths * grid.resolution, count),
            np.bincount(patch, depths >= _DEPTH, count) > 0)
