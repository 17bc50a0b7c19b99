"""Bars that show on a terminal how far long work has got, and text that does not spoil them."""

import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

_T = TypeVar('_T')
_PATIENCE = 2.0  # Seconds before a bar appears.


def _bar(*items: Any, **options: Any) -> Any:
    from tqdm import tqdm
    return tqdm(*items, disable=None, leave=False, delay=_PATIENCE, **options)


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
    with _bar(total=count, initial=-1, miniters=0,
              bar_format='{desc} |{bar}| {n} of {total} steps done, {elapsed}') as bar:
        def tick() -> None:
            while not over.wait(0.5):
                bar.update(0)

        def begin(name: str) -> None:
            bar.set_description_str(name, refresh=False)
            bar.update()

        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield begin
        finally:
            over.set()
            ticker.join()
