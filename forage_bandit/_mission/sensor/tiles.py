"""Squares of readings, gathered into tiles of a patch's size.

Tiles do not depend on the map, so they keep their readings whatever is later fenced or walled off.
"""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import counts_of

_NEIGHBOURS = np.array([1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j])


class Tiles:
    """The readings' `count` and `mean` in each tile. `index` gives the tile of each square."""

    def __init__(self, squares: np.ndarray, size: float) -> None:
        self.squares = squares
        self.size = size
        self._keys, self.index = np.unique(self._key(squares['x'], squares['y']),
                                           return_inverse=True)
        self._counts = counts_of(squares)
        self.count = self.total(self._counts)
        self.mean = self.average(squares['mean'])

    def _key(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.floor(x / self.size) + 1j * np.floor(y / self.size)

    def total(self, column: np.ndarray) -> np.ndarray:
        return np.bincount(self.index, column, len(self._keys))

    def average(self, column: np.ndarray) -> np.ndarray:
        return self.total(self._counts * column) / self.count

    @cached_property
    def points(self) -> np.ndarray:
        """Where on average each tile was read."""
        return np.column_stack([self.average(self.squares[axis]) for axis in 'xy'])

    def _find(self, keys: np.ndarray) -> np.ndarray:
        if not len(self._keys):
            return np.full(keys.shape, -1)
        found = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, found, -1)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The tile of each point, or -1 where nothing was read."""
        return self._find(self._key(*points.T))

    @cached_property
    def neighbours(self) -> np.ndarray:
        """The eight tiles round each one, with -1 for those in which nothing was read."""
        return self._find(self._keys[:, None] + _NEIGHBOURS)

    def steps(self, among: np.ndarray, reach: float) -> np.ndarray:
        """The pairs of these tiles, both ways round, that have no read tile between them.

        A step may cross up to `reach` metres of floor that was not read, and so a wall too.
        """
        chosen = np.flatnonzero(among)
        a, b = chosen[cKDTree(self.points[chosen]).query_pairs(reach, output_type='ndarray').T]
        way = self._keys[b] - self._keys[a]
        direct = np.ones(len(a), bool)
        for share in (1 / 3, 1 / 2, 2 / 3):
            between = self._find(self._keys[a] + (share * way).round())
            direct &= (between < 0) | (between == a) | (between == b)
        direct |= abs(way) < 1.5
        return np.array([np.r_[a[direct], b[direct]], np.r_[b[direct], a[direct]]], np.int64)
