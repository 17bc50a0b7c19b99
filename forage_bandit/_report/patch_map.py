"""Draws a map's patches, and what was left out."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from .._maps.coverage import KINDS, MapCoverage
from .._maps.grid import Grid, to_world
from .floor import UNKNOWN, WALL, corners

_COLOURS = (UNKNOWN, (176, 216, 240), (255, 240, 200), (240, 130, 120), (200, 160, 225), WALL)
_MOST_PIXELS = 2_000_000


def write_patch_map(coverage: MapCoverage, title: str, path: Path) -> None:
    cells = coverage.cells
    grid = cells.grid
    rows, columns = (np.flatnonzero((coverage.kinds > 0).any(axis)) for axis in (1, 0))
    kinds = coverage.kinds[rows[0]:rows[-1] + 1, columns[0]:columns[-1] + 1]
    stride = math.ceil(math.sqrt(kinds.size / _MOST_PIXELS))
    for axis in (0, 1):  # obstacles rank highest, so that thin walls do not vanish
        kinds = np.maximum.reduceat(kinds, np.arange(0, kinds.shape[axis], stride), axis)
    frame = Grid(kinds, grid.resolution * stride,
                 (*to_world(grid, rows[0] - 0.5, columns[0] - 0.5), grid.origin[2]))
    count = len(cells.waypoints)
    width = float(np.clip(math.sqrt(count) / 5, 8, 16))
    figure = Figure((width, width * _aspect(frame) + 1.2), constrained_layout=True)
    axes = figure.add_subplot(xlabel='x (m)', ylabel='y (m)')
    axes.set_title(f'{title}: {count:,} patches of {cells.patch_size:g} m'.replace('$', r'\$'))
    _show(axes, frame, np.array(_COLOURS, np.uint8)[kinds])
    spacing = 72 * width * cells.patch_size / np.ptp(axes.get_xlim())  # in points
    axes.add_collection(LineCollection(cells.waypoints[cells.edges], colors='#2668b3',
                                       linewidths=min(1.0, spacing / 14)))
    axes.scatter(*cells.waypoints.T, s=min(5, spacing / 4) ** 2, color='#123e70', linewidths=0)
    axes.legend(handles=[Patch(facecolor=np.divide(colour, 255), edgecolor='grey', label=name)
                         for name, colour in zip(KINDS, _COLOURS, strict=True)
                         if coverage.areas[name]],
                loc='upper center', bbox_to_anchor=(0.5, -0.55 / (width * _aspect(frame))), ncol=3,
                frameon=False)
    figure.savefig(path, dpi=110)


def _show(axes: Any, frame: Grid, pixels: np.ndarray) -> None:
    """Place a grid's pixels on axes in the map frame."""
    rows, columns = frame.data.shape
    image = axes.imshow(pixels, origin='lower',
                        extent=(0, columns * frame.resolution, 0, rows * frame.resolution))
    x, y, yaw = frame.origin
    image.set_transform(Affine2D().rotate(yaw).translate(x, y) + axes.transData)
    x_limits, y_limits = corners(frame).T
    axes.set(xlim=x_limits, ylim=y_limits)


def _aspect(frame: Grid) -> float:
    """Height over width, within what a page can hold."""
    width, height = np.ptp(corners(frame), axis=0)
    return float(np.clip(height / width, 0.3, 1.6))
