"""How much of the map's obstacles lies on the straight line between two places."""

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage

from ...._maps.grid import Grid, to_cells

_GRAIN = 0.1  # Metres. Rays are traced in such steps.
# So obstacles count up to 16 m from the place that rays are traced from.
_RAYS = 192
_STEPS = 160
_KEPT = 400  # Places whose rays are remembered. Each takes 30 kB.
_ANGLES = np.arange(_RAYS)[:, None] * 2 * np.pi / _RAYS
_OFFSETS = (np.exp(1j * _ANGLES) * (np.arange(_STEPS) + 0.5)).astype(np.complex64)
_CLOSE = 10  # Steps from a source within which an obstacle may be its own container.
_PARTS = 4  # Thickness is counted in so many parts of a step.


class Shielding:
    """Traces rays through the map's obstacles.

    A lidar sees only the outline of a drum or a wall, so unknown cells count as half solid.

    A floor with no walls at all, such as that of a survey with no map, shields nothing.
    """

    def __init__(self, grid: Grid, free: np.ndarray) -> None:
        solid = ~free & (grid.data >= 0)
        self.has_walls = bool(solid.any())
        density = _PARTS * solid.astype(np.uint8)
        density[grid.data < 0] = _PARTS // 2 if self.has_walls else 0
        # Each cell is spread over a step, so that no ray steps over a thin wall.
        spread = ndimage.uniform_filter(50 * density, math.ceil(_GRAIN / grid.resolution - 1e-6))
        self._grid = grid
        self._density = np.pad((spread + 45) // 50, 1)
        self._turned = _OFFSETS * complex(np.exp(-1j * grid.origin[2]) * _GRAIN / grid.resolution)
        self._traced = lru_cache(_KEPT)(self._trace)

    def _trace(self, x: int, y: int) -> np.ndarray:
        """For [ray, step], the thickness up to there. It stops growing at some six metres."""
        row, column = to_cells(self._grid, x * _GRAIN, y * _GRAIN)
        rows, columns = ((start + 1 + offsets).clip(0, size - 1).astype(np.int32)
                         for start, offsets, size in zip(
                             (row, column), (self._turned.imag, self._turned.real),
                             self._density.shape, strict=True))
        totals = self._density.take(rows * self._density.shape[1] + columns).cumsum(1, np.uint16)
        return np.minimum(totals, 255).astype(np.uint8)

    def is_open(self, point: np.ndarray, metres: float) -> bool:
        """Whether no obstacle lies within so many metres."""
        key = (point / _GRAIN).round().astype(np.int64).tolist()
        return not self._traced(*key)[:, round(metres / _GRAIN)].any()

    def rays_from(self, points: np.ndarray) -> 'Rays':
        keys = (points / _GRAIN).round().astype(np.int64).tolist()
        return Rays(points, np.array([self._traced(*key) for key in keys], np.uint8))


class Rays:
    """The obstacles along rays in all directions from each of some points."""

    def __init__(self, points: np.ndarray, totals: np.ndarray) -> None:
        self._points = points
        self._totals = totals

    def metres_to(self, places: np.ndarray,
                  outward: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """For [place, point], the thickness of all obstacles, and of those close to the source.

        The sources are the places, or if the rays run `outward`, the points.
        """
        dx, dy = ((places[:, None, axis] - self._points[:, axis]).astype(np.float32)
                  for axis in (0, 1))
        rays = (np.arctan2(dy, dx) * (_RAYS / 2 / np.pi) + (_RAYS + 0.5)).astype(np.int32) % _RAYS
        steps = np.minimum(np.sqrt(dx * dx + dy * dy) / _GRAIN, _STEPS - 1).astype(np.int32)
        at = (np.arange(len(self._points)) * _RAYS + rays) * _STEPS + steps
        back = np.maximum(steps - _CLOSE, 0) if outward else np.minimum(steps, _CLOSE)
        whole, part = (self._totals.take(each) * np.float32(_GRAIN / _PARTS)
                       for each in (at, at - back))
        return whole, part if outward else whole - part
