"""The wind in a survey's columns: as components along the map's axes, or as speed and direction."""

import re

import numpy as np

from ..._checks import InputError
from ..wild_fixes import MOST_BAD
from .numbers import decimal_mark, is_empty, to_number
from .table import Table

_COMPONENTS = (('windx', 'windy'), ('windeast', 'windnorth'), ('windu', 'windv'))
_POLAR = (('windspeed', 'winddirection'), ('windspeed', 'winddir'))
_METRES_A_SECOND = ('', 'ms', 'ms1', 'mps', 'msec')


def _letters(text: str) -> str:
    return re.sub(r'[\W_]', '', text.casefold())


def _name_and_unit(heading: str) -> tuple[str, str]:
    name, *unit = re.split(r'[(\[]', heading, maxsplit=1)
    return _letters(name), _letters(''.join(unit))


def is_wind(heading: str) -> bool:
    return any(_name_and_unit(heading)[0] in pair for pair in (*_COMPONENTS, *_POLAR))


def _wind_columns(headings: list[str]) -> list[int]:
    """The indices of both, or of none if the survey has no wind."""
    names = [_name_and_unit(heading)[0] for heading in headings]
    for pair in (*_COMPONENTS, *_POLAR):
        if set(pair) <= set(names):
            return [names.index(name) for name in pair]
    if lone := next(filter(is_wind, headings), ''):
        raise InputError(f'{lone.strip()} lacks its other half; the wind needs wind_x and wind_y, '
                         'or wind_speed and wind_direction')
    return []


def read_winds(table: Table) -> np.ndarray:
    """Where the air goes in each row, as x + iy or nan.

    A direction is as a weather station gives it: where the wind comes from, in degrees clockwise
    from north, which is the map's y.
    """
    if not (pair := _wind_columns(table.headings)):
        return np.full(len(table.rows), np.nan)
    headings = [table.headings[index] for index in pair]
    names, units = zip(*map(_name_and_unit, headings), strict=True)
    columns = list(map(table.column, pair))
    mark = decimal_mark(table.separator, *columns)
    numbers = np.array([[to_number(cell, mark) for cell in each] for each in columns])
    first, second = numbers
    unread = (columns[axis][row] for axis, row in np.argwhere(np.isnan(numbers)).tolist())
    garbled = [cell for cell in unread if not is_empty(cell)]
    if len(garbled) > MOST_BAD * len(first):
        raise InputError(f'over a fifth of its winds are garbled: {garbled[0]!r} is not a number')
    for heading, unit in zip(headings, units[:1] if names in _POLAR else units, strict=False):
        if unit not in _METRES_A_SECOND:
            raise InputError(f'{heading.strip()} must be in m/s')
    if names in _COMPONENTS:
        return first + 1j * second
    known = abs(second[np.isfinite(second)])
    if units[1].startswith('rad') or (not units[1] and 0 < known.max(initial=0) <= 2 * np.pi):
        raise InputError(f'{headings[1].strip()} seems to be in radians, for which conventions '
                         'differ; give degrees clockwise from north, or wind_x and wind_y')
    return -1j * first * np.exp(-1j * np.radians(second))
