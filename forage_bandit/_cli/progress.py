"""Bars that show on a terminal how far long work has got, and text that does not spoil them."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

_T = TypeVar('_T')
_PATIENCE = 2.0  # Seconds before the bar of the steps appears.


def _bar(*items: Any, **options: Any) -> Any:
    from tqdm import tqdm
    return tqdm(*items, disable=None, leave=False, **options)


def say(text: str, stream: Any = None) -> None:
    from tqdm import tqdm
    tqdm.write(text, stream)


def show_warnings_plainly() -> None:
    warnings.showwarning = lambda text, *_, **__: say(f'warning: {text}', sys.stderr)


def progress(items: Iterable[_T], total: int, label: str) -> Iterable[_T]:
    return _bar(items, total=total, desc=label)


@contextmanager
def steps(count: int) -> Iterator[Callable[[str], None]]:
    """Gives `begin(name)` for each step. The bar's clock goes on within one, however long."""
    over = threading.Event()
    begun: list[str] = []

    def show() -> None:
        if over.wait(_PATIENCE):
            return
        with _bar(total=count, bar_format='{desc} |{bar}| {n} of {total} steps done, {elapsed}',
                  desc=begun[-1], initial=len(begun) - 1) as bar:
            while not over.wait(0.5):
                bar.n = len(begun) - 1
                bar.set_description_str(begun[-1])

    shower = threading.Thread(target=show)
    shower.start()
    try:
        yield begun.append
    finally:
        over.set()
        shower.join()
