"""The air over the floor, as cells that meet at faces. No face crosses a wall."""

import math
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from ....._maps.grid import Grid, to_cells, to_world
from ....._maps.tiling import label_pieces, tile_axes

_FINEST = 0.4  # The side of a cell in metres, which is about the width of a plume.
_MOST_CELLS = 2500  # A larger floor gets larger cells, since the cost follows their number.


class Air:
    """`places` are the middles of the cells, and `areas` their square metres.

    Face i lies between the cells `behind[i]` and `ahead[i]`. It is `widths[i]` metres wide.
    """

    def __init__(self, grid: Grid, free: np.ndarray, on_the_floor: np.ndarray) -> None:
        self._grid = grid
        self._walls = ~free & (grid.data >= 0)
        parts = ndimage.label(free)[0]
        rows, columns = np.floor(to_cells(grid, *on_the_floor.T)).astype(int)
        free = parts == np.bincount(parts[rows, columns]).argmax()
        area = np.count_nonzero(free) * grid.resolution ** 2
        self.side = max(_FINEST, math.sqrt(area / _MOST_CELLS), grid.resolution)
        up, along = tile_axes(grid, self.side)
        labels, self.count = label_pieces(free, up, along)
        self._labels = labels = labels - 1
        rows, columns = np.nonzero(free)
        cells = labels[free]
        sizes = np.bincount(cells)
        self.areas = sizes * grid.resolution ** 2
        self.places = np.column_stack(to_world(grid, np.bincount(cells, rows) / sizes,
                                               np.bincount(cells, columns) / sizes))
        faces = [_faces(labels[:, along.borders - 1], labels[:, along.borders], self.count),
                 _faces(labels[up.borders - 1], labels[up.borders], self.count)]
        self.behind, self.ahead, lengths = np.concatenate(faces, axis=1)
        self.widths = lengths * grid.resolution
        self._upward = np.arange(len(lengths)) >= faces[0].shape[1]
        self._tree = cKDTree(self.places)

    def cells_at(self, points: np.ndarray) -> np.ndarray:
        """A point that lies in an obstacle gets the nearest cell."""
        rows, columns = (np.floor(each).clip(0, size - 1).astype(int) for each, size in zip(
            to_cells(self._grid, *points.T), self._labels.shape, strict=True))
        cells = self._labels[rows, columns]
        cells[cells < 0] = self._tree.query(points[cells < 0])[1]
        return cells

    def is_open(self, start: complex, bearings: np.ndarray) -> np.ndarray:
        """Whether each ray leaves the map without meeting a wall. Places are x + iy."""
        steps = np.arange(0, np.hypot(*self._walls.shape), 0.5) * self._grid.resolution
        rays = start + np.outer(bearings, steps)
        cells = np.floor(to_cells(self._grid, rays.real, rays.imag))
        return ~ndimage.map_coordinates(self._walls, cells, order=0).any(axis=1)

    def _incidence(self, cells: np.ndarray) -> sparse.csr_matrix:
        return sparse.csr_matrix((np.ones(len(cells)), (np.arange(len(cells)), cells)),
                                 (len(cells), self.count))

    @cached_property
    def outflow(self) -> sparse.csr_matrix:
        """For [cell, face], the share of a whole side through which air leaves the cell."""
        ends = self._incidence(self.behind) - self._incidence(self.ahead)
        return (ends.T @ sparse.diags(self.widths / self.side)).tocsr()

    @cached_property
    def averaging(self) -> list[sparse.csr_matrix]:
        """For each axis of the grid, the weights [cell, face] that give a cell's own velocity."""
        weights = [abs(self.outflow) @ sparse.diags(1.0 * (self._upward == up)) for up in (0, 1)]
        return [(sparse.diags(1 / (each @ np.ones(each.shape[1]) + 1e-9)) @ each).tocsr()
                for each in weights]

    @property
    def axes(self) -> np.ndarray:
        return np.array([1, 1j]) * np.exp(1j * self._grid.origin[2])

    @cached_property
    def roughness(self) -> sparse.csr_matrix:
        """The quadratic form that sums the squared differences between neighbouring faces."""
        pairs = []
        for up in (False, True):
            these, others = (sparse.diags(1.0 * (self._upward == each)) for each in (up, not up))
            behind, ahead = (self._incidence(each) for each in (self.behind, self.ahead))
            across = behind.T @ others @ ahead
            behind = these @ behind
            ahead = these @ ahead
            pairs += [behind @ ahead.T, (behind @ across @ behind.T).multiply(
                ahead @ across @ ahead.T)]
        links = sum(pairs[1:], pairs[0])
        return csgraph.laplacian((links + links.T).tocsr()).tocsr()

    @cached_property
    def _links(self) -> sparse.csr_matrix:
        return sparse.csr_matrix((np.full(len(self.widths), self.side), (self.behind, self.ahead)),
                                 (self.count, self.count))

    def metres_from(self, cells: np.ndarray) -> np.ndarray:
        """For each cell, the metres round the walls to the nearest of these cells."""
        if not len(cells):
            return np.full(self.count, np.inf)
        return csgraph.dijkstra(self._links, directed=False, indices=cells, min_only=True)


def _faces(behind: np.ndarray, ahead: np.ndarray, count: int) -> np.ndarray:
    """The faces between cells, as three rows: the cell behind, the one ahead, and the width.

    The width is in cells of the map.
    """
    both = (behind >= 0) & (ahead >= 0)
    codes, lengths = np.unique(behind[both].astype(np.int64) * count + ahead[both],
                               return_counts=True)
    return np.array([*np.divmod(codes, count), lengths])
