"""The places at which a hot region could have its middle, and the readings that bear on each."""

import math

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..._bandits.beliefs.footprints import MOST_PAIRS
from ..._maps.grid import to_cells, to_world
from ..._maps.patches import PatchCells
from ..._maps.sight import Sight
from ..settings import USUAL_RADIUS

_FARTHEST = 5  # Patches. No reading clears floor that is farther off, whatever the radius.
_AT_ONCE = 2000  # Points whose lines of sight are held in memory together.


class Probes:
    """The places that are tested against the threshold, four to a patch.

    A reading bears on the probes within `reach` metres that are in its line of sight. A very large
    `radius` is not used in full, which only makes an all-clear stricter.

    `gaps[patch, probe]` is the metres from a waypoint to each probe on which a reading there bears.
    """

    def __init__(self, cells: PatchCells, sight: Sight, radius: float) -> None:
        self._cells = cells
        self._sight = sight
        grid = cells.grid
        waypoints = cells.waypoints
        hops = min(_FARTHEST, math.sqrt(MOST_PAIRS / 4 / math.pi / len(waypoints)))
        self.reach = min(radius, max(hops, USUAL_RADIUS) * cells.patch_size)
        step = cells.patch_size / 2 / grid.resolution
        rows, columns = np.meshgrid(*(
            np.arange((anchor + step / 2) % step, size, step)
            for anchor, size in zip(to_cells(grid, 0.0, 0.0), grid.data.shape, strict=True)))
        owners = cells.node_of_label[cells.labels[rows.astype(int), columns.astype(int)]]
        owners = _with_corners(owners, cells.free[rows.astype(int), columns.astype(int)])
        rows, columns, owners = (each[owners >= 0] for each in (rows, columns, owners))
        points = np.column_stack(to_world(grid, rows - 0.5, columns - 0.5))
        seen = sight.joins(waypoints[owners], points)
        bare = np.setdiff1d(np.arange(len(waypoints)), owners[seen])
        self.points = np.r_[points[seen], waypoints[bare]]
        self.patch = np.r_[owners[seen], bare]
        self.count = len(self.patch)
        self._tree = cKDTree(self.points)
        self.gaps = self._gaps(waypoints)
        self._forget()

    def _forget(self) -> None:
        """Empty the cache of which points bear on which probes.

        Its points are kept sorted, as x + iy, and end with a sentinel at infinity.
        """
        self._known = np.array([complex(np.inf)])
        self._rows = np.zeros(1, int)
        self._bearing = sparse.csr_matrix((1, self.count))

    def _gaps(self, points: np.ndarray) -> sparse.csr_matrix:
        """For [point, probe], the metres between them if a reading there bears on the probe.

        A reading needs no line of sight within its own patch, where a robot never stands exactly on
        the waypoint.
        """
        if len(points) > _AT_ONCE:
            return sparse.vstack([self._gaps(points[at:at + _AT_ONCE])
                                  for at in range(0, len(points), _AT_ONCE)], 'csr')
        near = cKDTree(points).sparse_distance_matrix(self._tree, self.reach, output_type='ndarray')
        near = near[(self._cells.locate_all(points)[near['i']] == self.patch[near['j']])
                    | self._sight.joins(points[near['i']], self.points[near['j']])]
        return sparse.csr_matrix((near['v'] + 1e-6, (near['i'], near['j'])),
                                 (len(points), self.count))

    def totals(self, points: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each probe, the sums of the rows of `columns` whose points bear on it.

        Lines of sight are dear and most points come again, so they are remembered.
        """
        wanted = points[:, 0] + 1j * points[:, 1]
        if len(self._known) > 3 * len(wanted) + 1000:
            self._forget()
        at = self._known.searchsorted(wanted)
        new = np.unique(wanted[self._known[at] != wanted])
        if len(new):
            bearing = self._gaps(np.column_stack([new.real, new.imag])).sign()
            slots = self._known.searchsorted(new)
            self._known = np.insert(self._known, slots, new)
            self._rows = np.insert(self._rows, slots, self._bearing.shape[0] + np.arange(len(new)))
            self._bearing = sparse.vstack([self._bearing, bearing], 'csr')
            at = self._known.searchsorted(wanted)
        spread = [np.bincount(self._rows[at], column, self._bearing.shape[0])
                  for column in columns.T]
        return self._bearing.T @ np.column_stack(spread)

    def at(self, points: np.ndarray) -> np.ndarray:
        """Which probes lie at some of these points."""
        found = self._tree.query(points, distance_upper_bound=self.reach / 20)[1]
        return np.bincount(found, minlength=self.count + 1)[:-1] > 0


def _with_corners(owners: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Give the corners of rooms a probe too, since they lie farthest from the others."""
    padded = np.pad(owners, 1, constant_values=-1)
    result = owners.copy()

    def shifted(down: int, right: int) -> np.ndarray:
        return padded[1 + down:len(padded) - 1 + down, 1 + right:padded.shape[1] - 1 + right]

    alone = free & (owners < 0) & (np.max([shifted(*by) for by in (
        (0, 1), (1, 0), (0, -1), (-1, 0))], axis=0) < 0)
    result[alone] = np.max([shifted(down, right) for down in (-1, 1) for right in (-1, 1)],
                           axis=0)[alone]
    return result
