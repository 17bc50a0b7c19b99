"""Polygons, given as [x1, y1, x2, y2, ...]."""

from collections.abc import Sequence

import numpy as np


def inside(polygon: Sequence[float], points: np.ndarray) -> np.ndarray:
    """By the even-odd rule; all points are inside no polygon."""
    within = np.full(len(points), not polygon)
    corners = np.reshape(polygon, (-1, 2))
    x, y = points.T
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        side = (x - x1) * (y2 - y1) - (y - y1) * (x2 - x1)
        within ^= ((y1 > y) != (y2 > y)) & ((side < 0) == (y2 > y1))
    return within
