"""A robot's readings as totals for small squares of the floor.

A team shares these, and a verdict rests on these alone. So robots that hold the same squares agree.
"""

from collections.abc import Sequence

import numpy as np

from ..._checks import MAX_REWARD, MAX_WIND
from ..._maps.grid import MAX_METRES
from ..arrays import greatest, grouped, highest_of_each
from ..records import Round, Standing, is_sound
from ..stored import MOST, array
from .readings import ROW, SIDE
from .sensor_model import SensorModel

# This is a stored format. Readings are given as rewards, so higher is always hotter.
# The `edition` changes when the totals are revised and not only added to. `pull` is the last one
# with a reading over the threshold, or else the last of all, and `overs` counts such pulls. `mean`
# and `peak`, the highest reading, have any lag undone, while `top` is the highest as it was read.
# `windy` counts the pulls that had a wind.
SQUARE = np.dtype([
    ('column', '<i8'), ('row', '<i8'), ('round', '<i8'), ('standing', 'u1'), ('edition', '<u2'),
    ('version', '<i8'), ('pull', '<i8'), ('x', '<f8'), ('y', '<f8'), ('top_x', '<f8'),
    ('top_y', '<f8'), ('count', '<f4'), ('pulls', '<f4'), ('overs', '<f4'), ('scatter', '<f4'),
    ('mean', '<f8'), ('top', '<f8'), ('peak', '<f8'), ('windy', '<f4'), ('wind_east', '<f2'),
    ('wind_north', '<f2'), ('whiffs', '<f4')])
KEY = ['column', 'row', 'round', 'standing']
# A `top` beyond this is OFF_SCALE, even after it has been scaled by a mate's calibration.
_FARTHEST_VALUE = MAX_REWARD / 4
_PLACES_A_METRE = 1024  # Places are rounded, so that they compress well and do not flicker.
_RANGES = {
    **dict.fromkeys(('column', 'row'), (-MAX_METRES / SIDE - 1, MAX_METRES / SIDE + 1)),
    **dict.fromkeys(('x', 'y', 'top_x', 'top_y'), (-MAX_METRES - 1, MAX_METRES + 1)),
    **dict.fromkeys(('round', 'pull', 'count', 'pulls', 'overs', 'windy', 'whiffs'), (0, MOST)),
    **dict.fromkeys(('wind_east', 'wind_north'), (-MAX_WIND, MAX_WIND)),
    **dict.fromkeys(('mean', 'top', 'peak'), (-4 * MAX_REWARD, 4 * MAX_REWARD)),
    'standing': (0, Standing.SUSPECT), 'version': (1, MOST), 'scatter': (0, 1e38)}


def tally(rows: np.ndarray, model: SensorModel, rounds: Sequence[Round],
          oldest_round: int) -> np.ndarray:
    """The squares of the store's rows. `rounds` are the records that began each round, in order.

    Readings that can clear nothing, being doubted or from before the `oldest_round`, are of
    interest only in a square that has one over the threshold.
    """
    settings = model.settings
    # "No signal" has no place on the scale until something has been heard.
    if model.weakest is None and not model.heard:
        rows = rows[:0]
    rows = rows[rows['standing'] != Standing.REFUTED]
    if not len(rows):
        return np.zeros(0, SQUARE)
    numbers = np.array([0, *(each.round for each in rounds)])[
        np.searchsorted([each.first for each in rounds], rows['pull'], 'right')]
    keys = np.floor(rows['x'] / SIDE), np.floor(rows['y'] / SIDE), numbers, rows['standing']
    groups = grouped(*keys)
    counts = rows['count']
    values = settings.sign * model.values(rows)
    tops = settings.rewards(rows['top'])
    peaks = values + settings.sign * (rows['top'] - rows['value'])
    highest = highest_of_each(groups, tops)
    squares = np.zeros(len(highest), SQUARE)
    total = np.bincount(groups, counts)

    def mean(column: np.ndarray) -> np.ndarray:
        """Each square's mean, taken about one member so that equal numbers stay exact."""
        base = column[highest]
        return base + np.bincount(groups, counts * (column - base[groups])) / total

    for name, column in zip(KEY, keys, strict=True):
        squares[name] = column[highest]
    for axis in 'xy':
        squares[axis], squares[f'top_{axis}'] = (
            (places * _PLACES_A_METRE).round() / _PLACES_A_METRE
            for places in (mean(rows[axis]), rows[axis][highest]))
    squares['count'] = total
    squares['pulls'] = np.bincount(groups, rows['pulls'])
    if rows['windy'].any():
        squares['windy'] = windy = np.bincount(groups, rows['pulls'] * rows['windy'])
        for name in ('wind_east', 'wind_north'):
            squares[name] = np.bincount(groups, rows['pulls'] * rows[name]) / (windy + 1e-9)
    squares['whiffs'] = np.bincount(groups, counts * rows['whiffs'])
    squares['mean'] = mean(values)
    squares['top'] = tops[highest]
    squares['peak'] = greatest(groups, peaks, len(squares))
    spread = np.bincount(groups, rows['squares'] + counts * (values - squares['mean'][groups]) ** 2)
    squares['scatter'] = np.minimum(np.sqrt(spread / np.maximum(total - 1, 1)), 1e37)
    over = np.flatnonzero(tops > settings.limit)
    over = over[np.unique(grouped(groups[over], rows['pull'][over]), return_index=True)[1]]
    squares['overs'] = np.bincount(groups[over], np.maximum(rows['pulls'][over], 1), len(squares))
    squares['pull'] = np.where(
        squares['overs'] > 0, greatest(groups[over], rows['pull'][over], len(squares), 0),
        greatest(groups, rows['pull'], len(squares), 0))
    return squares[of_interest(squares, oldest_round)]


def on_scale(squares: np.ndarray) -> np.ndarray:
    """A mask of the squares whose highest reading is a value, and no bound."""
    return abs(squares['top']) < _FARTHEST_VALUE


def beyond_range(squares: np.ndarray) -> np.ndarray:
    """A mask of the squares with a bound on the side that is sought. Their `peak` is that bound."""
    return squares['top'] >= _FARTHEST_VALUE


def readings_of(squares: np.ndarray) -> np.ndarray:
    """The highest reading of each, or its bound."""
    return np.where(beyond_range(squares), squares['peak'], squares['top'])


def unheard(squares: np.ndarray) -> np.ndarray:
    """A mask of the squares that hold nothing but "no signal", where that is not sought."""
    return squares['top'] <= -_FARTHEST_VALUE


def of_interest(squares: np.ndarray, oldest_round: int) -> np.ndarray:
    return (squares['overs'] > 0) | (is_sound(squares)
                                     & (squares['round'] >= oldest_round))


def as_rows(squares: np.ndarray, reader: int = 0, gain: float = 1.0,
            offset: float = 0.0) -> np.ndarray:
    """Squares as rows of the store, with no pull number and with a mate's calibration undone."""
    rows = np.zeros(len(squares), ROW)
    rows[['x', 'y', 'count', 'pulls']] = squares[['x', 'y', 'count', 'pulls']]
    rows['robot'] = -1 - reader
    rows['pull'] = -1
    rows['value'] = (squares['mean'] - offset) / gain
    rows['squares'] = (squares['scatter'].astype(float) / gain) ** 2 * (rows['count'] - 1).clip(0)
    return rows


def checked(squares: np.ndarray) -> np.ndarray:
    """Check the ranges of squares from a file or a message, which may be damaged."""
    for name, (low, high) in _RANGES.items():
        array(name, squares[name], low, high)
    return squares
