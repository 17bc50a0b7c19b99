"""A floor for a recording that comes with no map."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from .._checks import InputError
from .grid import FREE, MAX_CELLS, UNKNOWN, Grid

_PATCH_SIZES = 2, 3, 5, 10, 20, 30, 50, 100  # In metres. GPS is no better than the first.
_MOST_ACROSS = 200  # Patches along the longer side of a survey.
_MOST_POINTS = 5_000_000


def spacing(places: np.ndarray) -> float:
    return float(np.median(cKDTree(places).query(places, [2])[0])) if len(places) > 1 else 0.0


def suitable_patch_size(rows: np.ndarray) -> float:
    """For a survey by GPS. Most patches along its way should hold a reading."""
    places = np.unique(rows[:, :2], axis=0)
    least = max(0.95 * spacing(places), np.ptp(places, axis=0).max() / _MOST_ACROSS)
    return float(next((size for size in _PATCH_SIZES if size >= least), _PATCH_SIZES[-1]))


def footprint(rows: np.ndarray, scale: float = 1.0) -> Grid:
    """A floor that is free near the survey's places, and has no walls. It suits patches of the
    `scale`, in metres."""
    places = np.unique(rows[:, :2], axis=0)
    cell = scale / 10
    reach = scale / 2 + spacing(places)
    # Places on a grid of whole metres lie on the borders of patches. With the cells in line with
    # those borders, and a hair lower, all of them fall to the same side.
    corner = (np.floor((places.min(axis=0) - reach) / cell) - 1 - 1e-4) * cell
    columns, count = ((places.max(axis=0) + reach + 2 * cell - corner) / cell).tolist()
    if count * columns > MAX_CELLS:
        raise InputError(f'the readings span {columns * cell:,.0f} x {count * cell:,.0f} m, '
                         'which is too large a floor; report it in parts, or are x and y in '
                         'metres? A heading such as "x (cm)" gives another unit')
    unread = np.ones((int(count), int(columns)), bool)
    unread[tuple(((places - corner) / cell).astype(int).T[::-1])] = False
    near = ndimage.distance_transform_edt(unread) * cell <= reach
    if ndimage.label(near)[1] > 1:  # The way from one reading to the next was walked too.
        travel = np.r_[0, np.hypot(*np.diff(rows[:, :2], axis=0).T).cumsum()]
        along = np.linspace(0, travel[-1], min(int(2 * travel[-1] / reach) + 2, _MOST_POINTS))
        walked = np.column_stack([np.interp(along, travel, each) for each in rows[:, :2].T])
        unread[tuple(((walked - corner) / cell).astype(int).T[::-1])] = False
        near = ndimage.distance_transform_edt(unread) * cell <= reach
    return Grid(np.where(near, FREE, UNKNOWN), cell, (corner[0], corner[1], 0.0))
