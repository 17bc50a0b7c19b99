"""Serve the report of a run while it goes on. It needs no ROS, and only reads the logs.

examples:
  forage watch run.jsonl
  forage watch run-robot1.jsonl run-robot2.jsonl --host 0.0.0.0
"""

import argparse
import signal
import threading
from pathlib import Path

from .._checks import InputError, whole

HOST = '127.0.0.1'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('log', type=Path, nargs='+', metavar='LOG',
                        help="the forager's log_file, one for each of a team; it may come later")
    parser.add_argument('--host', default=HOST, metavar='ADDRESS',
                        help=f'to listen on; with 0.0.0.0, anyone on the network who has the '
                             f'printed address can read the page (default: {HOST})')
    parser.add_argument('--port', type=int, default=8035, metavar='N',
                        help='0 takes any free one (default: 8035)')


def run(options: argparse.Namespace) -> None:
    from .._report.live import serving
    from .._storage.run_log import opens_as_log

    paths = list(dict.fromkeys(path.expanduser().resolve() for path in options.log))
    for path in paths:
        if path.exists() and not (path.is_file() and opens_as_log(path)):
            raise InputError(f'{path} is not a forage_bandit log')
    if not options.host:
        raise InputError('--host is empty; give an address')
    with serving(paths, options.host, whole('--port', options.port, 0, 65535)) as addresses:
        print(*(f'watch: {address}' for address in addresses),
              *(f'waiting for {path}' for path in paths if not path.exists()), sep='\n', flush=True)
        wait_for_ctrl_c()


def wait_for_ctrl_c() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        threading.Event().wait()
    except KeyboardInterrupt:
        return
