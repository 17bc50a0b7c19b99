"""A floor for a recording that comes with no map."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from .._checks import InputError
from .grid import FREE, MAX_CELLS, UNKNOWN, Grid

_CELL = 0.1  # In metres.
_MOST_POINTS = 5_000_000


def footprint(rows: np.ndarray) -> Grid:
    """A floor that is free near the survey's places, and has no walls."""
    places = np.unique(rows[:, :2], axis=0)
    spacing = np.median(cKDTree(places).query(places, [2])[0]) if len(places) > 1 else 0.0
    reach = 0.5 + spacing
    corner = places.min(axis=0) - reach - _CELL
    columns, count = ((places.max(axis=0) + reach + 2 * _CELL - corner) / _CELL).tolist()
    if count * columns > MAX_CELLS:
        raise InputError(f'the readings span {columns * _CELL:,.0f} x {count * _CELL:,.0f} m, '
                         'which is too large a floor; are x and y in metres?')
    unread = np.ones((int(count), int(columns)), bool)
    unread[tuple(((places - corner) / _CELL).astype(int).T[::-1])] = False
    near = ndimage.distance_transform_edt(unread) * _CELL <= reach
    if ndimage.label(near)[1] > 1:  # The way from one reading to the next was walked too.
        travel = np.r_[0, np.hypot(*np.diff(rows[:, :2], axis=0).T).cumsum()]
        along = np.linspace(0, travel[-1], min(int(2 * travel[-1] / reach) + 2, _MOST_POINTS))
        walked = np.column_stack([np.interp(along, travel, each) for each in rows[:, :2].T])
        unread[tuple(((walked - corner) / _CELL).astype(int).T[::-1])] = False
        near = ndimage.distance_transform_edt(unread) * _CELL <= reach
    return Grid(np.where(near, FREE, UNKNOWN), _CELL, (corner[0], corner[1], 0.0))
