"""The places at which a hot region could have its middle, and the readings that bear on each."""

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..._maps.grid import to_cells, to_world
from ..patch_map import PatchMap


class Probes:
    """Four to a patch. A reading bears on those within `reach` metres that it can see.

    `gaps[patch, probe]` is the metres from each waypoint to those on which a reading there bears.
    """

    def __init__(self, patches: PatchMap, reach: float) -> None:
        self.patches, self.reach = patches, reach
        cells, grid = patches.cells, patches.grid
        step = cells.patch_size / 2 / grid.resolution
        rows, columns = np.meshgrid(*(
            np.arange((anchor + step / 2) % step, size, step)
            for anchor, size in zip(to_cells(grid, 0.0, 0.0), grid.data.shape, strict=True)))
        owners = cells.node_of_label[cells.labels[rows.astype(int), columns.astype(int)]]
        owners = _with_corners(owners, cells.free[rows.astype(int), columns.astype(int)])
        rows, columns, owners = (each[owners >= 0] for each in (rows, columns, owners))
        points = np.column_stack(to_world(grid, rows - 0.5, columns - 0.5))
        seen = patches.sight.joins(patches.waypoints[owners], points)
        bare = np.setdiff1d(np.arange(patches.count), owners[seen])
        self.points = np.r_[points[seen], patches.waypoints[bare]]
        self.patch = np.r_[owners[seen], bare]
        self.count, self._tree = len(self.patch), cKDTree(self.points)
        pairs = self.bearing(patches.waypoints)
        self.gaps = sparse.csr_matrix((pairs['v'] + 1e-6, (pairs['i'], pairs['j'])),
                                      (patches.count, self.count))

    def bearing(self, points: np.ndarray) -> np.ndarray:
        """Records of a point `i` and a probe `j`."""
        return self.patches.sight.pairs(points, self._tree, self.reach)

    def at(self, points: np.ndarray) -> np.ndarray:
        """Which probes lie at some of these points."""
        found = self._tree.query(points, distance_upper_bound=self.reach / 20)[1]
        return np.bincount(found, minlength=self.count + 1)[:-1] > 0

    def any_of(self, probes: np.ndarray) -> np.ndarray:
        """Which patches have one of these."""
        return np.bincount(self.patch[probes], minlength=self.patches.count) > 0


def _with_corners(owners: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The corner of a room gets a probe too, since it lies farthest from the others."""
    padded, result = np.pad(owners, 1, constant_values=-1), owners.copy()

    def shifted(down: int, right: int) -> np.ndarray:
        return padded[1 + down:len(padded) - 1 + down, 1 + right:padded.shape[1] - 1 + right]

    alone = free & (owners < 0) & (np.max([shifted(*by) for by in (
        (0, 1), (1, 0), (0, -1), (-1, 0))], axis=0) < 0)
    result[alone] = np.max([shifted(down, right) for down in (-1, 1) for right in (-1, 1)],
                           axis=0)[alone]
    return result
