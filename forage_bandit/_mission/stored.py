"""Checks of stored data, which may have been damaged or edited."""

from typing import Any

import numpy as np

from .._checks import InputError, whole
from .._maps.grid import MAX_METRES

MOST = 1e15  # No count in a stored file may be greater.


def array(name: str, value: Any, low: float, high: float,
          shape: tuple[int, ...] | None = None) -> np.ndarray:
    values = np.asarray(value)
    if values.dtype.kind not in 'biuf' or shape not in (None, values.shape):
        raise InputError(f'{name} has the wrong type or shape')
    values = values.astype(float)
    if not ((low <= values) & (values <= high)).all():
        raise InputError(f'{name} must lie between {low:g} and {high:g}')
    return values


def coordinates(name: str, value: Any, count: int) -> list[float]:
    return array(name, value, -MAX_METRES, MAX_METRES, (count,)).tolist()


def counter(name: str, value: Any) -> int:
    return whole(name, value, 0, MOST)


def origin_id(value: Any) -> int:
    return whole('an id', value, 0, 2 ** 32 - 1)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f'{name} must be true or false, not {value!r}')
    return value
