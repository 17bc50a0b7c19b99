"""Checks of user input, and settings records that are defined once and check themselves."""

import contextlib
import dataclasses
import difflib
import math
import numbers
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import yaml

Point = tuple[float, float]
MAX_REWARD = 1e100  # so that sums of squares stay finite
MAX_WIND = 100.0  # In metres a second.
_SLIP = 0.82  # How alike two names are, at least, that differ by a slip of the finger.


class InputError(ValueError):
    """A mistake in what the user gave. Any other exception is ours, and keeps its traceback."""


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return the value as a finite float in [low, high], or raise an InputError naming it."""
    if (isinstance(value, bool) or not isinstance(value, numbers.Real)
            or not -sys.float_info.max <= _plain(value) <= sys.float_info.max):
        raise InputError(f'{name} must be a finite number, not {value!r}')
    if not low <= float(value) <= high:
        limits = f'at least {low:g}' if high == math.inf else f'between {low:g} and {high:g}'
        raise InputError(f'{name} must be {limits}, not {value!r}')
    return float(value)


def _plain(value: Any) -> Any:
    return value if isinstance(value, int) else float(value)  # a huge int is no float


def positive(name: str, value: Any, high: float = math.inf) -> float:
    if number(name, value) <= 0:
        raise InputError(f'{name} must be above 0, not {value!r}')
    return number(name, value, 0, high)


def whole(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    if not number(name, value, low, high).is_integer():
        raise InputError(f'{name} must be a whole number, not {value!r}')
    return int(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise InputError(f'{name} must be one of {", ".join(map(str, choices))}, not {value!r}')
    return value


def typed_value(text: str) -> Any:
    """A number, a flag or a list as typed on a command line; anything else stays text."""
    for parse in (int, float, yaml.safe_load):  # YAML alone would leave 1e-3 as text
        with contextlib.suppress(ValueError, yaml.YAMLError):
            return parse(text)
    return text


def from_text(texts: Mapping[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Parameters as typed on a command line; their record checks them later.

    That of a channel, such as `co.serial_number`, has the type of the first sensor's.
    """
    return {name: text if isinstance(defaults.get(name.rpartition('.')[2]), str)
            else typed_value(text) for name, text in texts.items()}


def setting(default: Any, text: str, low: float = -math.inf, high: float = math.inf, *,
            choices: Sequence[str] = (), live: bool = False, kind: type = float) -> Any:
    """Define a field of a Settings record. The default gives the type.

    A tuple holds numbers, and None is a value of that `kind` that may be left out. Its record must
    itself check one of the kind `object`. A `live` one may be changed while the mission runs.
    """
    return dataclasses.field(default=default, metadata={
        'text': text, 'low': low, 'high': high, 'choices': choices, 'live': live,
        'kind': kind if default is None else type(default)})


def describe_range(field: dataclasses.Field) -> str:
    low, high, choices = (field.metadata[key] for key in ('low', 'high', 'choices'))
    if choices:
        return ', '.join(choices)
    if math.isfinite(high):
        return f'{low:g} to {high:g}'
    return f'{low:g} or more' if math.isfinite(low) else ''


def _misspelling_of(name: str, known: Collection[str]) -> str | None:
    """A name with a word more or less, such as AMCL's `base_frame_id`, is another parameter."""
    words = re.split('[-_]', name.lower())
    for each in difflib.get_close_matches('_'.join(words), list(known), cutoff=_SLIP):
        if len(words) == each.count('_') + 1 or ''.join(words) == each.replace('_', ''):
            return each
    return None


def refuse_misspelt(names: Iterable[str], known: Collection[str]) -> list[str]:
    """For names that may be meant for other programs. Return the rest that are not known."""
    unknown = [name for name in names if name not in known]
    for name in unknown:
        if meant := _misspelling_of(name, known):
            raise InputError(f'unknown parameter {name}; is it {meant}?')
    return unknown


def with_nearest(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, list(known), 1)
    return name + (f' (is it {near[0]}?)' if near else '')


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name, list(known), 1)
            raise InputError(f'unknown parameter {name}' + (f'; is it {near[0]}?' if near else ''))


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of the records from which ROS parameters and their reference are derived."""

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the values that this record takes."""
        return {field.name: values[field.name] for field in dataclasses.fields(cls)
                if field.name in values}

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))


def _checked(field: dataclasses.Field, value: Any) -> Any:
    name = field.name
    kind = field.metadata['kind']
    limits = field.metadata['low'], field.metadata['high']
    if (field.default is None and value is None) or kind is object:
        return value
    if kind is float:
        return number(name, value, *limits)
    if kind is int:
        return whole(name, value, *limits)
    if kind is tuple:
        if isinstance(value, str) or not hasattr(value, '__iter__'):
            raise InputError(f'{name} must be a list of numbers, not {value!r}')
        return tuple(number(name, item, *limits) for item in value)
    if not isinstance(value, kind):
        wanted = 'true or false' if kind is bool else 'text (in quotes, if it is not a word)'
        raise InputError(f'{name} must be {wanted}, not {value!r}')
    return one_of(name, value, field.metadata['choices']) if field.metadata['choices'] else value
