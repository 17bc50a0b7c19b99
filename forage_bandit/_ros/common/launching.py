"""What the launch files share."""

import inspect
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.conditions import IfCondition, InvalidConditionExpressionError
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from ..._checks import InputError, from_text, refuse_misspelt, with_nearest
from ..._mission.channels import PARAMETERS
from ..._mission.settings import MissionSettings

# A flag that may be left out has no default to show its type.
_FLAGS = {field.name for field in fields(MissionSettings) if field.metadata['kind'] is bool}


def is_true(context: LaunchContext, name: str) -> bool:
    """Read a boolean argument by launch's own rule, which refuses any other word."""
    text = context.launch_configurations[name]
    try:
        return IfCondition(text).evaluate(context)
    except InvalidConditionExpressionError as error:
        raise InputError(f'{name} must be true, false, 1 or 0, not {text!r}') from error


def launch_values(context: LaunchContext, names: Iterable[str],
                  defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Parameter values from those of the launch arguments that are not empty."""
    given = context.launch_configurations
    texts = {name: given[name] for name in names if given[name]}
    return from_text(texts, defaults) | {
        name: is_true(context, name) for name in texts
        if name in _FLAGS or isinstance(defaults.get(name), bool)}


def own_arguments(context: LaunchContext) -> set[str]:
    """Those that were given to the running launch file, and do not only lie in its scope.

    The context does not tell the two apart. The action that includes the file does, and launch
    offers no way to it but the call stack. If it is not found there, all count as given.
    """
    for frame in inspect.stack(context=0):
        for value in frame.frame.f_locals.values():
            if isinstance(value, IncludeLaunchDescription):
                return {perform_substitutions(context, normalize_to_list_of_substitutions(given))
                        for given, _ in value.launch_arguments}
    return set(context.launch_configurations)


def further_parameters(context: LaunchContext, declared: Collection[str],
                       known: Collection[str]) -> list[str]:
    """Any `known` parameter may be given as an argument. launch would ignore it in silence."""
    names = sorted(own_arguments(context) - set(declared))
    known = [*known, *(name for name in names if name.partition('.')[2] in PARAMETERS)]
    everything = [*declared, *known]
    for name in refuse_misspelt(names, everything):
        get_logger('forage_bandit').warning(
            f'the unknown argument {with_nearest(name, everything)} is ignored')
    return [name for name in names if name in known]
