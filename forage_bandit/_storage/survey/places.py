"""A survey's positions in metres, from whatever unit its headings name."""

import math
import re
import warnings

import numpy as np

from ..._checks import InputError
from ..._maps.earth import Projection
from ..._maps.grid import MAX_METRES
from .numbers import to_number
from .table import Rows, Table, axis_of, name_and_unit

_METRES = {name: metres for metres, names in {
    1.0: 'm meter meters metre metres', 0.01: 'cm', 0.001: 'mm', 1000.0: 'km',
    0.3048: 'ft feet foot', 0.0254: 'in inch inches', 0.9144: 'yd yards'}.items()
    for name in names.split()}
_DEGREES = ('°', 'deg', 'degree', 'degrees')
# No walk in metres stays within so small a span, and in degrees it is some 20 km.
_SPAN_OF_DEGREES = 0.2
_ANGLE = re.compile(r"""([NSEW]?)\s*([-+\N{MINUS SIGN}]?)([\d.,]+)
                        (?:\s*°(?:\s*([\d.,]+)\s*['\N{PRIME}]
                        (?:\s*([\d.,]+)\s*(?:"|''|\N{DOUBLE PRIME}))?)?)?\s*([NSEW]?)""",
                    re.VERBOSE | re.IGNORECASE)


def to_angle(cell: str, mark: str) -> float:
    """Reads -7.5, 7.5 W and 7°30'00"W alike. It gives nan for what is none of these."""
    if not (found := _ANGLE.fullmatch(cell)):
        return to_number(cell, mark)
    before, sign, *parts, after = found.groups('')
    size = sum(to_number(part, mark) / 60 ** place for place, part in enumerate(parts) if part)
    return -size if sign not in '+' or (before + after).upper() in ('S', 'W') else size


def _unit(heading: str) -> str:
    """It is in brackets, or ends a name such as `x_cm`."""
    name, unit = name_and_unit(heading.casefold())
    stem, _, ending = name.replace(' ', '_').rpartition('_')
    return unit or (ending if stem and ending in (*_METRES, *_DEGREES) else '')


class Places:
    """`in_degrees` says that the two columns are longitude and latitude, whatever their names."""

    def __init__(self, table: Table, in_degrees: bool) -> None:
        self._table = table
        headings = [table.headings[index] for index in table.position]
        self._headings = headings
        self._units = list(map(_unit, headings))
        axes = list(map(axis_of, headings))
        self._swapped = axes == ['latitude', 'longitude']
        self._in_degrees = in_degrees or all(unit in _DEGREES for unit in self._units) or (
            all(axes) and not any(unit in _METRES for unit in self._units))

    def with_readings(self, column: int) -> Rows:
        """The cells of the position and of a column. A hemisphere that stands in a heading's unit,
        or in the next column, is put into the cell."""
        table = self._table
        rows = table.columns(*table.position, column)
        for axis, index in enumerate(table.position if self._in_degrees else ()):
            unit = re.fullmatch(r'(?:°|deg\w*)? ?(?:([sw])|(s)outh|(w)est)', self._units[axis])
            if all(cell.upper() in ('N', 'S', 'E', 'W') for cell in table.filled(index + 1)):
                sides = [side for _, (side,) in table.columns(index + 1)]
            else:
                sides = [''] * len(rows)
            for (_, cells), side in zip(rows, sides, strict=True):
                if cells[axis][-1:].isdigit():
                    cells[axis] += side or (''.join(unit.groups('')) if unit else '')
        return rows

    def number(self, cell: str, mark: str) -> float:
        return (to_angle if self._in_degrees else to_number)(cell, mark)

    def in_metres(self, points: np.ndarray, lines: list[int]
                  ) -> tuple[np.ndarray, Projection | None]:
        """`points` are as the file has them, and are nan where it has none."""
        if self._in_degrees:
            return self._projected(points[:, ::-1] if self._swapped else points, lines)
        if not any(self._units):
            _refuse_degrees(points[~np.isnan(points).any(axis=1) & points.any(axis=1)])
        for heading, unit in zip(self._headings, self._units, strict=True):
            if unit and unit not in _METRES:
                warnings.warn(f'{heading.strip()} is taken to be in metres', stacklevel=1)
        points = points * [_METRES.get(unit, 1.0) for unit in self._units]
        if (abs(points) > MAX_METRES).any():
            raise InputError(f'a position is over the limit of {MAX_METRES:g} m')
        return points, None

    @staticmethod
    def _projected(points: np.ndarray, lines: list[int]) -> tuple[np.ndarray, Projection]:
        wrong = (abs(points) > (360, 90)).any(axis=1)
        if wrong.any():
            longitude, latitude = points[wrong.argmax()]
            raise InputError(f'line {lines[wrong.argmax()]}: {latitude:g} and {longitude:g} are no '
                             'latitude and longitude in degrees; for metres, write (m) after the '
                             'headings')
        # A receiver that has no fix writes two zeros.
        points = np.where((points == 0).all(axis=1)[:, None], math.nan, points)
        placed = points[~np.isnan(points).any(axis=1)]
        if not len(placed):
            raise InputError('every latitude and longitude is 0, so the receiver had no fix')
        earth = Projection(*placed[0].tolist())
        return np.column_stack(earth.to_metres(*points.T)), earth


def _refuse_degrees(points: np.ndarray) -> None:
    """Read as metres, a walk over a whole site would be one patch, and might be called clear."""
    sizes = np.sort(abs(points).max(axis=0, initial=0))
    if (len(np.unique(points, axis=0)) > 2 and np.ptp(points, axis=0).max() < _SPAN_OF_DEGREES
            and sizes[0] <= 90 and 1 < sizes[1] <= 180):
        raise InputError('the positions look like degrees; add --degrees if they are longitude and '
                         'latitude in that order, or for metres write (m) after the headings')
