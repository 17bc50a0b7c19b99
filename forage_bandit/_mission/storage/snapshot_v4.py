"""Turns a state of version 4 into version 5."""

from typing import Any


def migrate(header: dict[str, Any]) -> dict[str, Any]:
    return header | {'pending': None, 'failures': []}
