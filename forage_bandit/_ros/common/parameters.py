"""Declares a Settings record's fields as a node's parameters."""

import dataclasses
import math
import sys
from collections.abc import Collection
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from ..._checks import InputError, Settings, describe_range, refuse_misspelt, with_nearest
from ..._mission.channels import PARAMETERS
from .names import SIM_PARAMETERS

_S = TypeVar('_S', bound=Settings)


def declare(node: Node, kind: type[_S]) -> _S:
    """Read loosely, so that `1` does for `1.0`; check; then declare what is really in force."""
    given = {}
    for field in dataclasses.fields(kind):
        loose = node.declare_parameter(field.name, None, ParameterDescriptor(dynamic_typing=True))
        node.undeclare_parameter(field.name)
        if loose.value is not None:
            given[field.name] = loose.value
    dotted = {name: each.value for name, each in node._parameter_overrides.items()
              if '.' in name and hasattr(kind, 'channels')}
    try:
        settings = kind(**kind.pick(given | dotted))
    except InputError as error:
        raise InputError(f'bad parameter: {error}') from error
    for field in dataclasses.fields(kind):
        value = getattr(settings, field.name)
        value = (list(value) or None) if isinstance(value, tuple | dict) else value
        node.declare_parameter(field.name, value, _descriptor(field), ignore_override=True)
    for name, value in dotted.items():
        channel, _, parameter = name.partition('.')
        if channel in (vars(settings)['channels'] or ()):
            node.declare_parameter(name, value, ParameterDescriptor(read_only=True))
        elif parameter in PARAMETERS:
            node.get_logger().warning(f'{name} is ignored, since channels does not list {channel}')
    return settings


def given_names(node: Node) -> list[str]:
    """rclpy has no public way to list the parameters that were given, declared or not."""
    return list(node._parameter_overrides)


def ignored_parameters(node: Node, known: Collection[str]) -> str:
    """Names those that were given and are not `known`, since ROS drops them in silence.

    They may be other nodes', from a section `/**`. One that is all but ours is refused.
    """
    given = [name for name in given_names(node)
             if '.' not in name and name not in SIM_PARAMETERS and not node.has_parameter(name)]
    unknown = [with_nearest(name, known) for name in refuse_misspelt(given, known)]
    return f'unknown parameters are ignored: {", ".join(unknown)}' if unknown else ''


def _descriptor(field: dataclasses.Field) -> Any:
    kind = type(field.default)
    low = field.metadata['low']
    high = field.metadata['high']
    live = field.metadata['live']  # loosely typed, so that `1` does for `1.0` later too
    descriptor = ParameterDescriptor(description=field.metadata['text'], read_only=not live,
                                     additional_constraints=describe_range(field),
                                     dynamic_typing=kind is tuple or live or field.default is None)
    if kind is float and math.isfinite(low):
        descriptor.floating_point_range = [FloatingPointRange(
            from_value=float(low), to_value=float(min(high, sys.float_info.max)))]
    elif kind is int:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=min(high, 2 ** 63 - 1))]
    return descriptor
