"""A policy of the user's own, named as `module:Class`, with any `:option=value` after it."""

import importlib
import inspect
import re
from typing import Any

from ..._checks import InputError, typed_value
from ..arms import Arms
from .base import Memory, Strategy

_NAME = re.compile(r'[^\W\d][\w.]*:[^\W\d]\w*(:\w+=[^:]*)*')


def is_foreign(name: Any) -> bool:
    return isinstance(name, str) and bool(_NAME.fullmatch(name))


def check_methods(policy: Any) -> None:
    if isinstance(policy, type) or not all(callable(getattr(policy, name, None))
                                           for name in ('next_arm', 'observe')):
        raise InputError('a policy must be an object with next_arm() and observe(arm, reward), '
                         f'not {policy!r}')


def find_class(name: str) -> Any:
    module, attribute = name.split(':')[:2]
    try:
        found = getattr(importlib.import_module(module), attribute, None)
    except ModuleNotFoundError as error:
        raise InputError(f'the policy {name} cannot be imported: {error}; is its folder on '
                         'PYTHONPATH?') from error
    if not callable(found):
        raise InputError(f'the module {module} has no class {attribute}')
    return found


def options_in(name: str) -> dict[str, Any]:
    return {key: typed_value(text)
            for key, text in (each.split('=', 1) for each in name.split(':')[2:])}


def construct(name: str, arms: Arms, offered: dict[str, Any], options: dict[str, Any]) -> Any:
    """The class is given the graph, those of the `offered` values that it names, and `options`."""
    kind = find_class(name)
    signature = inspect.signature(kind)
    named = {key: value for key, value in offered.items()
             if key in signature.parameters and value is not None} | options
    wants_graph = any(key not in (*offered, *options) for key in list(signature.parameters)[:1])
    first = [arms.graph()] if wants_graph else []
    try:
        signature.bind(*first, **named)
    except TypeError as error:
        raise InputError(f'the policy {name} cannot be made: {error}') from error
    return kind(*first, **named)


class Foreign(Strategy):
    def __init__(self, policy: Any, arms: Arms, transit_rewards: bool = True) -> None:
        check_methods(policy)
        self._policy = policy
        self._arms = arms
        self._transit_rewards = transit_rewards
        self._choice: int | None = None

    def choose(self) -> int:
        if self._choice is None:
            self._choice = self._arms.index(self._policy.next_arm(), 'arm from next_arm:')
        return self._choice

    def learn(self, arm: int, reward: float, pulls: int = 1, weight: float = 1.0) -> None:
        self._choice = None
        self._policy.observe(self._arms.names[arm], reward)

    def pass_by(self, arm: int, reward: float) -> None:
        if self._transit_rewards:
            self._policy.observe(self._arms.names[arm], reward)

    def memory(self) -> Memory:
        return Memory()

    def recall(self, memory: Memory) -> None:
        """Its state is its own, so it starts afresh."""
