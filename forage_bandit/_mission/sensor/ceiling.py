"""A top must look like a top. One that is flat or hollow may be the end of the sensor's range.

A sensor that clips or is swamped shows a leak as a plateau. One that folds back, or changes its
unit, shows it as a ring.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh
from scipy.spatial import cKDTree

from ..arrays import components, distances
from ..evidence.squares import on_scale
from ..records import WITNESSES
from ..settings import MissionSettings
from .fit import SensorFit
from .tiles import Tiles

_FOOT = 0.1  # This quantile of the floor's readings is the foot of the rise.
_LEAST_RISE = 5.5  # In standard errors of a tile. The highest of many tiles lies 4 above the foot.
_LINK = 1.25  # Patches between two cells of one hill, at most.
# The cap of a hill is this share of its rise, or this many standard errors if that is more.
_CAP = 0.1
_CAP_NOISES = 2.5
_FEWEST_CELLS = 6  # A region of the radius holds so many cells, even in a corner.
# A cap is flat if it takes up so much more of the hill's width than that of a parabola does.
_FLAT = 0.2
_BROAD = 12  # No point source gives a cap of so many cells.
_RIM = 0.7  # The robot reads round the cells above this share of the rise.
_CLIFF = 0.15  # A hollow falls from the rim to this share of the rise within a step.


class Top(NamedTuple):
    """The highest floor that was read. `points` are those of its upper part, the highest first."""

    level: float
    points: np.ndarray
    may_be_a_ceiling: bool


def top_of(fit: SensorFit, settings: MissionSettings) -> Top | None:
    """None if nothing rises, or if the sensor is known to read higher than it did there."""
    if not (fit.known and fit.tiles):
        return None
    tiles = fit.tiles
    squares = tiles.squares
    cells = Tiles(squares, settings.patch_size / 2)
    # The highest value of a sound sensor is also its rarest.
    counts = np.unique(squares['top'][on_scale(squares)], return_counts=True)[1]
    piled_up = len(counts) > 2 and counts[-1] >= 2 * counts[-2] + _FEWEST_CELLS
    foot = float(np.quantile(tiles.mean, 0 if piled_up else _FOOT))
    level = float(np.sort(cells.mean)[-WITNESSES:][0])  # One or two may be a glitch.
    rise = level - foot
    # The noise of means is no use here, since the very shape in question would pass for it.
    errors = fit.noise / np.minimum(tiles.count, np.median(tiles.count)) ** 0.5
    raised = np.count_nonzero(tiles.mean - foot > _LEAST_RISE * errors) > 1
    if rise <= fit.material(foot) / 2 or not (raised or piled_up):  # A ceiling squeezes the rise.
        return None
    cap = max(_CAP, _CAP_NOISES * fit.noise / np.median(cells.count) ** 0.5 / rise)
    sought = np.inf if settings.sought_level is None else settings.sign * settings.sought_level
    if level > sought or (settings.valid_range and settings.ceiling > level + cap * rise):
        return None
    order = np.argsort(-cells.mean)
    points = cells.points[order]
    heights = (cells.mean[order] - foot) / rise
    hill = _hill(points[heights >= 0.5], settings.patch_size)
    on_the_cap = hill[heights[hill] >= 1 - cap]
    flat = len(on_the_cap) >= _FEWEST_CELLS and _narrowest_share(
        points[on_the_cap], points[hill], cells.size) > (2 * cap) ** 0.5 + _FLAT
    # A counter's dead time rounds the top off so gently that only its breadth tells.
    counter = settings.sweeps and (settings.counts_clicks or fit.is_a_counter)
    broad = counter and len(on_the_cap) >= _BROAD
    rim = points[heights >= _RIM]
    hollow = cap < 1 - _RIM and _has_a_cliff(rim, points[heights <= _CLIFF], cells.size)
    upper = hill[heights[hill] >= _RIM]
    return Top(level, points[upper], bool(piled_up or flat or broad or hollow))


def _hill(high: np.ndarray, patch_size: float) -> np.ndarray:
    """The indices of the points that are joined to the first few, which are the highest."""
    pairs = cKDTree(high).query_pairs(_LINK * patch_size, output_type='ndarray')
    parts = components(len(high), *pairs.T)
    return np.flatnonzero(np.isin(parts, parts[:WITNESSES]))


def _narrowest_share(cap: np.ndarray, hill: np.ndarray, size: float) -> float:
    """The cap's spread over the hill's, in the direction in which that is least.

    A ridge, or a slope that ends at a wall, is wide one way and still narrows the other.
    """
    within_a_cell = np.eye(2) * size ** 2 / 12
    return float(eigvalsh(np.cov(cap.T) + within_a_cell, np.cov(hill.T) + within_a_cell)[0] ** 0.5)


def _has_a_cliff(rim: np.ndarray, low: np.ndarray, size: float) -> bool:
    """Whether a rim that is more than a narrow peak has the lowest floor right beside it."""
    steep = cKDTree(low).query(rim)[0] <= 1.5 * size
    return bool(steep.sum() >= 2 and distances(rim, rim[0]).max() > 2 * size)
