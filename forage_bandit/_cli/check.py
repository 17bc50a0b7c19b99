"""Say whether a mission could start on this robot, and what to change. It never moves the robot.

examples:
  forage check
  forage check --reward-topic /gas --write robot.yaml
  forage check --params-file robot.yaml --reward-topic /gas --seconds 120
  forage check --ros-args --params-file robot.yaml -r reward:=/gas -p use_sim_time:=true
"""

import argparse
from pathlib import Path

from .._checks import InputError, from_text, number, refuse_unknown
from .._ros import require_ros
from .common import assignments, output_path

_TOPICS = ('reward', 'map', 'pose')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--params-file', type=Path, metavar='YAML', help="the forager's")
    parser.add_argument('--set', action='append', default=[], metavar='NAME=VALUE',
                        help='any parameter of the forager; may be repeated')
    for topic in _TOPICS:
        parser.add_argument(f'--{topic}-topic', metavar='NAME', help=f'(default: {topic})')
    parser.add_argument('--namespace', metavar='NAME', help="the robot's, which holds its TF too")
    parser.add_argument('--seconds', type=float, default=10.0, metavar='S',
                        help='to listen for (default: 10)')
    parser.add_argument('--write', type=Path, metavar='YAML',
                        help='a new parameter file, with the changes that were found')
    parser.add_argument('--ros-args', nargs=argparse.REMAINDER, default=[],
                        help='the rest is read as a node reads it')


def run(options: argparse.Namespace) -> int:
    require_ros()
    from .._ros.check.findings import Level, parameter_file
    from .._ros.check.run import check

    seconds = number('--seconds', options.seconds, 1, 3600)
    out = options.write and output_path(options.write, '.yaml', '.yml')
    if out and out.exists():
        raise InputError(f'{out} exists, and is not overwritten')
    findings, given = check(_ros_arguments(options), seconds)
    print(*findings, sep='\n')
    if out:
        out.write_text(parameter_file(given, findings))
        names = 'namespace', *(f'{topic}_topic' for topic in _TOPICS)
        arguments = [f'{name}:={getattr(options, name)}' for name in names
                     if getattr(options, name)]
        print(f'\nWrote {out}, for: ros2 launch forage_bandit robot.launch.py params_file:={out}',
              *arguments)
    failed = dict.fromkeys(each.subject for each in findings if each.level is Level.FAIL)
    print(f'\nA mission could not start: see {", ".join(failed)}.' if failed
          else '\nA mission could start.')
    return int(bool(failed))


def _ros_arguments(options: argparse.Namespace) -> list[str]:
    """As robot.launch.py would give them to the forager."""
    from .._ros.common import parameter_file
    from .._ros.forager.settings import ForagerSettings

    defaults = vars(ForagerSettings()) | {'use_sim_time': False}
    chosen = from_text(assignments(options.set), defaults)
    refuse_unknown(chosen, defaults)
    arguments = ['--ros-args']
    if options.params_file:
        arguments += ['--params-file', parameter_file.without(options.params_file.expanduser(),
                                                              chosen)]
    for name, value in chosen.items():
        arguments += ['-p', f'{name}:={parameter_file.as_value(value)}']
    remaps = {topic: getattr(options, f'{topic}_topic') for topic in _TOPICS}
    if options.namespace:
        remaps |= {'__ns': '/' + options.namespace.strip('/'), '/tf': 'tf',
                   '/tf_static': 'tf_static'}
    for name, target in remaps.items():
        if target:
            arguments += ['-r', f'{name}:={target}']
    return arguments + options.ros_args
