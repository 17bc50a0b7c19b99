"""Arguments and output that several subcommands share."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar('_T')
_BAR = 30


def add_field_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--field', metavar='KIND',
                        help='gas (default), radio, radiation, or a survey CSV with x and y')
    parser.add_argument('--column', metavar='NAME', help="the survey's column of readings")


def add_patch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--patch-size', type=float, default=1.0, metavar='M',
                        help='side of a patch in metres (default: 1.0)')
    parser.add_argument('--robot-radius', type=float, default=0.22, metavar='M',
                        help='in metres (default: 0.22)')


def progress(items: Iterable[_T], total: int, label: str) -> Iterator[_T]:
    """Pass items on behind a bar, which is redrawn in a terminal and rarely printed elsewhere."""
    terminal, shown = sys.stderr.isatty(), 0
    for done, item in enumerate(items, 1):
        filled = _BAR * done // total
        if terminal or filled // 10 > shown // 10:
            print(f'{label} [{"#" * filled:.<{_BAR}}] {done}/{total}', file=sys.stderr, flush=True,
                  end='\r' if terminal and done < total else '\n')
        shown = filled
        yield item
