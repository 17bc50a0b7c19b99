"""Checks of user input, and settings records that are defined once and check themselves."""

import contextlib
import dataclasses
import math
import numbers
from collections.abc import Sequence
from typing import Any

import yaml

Point = tuple[float, float]


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return the value as a finite float in [low, high], or raise a ValueError naming it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f'{name} must be a finite number, not {value!r}')
    if not low <= float(value) <= high:
        limits = f'at least {low:g}' if high == math.inf else f'between {low:g} and {high:g}'
        raise ValueError(f'{name} must be {limits}, not {value!r}')
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    if number(name, value) <= 0:
        raise ValueError(f'{name} must be above 0, not {value!r}')
    return number(name, value, 0, high)


def whole(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    if not number(name, value, low, high).is_integer():
        raise ValueError(f'{name} must be a whole number, not {value!r}')
    return int(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise ValueError(f'{name} must be one of {", ".join(map(str, choices))}, not {value!r}')
    return value


def typed_value(text: str) -> Any:
    """A number, a flag or a list as typed on a command line; anything else stays text."""
    for parse in (int, float, yaml.safe_load):  # YAML alone would leave 1e-3 as text
        with contextlib.suppress(ValueError, yaml.YAMLError):
            return parse(text)
    return text


def setting(default: Any, text: str, low: float = -math.inf, high: float = math.inf, *,
            choices: Sequence[str] = ()) -> Any:
    """Define a field of a Settings record. The default gives the type; a tuple holds numbers."""
    return dataclasses.field(
        default=default, metadata={'text': text, 'low': low, 'high': high, 'choices': choices})


def describe_range(field: dataclasses.Field) -> str:
    low, high, choices = (field.metadata[key] for key in ('low', 'high', 'choices'))
    if choices:
        return ', '.join(choices)
    if math.isfinite(high):
        return f'{low:g} to {high:g}'
    return f'{low:g} or more' if math.isfinite(low) else ''


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of the records from which ROS parameters and their reference are derived."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))


def _checked(field: dataclasses.Field, value: Any) -> Any:
    name, kind = field.name, type(field.default)
    limits = field.metadata['low'], field.metadata['high']
    if kind is float:
        return number(name, value, *limits)
    if kind is int:
        return whole(name, value, *limits)
    if kind is tuple:
        if isinstance(value, str) or not hasattr(value, '__iter__'):
            raise ValueError(f'{name} must be a list of numbers, not {value!r}')
        return tuple(number(name, item, *limits) for item in value)
    if not isinstance(value, kind):
        wanted = 'true or false' if kind is bool else 'text'
        raise ValueError(f'{name} must be {wanted}, not {value!r}')
    return one_of(name, value, field.metadata['choices']) if field.metadata['choices'] else value
