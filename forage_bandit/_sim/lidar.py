"""A map that holds only what a lidar has seen."""

import math

import numpy as np

from .._checks import Point
from .._maps.grid import FREE, OCCUPIED, UNKNOWN, Grid, to_cells

LIDAR_RANGE = 8.0  # metres
MAP_PERIOD = 2.0  # seconds
_SCAN_EVERY = 0.5  # metres, as slam_toolbox takes scans


class Lidar:
    """All but free floor stops a ray, and is then mapped as an obstacle."""

    def __init__(self, truth: Grid, reach: float) -> None:
        self._truth = truth
        self._solid = np.pad((truth.data < 0) | (truth.data >= 50), 1, 'edge')
        self._seen = np.full(self._solid.shape, UNKNOWN, np.int8)
        cells = min(reach / truth.resolution, math.hypot(*truth.data.shape))
        self._rays = np.outer(np.exp(2j * np.pi * np.linspace(0, 1, int(8 * cells), False)),
                              np.arange(0, cells, 0.6)).astype(np.complex64)
        self._scanned_at: Point | None = None
        self._news = False

    def scan(self, point: Point) -> None:
        if self._scanned_at and math.dist(point, self._scanned_at) < _SCAN_EVERY:
            return
        rows, columns = (np.clip(offset + (middle + 1), 0, size - 1).astype(np.int32)
                         for offset, middle, size in zip((self._rays.imag, self._rays.real),
                                                         to_cells(self._truth, *point),
                                                         self._solid.shape, strict=True))
        cells = rows * self._solid.shape[1] + columns
        hits = self._solid.take(cells)
        ends = np.where(hits.any(axis=1), hits.argmax(axis=1), hits.shape[1])
        reached = np.arange(hits.shape[1]) <= ends[:, None]
        self._seen.put(cells[reached], np.where(hits[reached], OCCUPIED, FREE))
        self._scanned_at = point
        self._news = True

    def new_map(self) -> Grid | None:
        """None if there was no scan since the last."""
        news = self._news
        self._news = False
        truth = self._truth
        return Grid(self._seen[1:-1, 1:-1].copy(), truth.resolution, truth.origin) if news else None
