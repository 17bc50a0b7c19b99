"""A survey's positions in metres, from whatever unit they are written in."""

import math
import re
import warnings
from statistics import mode
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from ..._maps.earth import Projection
from ..._maps.grid import MAX_METRES
from .headings import axis_of, name_and_unit
from .numbers import is_empty, to_number
from .table import Table

_METRES = {name: metres for metres, names in {
    1.0: 'm meter meters metre metres', 0.01: 'cm', 0.001: 'mm', 1000.0: 'km',
    0.3048: 'ft feet foot', 0.0254: 'in inch inches', 0.9144: 'yd yards'}.items()
    for name in names.split()}
_DEGREES = ('°', 'deg', 'degree', 'degrees')
# No walk in metres stays within so small a span, and in degrees it is some 20 km.
_SPAN_OF_DEGREES = 0.2
_ANGLE = re.compile(r"""([NSEW]?)\s*([-+\N{MINUS SIGN}]?)([\d.,]+)
                        (?:[°\s]+([\d.,]+)(?:['\N{PRIME}\s]+([\d.,]+))?)?
                        [°'"\N{PRIME}\N{DOUBLE PRIME}\s]*([NSEW]?)""", re.VERBOSE)


class Places(NamedTuple):
    points: np.ndarray  # In metres, or nan.
    garbled: np.ndarray  # Whether each row has something there that is no position.
    unit: str
    earth: Projection | None = None  # It is given if the places were in degrees.


def read_places(table: Table, mark: str, in_degrees: bool) -> Places:
    """`in_degrees` says that the two columns are longitude and latitude, whatever their names."""
    headings = [table.headings[index] for index in table.position]
    units = list(map(_unit, headings))
    columns = [_with_hemispheres(table, index) for index in table.position]
    axes = list(map(axis_of, headings))
    lettered = list(map(_axis_by_letters, columns))
    if set(lettered) == {'longitude', 'latitude'}:
        axes = lettered
    if in_degrees or set(units) <= set(_DEGREES) or (all(axes) and not set(units) & set(_METRES)):
        return _on_earth(columns[::-1] if axes == ['latitude', 'longitude'] else columns, mark)
    columns = list(map(table.column, table.position))
    points = np.transpose([[to_number(cell, mark) for cell in column] for column in columns])
    for heading, unit in zip(headings, units, strict=True):
        if unit and unit not in _METRES:
            warnings.warn(f'{heading.strip()} is taken to be in metres', stacklevel=1)
    points *= [_METRES.get(unit, 1.0) for unit in units]
    garbled = _drop_unreadable(points, columns, (MAX_METRES, MAX_METRES))
    if not any(units):
        _refuse_degrees(points[~np.isnan(points[:, 0]) & points.any(axis=1)])
    return Places(points, garbled, units[0] if units[0] in _METRES else 'm')


def _unit(heading: str) -> str:
    """It is in brackets, or ends a name such as `x_cm`."""
    name, unit = name_and_unit(heading.casefold())
    stem, _, ending = name.replace(' ', '_').rpartition('_')
    return unit or (ending if stem and ending in (*_METRES, *_DEGREES) else '')


def _with_hemispheres(table: Table, index: int) -> list[str]:
    """The cells, with any hemisphere that stands in the next column or in the heading's unit."""
    sides = [cell.upper() for cell in table.column(index + 1)]
    # A compass in the next column has all four letters.
    if max(sum(map(sides.count, pair)) for pair in ('NS', 'EW')) <= 0.8 * sum(map(bool, sides)):
        unit = re.fullmatch(r'(?:°|deg\w*)? ?(s|w)(?:outh|est)?', _unit(table.headings[index]))
        sides = [unit[1].upper() if unit else ''] * len(sides)
    # A row that lacks its hemisphere may lie in either, so a question mark makes it unreadable.
    lacking = '?' if any(sides) else ''
    return [cell + (side or lacking) if cell[-1:].isdigit() and cell.strip('0.,') else cell.upper()
            for cell, side in zip(table.column(index), sides, strict=True)]


def _axis_by_letters(cells: list[str]) -> str:
    letters = mode([re.sub('[^NSEW]', '', cell) for cell in cells[::len(cells) // 99 + 1]
                    if not is_empty(cell)] or [''])
    return {'N': 'latitude', 'S': 'latitude', 'E': 'longitude', 'W': 'longitude'}.get(letters, '')


def _on_earth(columns: list[list[str]], mark: str) -> Places:
    """Receivers write 50 degrees and 1.1094 minutes as 5001.1094."""
    points = np.transpose([[_to_angle(cell, mark) for cell in column] for column in columns])
    latitudes = [cell for cell in columns[1][::len(points) // 99 + 1] if re.search('[1-9]', cell)]
    in_minutes = 2 * sum(bool(re.match(r'\D*(\d{4}[.,]\d|\d{3}[.,]\d+\s*[NS])', cell))
                         for cell in latitudes) > len(latitudes)
    if in_minutes:
        degrees, minutes = np.divmod(abs(points), 100)
        points = np.sign(points) * np.where(minutes < 60, degrees + minutes / 60, math.nan)
    garbled = _drop_unreadable(points, columns, (360, 90))
    points[(points == 0).all(axis=1)] = math.nan  # A receiver that has no fix writes two zeros.
    placed = points[~np.isnan(points[:, 0])]
    if not len(placed):
        raise InputError('no row has a latitude and longitude in degrees; for metres, write (m) '
                         'after the headings' if garbled.any() else 'the receiver never had a fix')
    # The middle one is no wild fix.
    earth = Projection(*placed[placed.sum(axis=1).argsort()[len(placed) // 2]].tolist())
    return Places(np.column_stack(earth.to_metres(*points.T)), garbled,
                  'degrees and minutes' if in_minutes else 'degrees', earth)


def _to_angle(cell: str, mark: str) -> float:
    """Reads -7.5, 7.5 W, W7 30.0 and 7°30'00"W alike. It gives nan for what is none of these."""
    size = to_number(cell, mark)
    if not math.isnan(size) or not (found := _ANGLE.fullmatch(cell)):
        return size
    before, sign, *parts, after = found.groups('')
    size = sum(to_number(part, mark) / 60 ** place for place, part in enumerate(parts) if part)
    return -size if sign not in '+' or before + after in ('S', 'W') else size


def _drop_unreadable(points: np.ndarray, columns: list[list[str]],
                     most: tuple[float, float]) -> np.ndarray:
    """Make nan of each point that is not whole and within bounds; return which were not empty."""
    garbled = np.zeros(len(points), bool)
    wrong = ~(abs(points) <= most)
    for row, axis in np.argwhere(wrong).tolist():
        garbled[row] |= not is_empty(columns[axis][row])
    points[wrong.any(axis=1)] = math.nan
    return garbled


def _refuse_degrees(points: np.ndarray) -> None:
    """Read as metres, a walk over a whole site would be one patch, and might be called clear."""
    if len(np.unique(points, axis=0)) < 3:
        return
    low, middle, high = np.percentile(points, (10, 50, 90), axis=0)  # Some rows may be wild.
    smaller, larger = sorted(abs(middle))
    if (high - low).max() < _SPAN_OF_DEGREES and smaller <= 90 and 1 < larger <= 180 and (
            np.ptp(points, axis=0).max() < _SPAN_OF_DEGREES or (high - low).min() > 0):
        raise InputError('the positions look like degrees; add --degrees if they are longitude and '
                         'latitude in that order, or for metres write (m) after the headings')
