"""What the pictures of a floor share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from .._maps.grid import Grid, to_world

WALL = (35, 35, 40)
UNKNOWN = (222, 224, 227)


def round_values(low: float, high: float, count: int,
                 steps: Sequence[float] = (1, 2, 5, 10)) -> list[float]:
    """They span the range in up to `count` steps, so the first and the last may lie outside it."""
    return [each + 0.0 for each in MaxNLocator(count, steps=steps).tick_values(low, high).tolist()]


def corners(frame: Grid) -> np.ndarray:
    """The least and the greatest x and y of a grid."""
    rows, columns = frame.data.shape
    points = np.array(to_world(frame, np.array([0, 0, rows, rows]) - 0.5,
                               np.array([0, columns, 0, columns]) - 0.5))
    return np.array([points.min(axis=1), points.max(axis=1)])
