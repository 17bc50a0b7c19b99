"""How a mission keeps a result that is dear to work out, until what it came from changes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

_Method = TypeVar('_Method', bound=Callable[..., Any])


def cached_by(version: Callable[..., object]) -> Callable[[_Method], _Method]:
    """Keep a method's last result for as long as `version`, given the same arguments, is the same.

    The version names all that the result came from. What changes in place, as the evidence log
    does, counts its changes for this. A frozen value stands for itself. A method that returns
    nothing thus runs once for each version.
    """
    def decorate(method: _Method) -> _Method:
        @wraps(method)
        def cached(self: Any, *arguments: Any) -> Any:
            present = version(self, *arguments)
            kept = vars(self).get(method.__qualname__)
            if kept is None or kept[0] != present:
                kept = vars(self)[method.__qualname__] = present, method(self, *arguments)
            return kept[1]
        return cast(_Method, cached)
    return decorate
