"""What the launch files share."""

from collections.abc import Mapping
from typing import Any

from launch_ros.parameter_descriptions import ParameterValue

from ..._checks import from_text


def typed(parameters: dict[str, Any]) -> dict[str, Any]:
    """Keeps text as text, where launch would read a file named `on` or `1` as YAML."""
    return {name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
            for name, value in parameters.items()}


def launch_values(arguments: dict[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Parameter values from the launch arguments that are not empty."""
    return from_text({name: text for name, text in arguments.items() if text}, defaults)
