"""Distances that go round walls, as a gas does."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._checks import Point
from .._maps.grid import Grid, MapError
from .._maps.patches import PatchCells

_SPACING = 0.25  # metres
_MOST_NODES = 60_000


class GeodesicDistances:
    """Measured on a fine lattice over the free space that is connected to `start`."""

    def __init__(self, grid: Grid, start: Point) -> None:
        area = np.count_nonzero((grid.data >= 0) & (grid.data < 50)) * grid.resolution ** 2
        spacing = max(_SPACING, grid.resolution, (area / _MOST_NODES) ** 0.5)
        self._lattice = lattice = PatchCells(grid, spacing, 0.0, start)
        count = len(lattice.waypoints)
        links = sparse.csr_matrix((np.ones(len(lattice.edges)), lattice.edges.T), (count, count))
        links = links + links.T
        a, b = (links + links @ links).nonzero()  # two steps make the diagonals
        lengths = np.linalg.norm(lattice.waypoints[a] - lattice.waypoints[b], axis=1)
        graph = sparse.csr_matrix((lengths, (a, b)), (count, count))
        self._from = lru_cache(16)(
            lambda node: np.r_[csgraph.dijkstra(graph, indices=node), np.inf])

    def nodes(self, points: np.ndarray) -> np.ndarray:
        """The lattice node of each point; -1, which is infinitely far, for one off the lattice."""
        found = (self._lattice.nearest(point, 4) for point in points.tolist())
        return np.array([-1 if node is None else node for node in found])

    def between(self, source: Point, nodes: np.ndarray) -> np.ndarray:
        node = self._lattice.nearest(source, self._lattice.start_reach)
        if node is None:
            raise MapError(f'the source at ({source[0]:g}, {source[1]:g}) is not in reachable '
                           'free space; move it, or set walls to false')
        return self._from(node)[nodes]
