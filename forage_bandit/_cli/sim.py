"""Run a simulated mission: the nodes as processes over DDS, on this machine only.

examples:
  forage sim
  forage sim --map depot.yaml --steps 600 --log run.jsonl
  forage sim --field survey.csv --column rssi_1 --map flat.yaml
  forage sim --threshold 0.35 --source-count 0
  forage sim --explore --robots 4 --log run.jsonl
  forage sim --params-file config/paper.yaml
  forage sim --set policy=exp3s --set motion=switching
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from .._checks import from_text
from .common import add_field_arguments, assignments
from .watch import HOST, wait_for_ctrl_c

_LAST_LOOK = 3.0  # Seconds in which an open page gets the end of a run that a script has started.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_field_arguments(parser)
    parser.add_argument('--steps', type=int, metavar='N', help='pulls to make (default: 400)')
    parser.add_argument('--seed', type=int, metavar='N', help='of everything random (default: 0)')
    parser.add_argument('--speed', type=float, metavar='X', help='times real time (default: 20)')
    parser.add_argument('--threshold', type=float, metavar='X',
                        help='find every place above this reading')
    parser.add_argument('--source-count', type=int, metavar='N', help='0 for none (default: all)')
    parser.add_argument('--explore', action='store_const', const=True,
                        help='start with no map, and make it by lidar')
    parser.add_argument('--robots', type=int, metavar='N', help='of a team (default: 1)')
    parser.add_argument('--log', metavar='FILE', help="append the run's record, for forage report")
    parser.add_argument('--watch', action='store_true', help='serve a live page of the run')
    parser.add_argument('--params-file', type=Path, metavar='YAML',
                        help='a ROS parameter file; the other options override it')
    parser.add_argument('--set', action='append', default=[], metavar='NAME=VALUE',
                        help='any parameter of the nodes; may be repeated')


def run(options: argparse.Namespace) -> int:
    from .._ros.common.parameter_file import for_the_simulator
    from .._ros.sim.run import run_processes, sim_parameters
    from .._ros.sim.settings import DEFAULTS

    flags = {'map': options.map, 'max_steps': options.steps, 'seed': options.seed,
             'speed': options.speed, 'log_file': options.log, 'field': options.field,
             'column': options.column, 'threshold': options.threshold,
             'source_count': options.source_count, 'explore': options.explore,
             'robots': options.robots}
    given = for_the_simulator(options.params_file) if options.params_file else {}
    given |= {name: value for name, value in flags.items() if value is not None}
    given |= from_text(assignments(options.set), DEFAULTS)
    if not options.watch:
        return run_processes(sim_parameters(given))
    with tempfile.TemporaryDirectory() as folder:
        return _run_watched(sim_parameters({'log_file': f'{folder}/sim.jsonl'} | given))


def _run_watched(parameters: dict[str, Any]) -> int:
    from .._report.live import serving
    from .._ros.common.names import robot_namespaces
    from .._ros.sim.run import file_of_robot, run_processes

    log = Path(parameters['log_file']).expanduser().resolve()
    logs = [file_of_robot(log, space) for space in robot_namespaces(parameters.get('robots', 1))]
    with serving(logs or [log], HOST, 0) as (address,):
        print(f'watch: {address}', flush=True)
        code = run_processes(parameters)
        if sys.stdout.isatty():
            print(f'the page stays at {address} until Ctrl-C', flush=True)
            wait_for_ctrl_c()
        else:
            time.sleep(_LAST_LOOK)
    return code
