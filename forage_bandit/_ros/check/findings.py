"""What a check has found, as text and as a parameter file. Nothing here needs ROS."""

import textwrap
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from ..common.parameter_file import as_text

_WIDTH = 100


class Level(Enum):
    OK = 'ok'
    NOTE = 'note'  # A mission would start, but perhaps not do what is wanted.
    FAIL = 'FAIL'  # It would not start.


@dataclass(frozen=True)
class Finding:
    """`changes` are the parameters that mend it, where those are certain."""

    level: Level
    subject: str
    text: str
    changes: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        mends = ', '.join(f'{name} to {str(value).lower() if isinstance(value, bool) else value}'
                          for name, value in self.changes.items())
        head = f'{self.level.value:5}{self.subject:11}'
        return textwrap.fill(f'{self.text}; set {mends}' if mends else self.text, _WIDTH,
                             initial_indent=head, subsequent_indent=' ' * len(head),
                             break_long_words=False, break_on_hyphens=False)


def parameter_file(given: dict[str, Any], findings: list[Finding]) -> str:
    for finding in findings:
        given = given | finding.changes
    return '# Written by forage check. docs/reference.md lists all parameters.\n' + as_text(
        {name: list(value) if isinstance(value, tuple) else value
         for name, value in given.items() if value not in ((), None)})
