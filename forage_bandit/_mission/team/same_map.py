"""Tells from a few points of a mate's walls whether it is on our map."""

import numpy as np
from scipy import ndimage

from ..._maps.fingerprint import MOST_CONFLICT
from ..._maps.grid import FREE, OCCUPIED, Grid, to_cells, to_world

_POINTS = 32  # The points of our walls that each message carries. They take 4 bytes each.


class MapCheck:
    def __init__(self, fingerprint: Grid) -> None:
        self.fingerprint = fingerprint
        data = fingerprint.data
        square = np.ones((3, 3))
        self._open = ndimage.binary_erosion(data == FREE, square, border_value=1)
        self._near_wall = ndimage.binary_dilation(data == OCCUPIED, square)
        faces = np.argwhere((data == OCCUPIED) & ndimage.binary_dilation(data == FREE))
        some = faces[np.random.default_rng(0).permutation(len(faces))[:_POINTS]]
        self.walls = np.column_stack(to_world(fingerprint, *some.T))

    def agrees(self, walls: np.ndarray, partial: bool) -> bool:
        """Whether a mate's wall points fit our map. Maps that are `partial` need not overlap."""
        cells = np.floor(to_cells(self.fingerprint, *walls.T))
        inside = ((cells >= 0) & (self._open.shape > cells.T).T).all(axis=0)
        conflicts, matches = (np.count_nonzero(kind[tuple(cells[:, inside].astype(int))])
                              for kind in (self._open, self._near_wall))
        if conflicts > max(2, MOST_CONFLICT * (conflicts + matches)):
            return False
        return bool(partial or matches >= MOST_CONFLICT * len(walls))
