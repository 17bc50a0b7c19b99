"""Parameter files for our nodes. Nothing here needs ROS."""

import atexit
import math
import os
import tempfile
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from ..._checks import InputError

_VALUES = 'ros__parameters'


class _Quoting(yaml.SafeDumper):
    """ROS reads a bare `y`, `n` or `1e3` as a flag or a number, though PyYAML does not."""


_Quoting.add_representer(str, lambda dumper, text: dumper.represent_scalar(
    'tag:yaml.org,2002:str', text, style='"'))


def as_value(value: Any) -> str:
    """A ROS list holds one type, so all its numbers are written as floats."""
    if isinstance(value, list):
        value = [float(each) if type(each) is int else each for each in value]
    return yaml.dump([value], Dumper=_Quoting, default_flow_style=True, width=math.inf)[1:-2]


def as_text(values: dict[str, Any]) -> str:
    lines = [f'    {name}: {as_value(value)}' for name, value in values.items()] or ['    {}']
    return '\n'.join(['/**:', f'  {_VALUES}:', *lines, ''])


def for_every_node(values: dict[str, Any]) -> str:
    """The path of a file that lasts as long as this process."""
    return _temporary(as_text(values))


def without(file: Path, names: Collection[str]) -> str:
    """A copy that lacks some parameters, since a node's own section beats any later `/**`."""
    root = _compose(file)
    for _, values in _sections(root):
        values.value = [pair for pair in values.value if pair[0].value not in names]
    return _temporary(yaml.serialize(root))  # as nodes, so that each value keeps its spelling


def node_names(file: Path) -> set[str]:
    """The last word of each section's name, such as `forager` or `**`."""
    return {name.rpartition('/')[2] for name, _ in _sections(_compose(file))}


def for_the_simulator(file: Path) -> dict[str, Any]:
    """The values of all sections, with the simulator's topics in place of Nav2 and TF."""
    values: dict[str, Any] = {}
    for _, section in _sections(_compose(file)):
        values |= yaml.safe_load(yaml.serialize(section))
    # ROS takes a date for text, and PyYAML does not.
    values |= {name: str(value) for name, value in values.items() if isinstance(value, date)}
    return values | {'navigation': 'topic', 'pose_source': 'topic'}


def _compose(file: Path) -> Any:
    try:
        root = yaml.compose(file.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f'{file} is not valid YAML: {" ".join(str(error).split())}') from error
    if not _sections(root):
        raise InputError(f'{file} has no section with {_VALUES}')
    return root


def _sections(node: Any, name: str = '') -> list[tuple[str, Any]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [section for key, value in pairs if isinstance(value, yaml.MappingNode) for section in (
        [(name, value)] if key.value == _VALUES else _sections(value, key.value))]


def _temporary(text: str) -> str:
    handle, path = tempfile.mkstemp('.yaml', 'forage_')
    with os.fdopen(handle, 'w', encoding='utf-8') as file:
        file.write(text)
    atexit.register(os.unlink, path)
    return path
