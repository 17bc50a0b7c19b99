"""Arguments and output that several subcommands share."""

import argparse
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from .._checks import InputError, whole
from .progress import progress, show_warnings_plainly

PICTURES = ('.png', '.svg', '.pdf')


def add_field_arguments(parser: argparse.ArgumentParser, more: str = '') -> None:
    parser.add_argument('--map', metavar='YAML', help='a map_server map (default: the demo floor, '
                        'or the ground that a survey covers)')
    parser.add_argument('--field', metavar='KIND',
                        help='gas (default), radio or radiation with Gaussian noise; the real '
                             'sensors geiger, lux, rssi, mox or detector; a drum, beacon, plume '
                             'or plume_mox to locate; wifi to map; or a survey CSV' + more)
    parser.add_argument('--column', metavar='NAME', help="the survey's column of readings")


def add_patch_arguments(parser: Any) -> None:
    parser.add_argument('--patch-size', type=float, default=1.0, metavar='M',
                        help='side of a patch in metres (default: 1.0)')
    parser.add_argument('--robot-radius', type=float, default=0.22, metavar='M',
                        help='in metres (default: 0.22)')


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--seed', type=int, default=0, metavar='N',
                        help='of the first run (default: 0)')
    parser.add_argument('--jobs', type=int, default=os.cpu_count(), metavar='N',
                        help='processes (default: one a core)')


def assignments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        if '=' not in text:
            raise InputError(f'expected NAME=VALUE, not {text!r}')
    return dict(text.split('=', 1) for text in texts)


def output_path(path: Path, *suffixes: str, inputs: Iterable[Path] = ()) -> Path:
    """Checked, and its folder made, before any long work."""
    path = path.expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f'{path} must end in {", ".join(suffixes)}')
    if path.resolve() in (each.resolve() for each in inputs):
        raise InputError(f'{path} is an input, and is not overwritten')
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    show_warnings_plainly()


@contextmanager
def repeater(options: argparse.Namespace) -> Iterator[Callable[..., list[Any]]]:
    """Gives `repeat(label, trial, runs)`, which runs `trial(seed)` on all cores."""
    first = whole('--seed', options.seed, 0)
    pool = ProcessPoolExecutor(whole('--jobs', options.jobs, 1, 1024), get_context('spawn'),
                               _start_worker)
    try:
        yield lambda label, trial, runs: list(
            progress(pool.map(trial, range(first, first + runs)), runs, label))
    finally:
        pool.shutdown(cancel_futures=True)
