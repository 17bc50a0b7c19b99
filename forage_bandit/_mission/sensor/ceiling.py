"""A top must look like a top. One that is flat or hollow may be the end of the sensor's range.

A sensor that clips or is swamped shows a leak as a plateau. One that folds back, or changes its
unit, shows it as a ring.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import components, distances
from ..evidence.squares import on_scale
from ..records import WITNESSES
from ..settings import MissionSettings
from .fit import SensorFit
from .tiles import Tiles
from .top_shape import REACH, is_flat_or_hollow

_FOOT = 0.1  # This quantile of the floor's readings is the foot of the rise.
_LEAST_RISE = 5.5  # In standard errors of a tile. The highest of many tiles lies 4 above the foot.
_LINK = 1.25  # Patches between two cells of one hill, at most.
# The cap of a hill is this share of its rise, or this many standard errors if that is more.
_CAP = 0.1
_CAP_NOISES = 2.5
_PILE = 6  # The highest value is piled up if it comes so often more than twice the next does.
_BROAD = 12  # No point source gives a cap of so many cells.
_RIM = 0.7  # The robot reads round the cells above this share of the rise.


class Top(NamedTuple):
    """The highest floor that was read. `points` are those of its upper part, the highest first.

    It is `pegged` if it may be a ceiling whatever its shape.
    """

    level: float
    points: np.ndarray
    pegged: bool


def top_of(fit: SensorFit, settings: MissionSettings) -> Top | None:
    """None if nothing rises, or if the sensor is known to read higher than it did there."""
    if not (fit.known and fit.tiles):
        return None
    tiles = fit.tiles
    squares = tiles.squares
    cells = Tiles(squares, settings.patch_size / 2)
    # The highest value of a sound sensor is also its rarest.
    counts = np.unique(squares['top'][on_scale(squares)], return_counts=True)[1]
    piled_up = len(counts) > 2 and counts[-1] >= 2 * counts[-2] + _PILE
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
    # A counter's dead time rounds the top off so gently that only its breadth tells.
    counter = settings.sweeps and (settings.counts_clicks or fit.is_a_counter)
    broad = counter and np.count_nonzero(heights[hill] >= 1 - cap) >= _BROAD
    return Top(level, points[hill[heights[hill] >= _RIM]], bool(piled_up or broad))


def ceiling_of(fit: SensorFit, settings: MissionSettings) -> Top | None:
    """The top, if it may be the end of the sensor's range."""
    top = top_of(fit, settings)
    if top is None or top.pegged:
        return top
    assert fit.tiles is not None
    middle = top.points.mean(axis=0)
    unit = max(settings.patch_size, distances(top.points, middle).max() / 3)
    cells = Tiles(fit.tiles.squares, unit / 2)
    near = distances(cells.points, middle) <= REACH * unit
    # A long stay counts no more than a pass, since its error is that of the place.
    weights = np.minimum(cells.count, np.median(cells.count))
    flat = is_flat_or_hollow((cells.points[near] - middle) / unit, cells.mean[near], weights[near],
                             fit.noise)
    return top if flat else None


def _hill(high: np.ndarray, patch_size: float) -> np.ndarray:
    """The indices of the points that are joined to the first few, which are the highest."""
    pairs = cKDTree(high).query_pairs(_LINK * patch_size, output_type='ndarray')
    parts = components(len(high), *pairs.T)
    return np.flatnonzero(np.isin(parts, parts[:WITNESSES]))
