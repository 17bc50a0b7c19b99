"""The `forage` command: parsing, and errors as one line."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from .._checks import InputError
from .._threads import limit_blas_threads
from . import bench, check, graph, report, reproduce, sim, watch
from .progress import show_warnings_plainly

_COMMANDS = (sim, check, graph, report, watch, bench, reproduce)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f'{self.prog}: error: {message} (see {self.prog} --help)\n')


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog='forage', description='Find and stay at the richest spot of a map.',
                     epilog='example: forage sim --steps 200')
    parser.add_argument('--version', action='version', version=f'forage {__version__}')
    commands = parser.add_subparsers(dest='command', required=True, metavar='COMMAND')
    for module in _COMMANDS:
        summary, _, examples = (module.__doc__ or '').partition('\n\n')
        command = commands.add_parser(module.__name__.rpartition('.')[2], help=summary,
                                      description=summary, epilog=examples,
                                      formatter_class=argparse.RawDescriptionHelpFormatter)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    limit_blas_threads()
    options = make_parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            show_warnings_plainly()
            return options.run(options) or 0
    except (InputError, OSError) as error:
        text = ' '.join(str(error).split())
        if isinstance(error, OSError) and error.filename:
            text = f'{error.filename}: {error.strerror}'
        print(f'forage {options.command}: error: {text}', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
