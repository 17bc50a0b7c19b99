"""The keyword options of `make_policy`, each checked as it is taken."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._checks import MAX_REWARD, InputError, number, one_of
from .arms import Arms


class Options:
    def __init__(self, policy: str, given: dict[str, Any]) -> None:
        self._policy = policy
        self._given = {name: value for name, value in given.items() if value is not None}
        self._known: set[str] = {'start'}

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def take(self, name: str, default: Any, check: Callable[..., Any], *limits: Any) -> Any:
        self._known.add(name)
        return check(name, self._given[name], *limits) if name in self._given else default

    def choice(self, name: str, *choices: Any) -> Any:
        """The first choice is the default."""
        return self.take(name, choices[0], one_of, choices)

    def refuse_others(self) -> None:
        unknown = sorted(self._given.keys() - self._known)
        if unknown:
            raise InputError(f'unknown option {", ".join(unknown)}: with these settings '
                             f'{self._policy} takes {", ".join(sorted(self._known))}')


def finite_array(name: str, value: Any) -> np.ndarray:
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f'{name} must hold numbers only') from None
    if not (abs(array) <= MAX_REWARD).all():
        raise InputError(f'{name} must hold finite numbers only, none beyond {MAX_REWARD:g}')
    return array


def per_arm(name: str, value: Any, arms: Arms) -> np.ndarray:
    """From one number, a sequence in the arms' order, or a mapping by arm."""
    if isinstance(value, Mapping):
        missing = [arm for arm in arms.names if arm not in value]
        if missing:
            raise InputError(f'{name} has no value for the arm {missing[0]!r}')
        value = [value[arm] for arm in arms.names]
    array = finite_array(name, value)
    if array.shape not in ((), (arms.count,)):
        raise InputError(f'{name} must be one number or {arms.count}, not the shape {array.shape}')
    return np.zeros(arms.count) + array


def covariance(name: str, value: Any, count: int) -> np.ndarray:
    matrix = finite_array(name, value)
    if matrix.shape != (count, count):
        raise InputError(f'{name} must be {count} x {count}, not the shape {matrix.shape}')
    slack = 1e-8 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack * count:
        raise InputError(f'{name} must be symmetric and positive semidefinite')
    return matrix


def cost_table(value: Any, count: int) -> np.ndarray:
    table = finite_array('costs', value)
    if table.shape != (count, count) or (table < 0).any():
        raise InputError(f'costs must be {count} x {count} numbers, none below 0')
    return table


def interval(name: str, value: Any) -> tuple[float, float]:
    ends = finite_array(name, value)
    if ends.shape != (2,) or number(name, value[0]) >= number(name, value[1]):
        raise InputError(f'{name} must be (low, high) with low below high, not {value!r}')
    return float(value[0]), float(value[1])
