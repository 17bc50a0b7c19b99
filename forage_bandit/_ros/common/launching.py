"""What the launch files share."""

import inspect
from collections.abc import Mapping
from typing import Any

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from ..._checks import from_text


def launch_values(arguments: dict[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Parameter values from the launch arguments that are not empty."""
    return from_text({name: text for name, text in arguments.items() if text}, defaults)


def inherited(name: str, context: LaunchContext) -> bool:
    """Whether an argument was not given to the running launch file, but only lies in its scope.

    The context does not tell the two apart. The action that includes the file does, and launch
    offers no way to it but the call stack. If it is not found there, all count as given.
    """
    for frame in inspect.stack(context=0):
        for value in frame.frame.f_locals.values():
            if isinstance(value, IncludeLaunchDescription):
                return name not in {
                    perform_substitutions(context, normalize_to_list_of_substitutions(given))
                    for given, _ in value.launch_arguments}
    return False
