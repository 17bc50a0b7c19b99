"""What the pictures of a floor share."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.transforms import Affine2D

from .._maps.grid import Grid, to_world

WALL = (35, 35, 40)
UNKNOWN = (222, 224, 227)


def colour_scale(name: str, low: float, high: float) -> Any:
    return ScalarMappable(Normalize(low, high), name)


def corners(frame: Grid) -> np.ndarray:
    """The least and the greatest x and y of a grid."""
    rows, columns = frame.data.shape
    points = np.array(to_world(frame, np.array([0, 0, rows, rows]) - 0.5,
                               np.array([0, columns, 0, columns]) - 0.5))
    return np.array([points.min(axis=1), points.max(axis=1)])


def show(axes: Any, frame: Grid, pixels: np.ndarray) -> Any:
    """Place a grid's pixels on axes in the map frame."""
    rows, columns = frame.data.shape
    image = axes.imshow(pixels, origin='lower',
                        extent=(0, columns * frame.resolution, 0, rows * frame.resolution))
    x, y, yaw = frame.origin
    image.set_transform(Affine2D().rotate(yaw).translate(x, y) + axes.transData)
    x_limits, y_limits = corners(frame).T
    axes.set(xlim=x_limits, ylim=y_limits)
    return image


def aspect(frame: Grid) -> float:
    """Height over width, within what a page can hold."""
    width, height = np.ptp(corners(frame), axis=0)
    return float(np.clip(height / width, 0.3, 1.6))
