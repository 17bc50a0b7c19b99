"""The wind in a survey's columns: as components along the map's axes, or as speed and direction."""

import re

import numpy as np

from ..._checks import InputError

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


def wind_columns(headings: list[str]) -> list[int]:
    """The indices of both, or of none if the survey has no wind."""
    names = [_name_and_unit(heading)[0] for heading in headings]
    for pair in (*_COMPONENTS, *_POLAR):
        if set(pair) <= set(names):
            return [names.index(name) for name in pair]
    if lone := next(filter(is_wind, headings), ''):
        raise InputError(f'{lone.strip()} lacks its other half; the wind needs wind_x and wind_y, '
                         'or wind_speed and wind_direction')
    return []


def wind_vectors(headings: list[str], cells: np.ndarray) -> np.ndarray:
    """Where the air goes, as x + iy, from rows of those two columns.

    A direction is as a weather station gives it: where the wind comes from, in degrees clockwise
    from north, which is the map's y.
    """
    names, units = zip(*map(_name_and_unit, headings), strict=True)
    first, second = cells.T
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
