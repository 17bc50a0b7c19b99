"""What the launch files share."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from ..._checks import from_text, refuse_misspelt, with_nearest


def launch_values(arguments: dict[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Parameter values from the launch arguments that are not empty."""
    return from_text({name: text for name, text in arguments.items() if text}, defaults)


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
                       known: Collection[str]) -> dict[str, str]:
    """Any `known` parameter may be given as an argument. launch would ignore it in silence."""
    names = sorted(own_arguments(context) - set(declared))
    everything = [*declared, *known]
    for name in refuse_misspelt(names, everything):
        get_logger('forage_bandit').warning(
            f'the unknown argument {with_nearest(name, everything)} is ignored')
    return {name: context.launch_configurations[name] for name in names if name in known}
