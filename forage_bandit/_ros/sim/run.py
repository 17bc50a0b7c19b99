"""The simulated mission's parameters, and running its nodes without the launch system."""

import os
import random
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..._checks import InputError, refuse_unknown
from ..._maps.loader import site_of
from ..._sim.demo import DEMO_PARAMETERS
from ..._sim.fields import FieldSettings
from ..._sim.floors import sim_floor, team_starts
from ..._sim.kinds import MADE_UP
from ..._sim.lidar import LIDAR_RANGE
from ..._sim.plume import PLUMES
from ..._sim.survey import make_field
from ..._storage.run_log import check_appendable
from .. import require_ros
from ..common.names import robot_namespaces
from ..common.parameter_file import for_every_node
from .settings import DEFAULTS, MODULES, NODES, RobotSettings

# What the report calls the readings of each field.
_SENSORS = {kind: labels for labels, kinds in {
    ('count rate', 'cps'): ('drum', 'geiger', 'radiation'), ('illuminance', 'lx'): ('lux',),
    ('signal', 'dBm'): ('beacon', 'rssi', 'radio'), ('concentration', 'ppm'): ('plume',)}.items()
    for kind in kinds}
# The long timeouts suit a slow sensor, and a hiccup of the machine if lockstep is turned off.
_SIMULATED = {'max_steps': 400, 'sample_period': 2.0, 'lockstep': True, 'pose_timeout': 60.0,
              'sensor_timeout': 60.0, 'max_reading_age': 30.0}
_EXIT_TIMEOUT = 10.0


def sim_parameters(given: dict[str, Any]) -> dict[str, Any]:
    """One set for all the nodes, checked before any of them starts."""
    if given.get('channels'):
        raise InputError('the simulator has one sensor, so it takes no channels; the field wifi '
                         'gives one for each access point')
    refuse_unknown(given, DEFAULTS)
    kind = given.get('field', 'gas')
    demo: dict[str, Any] = {} if given.get('map') or kind not in MADE_UP else dict(DEMO_PARAMETERS)
    if kind != 'gas':  # the demo's sources are in the units of gas
        demo.pop('sources', None)
    if kind in _SENSORS:
        demo['sensor_name'], demo['sensor_unit'] = _SENSORS[kind]
    if kind in PLUMES:
        demo['wind_topic'] = 'wind'
    if kind == 'wifi':  # No common message is a scan, but this one lists names with numbers.
        demo |= {'reward_type': 'sensor_msgs/msg/JointState', 'address_field': 'name[]',
                 'reward_field': 'position[]'}
    asked = FieldSettings(field=kind).datasheet | given
    sweeps = any(asked.get(name) is not None for name in ('threshold', 'least_strength'))
    aims = any(map(asked.get, ('source_radius', 'map_accuracy', 'map_relative_accuracy')))
    if (sweeps or aims) and not given.get('patrol'):  # It ends by itself.
        demo['max_steps'] = 0
    demo['site_name'] = site_of(given['map']) if given.get('map') else 'A simulated floor'
    if given.get('explore') is True:
        demo['lidar_range'] = LIDAR_RANGE
    if given.get('robots', 1) != 1:
        demo['team'] = 'sim'
    parameters: dict[str, Any] = _SIMULATED | demo | asked
    settings: dict[str, Any] = {node: record(**record.pick(parameters))
                                for node, record in NODES.items()}
    sensor = settings['sim_sensor']
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')  # the nodes give them
        grid = sim_floor(settings['sim_map'].map, sensor.field, sensor.column)
        make_field(sensor, settings['sim_robot'].patches(grid))
    if parameters.get('log_file'):
        check_appendable(Path(parameters['log_file']).expanduser())
    # A ROS list holds one type, and cannot be empty.
    lists = {name: [float(item) for item in value] for name, value in parameters.items()
             if isinstance(value, list)}
    return {name: value for name, value in (parameters | lists).items()
            if value not in ([], None)} | {'use_sim_time': True}


class SimNode(NamedTuple):
    name: str
    namespace: str
    parameter_file: str


def sim_nodes(parameters: dict[str, Any]) -> list[SimNode]:
    """Of a team, each robot has its own start, seeds and files; the first has the referee."""
    spaces = robot_namespaces(parameters.get('robots', 1))
    file = for_every_node(parameters)
    if not spaces:
        return [SimNode(name, '', file) for name in NODES]
    robot = RobotSettings(**RobotSettings.pick(parameters))
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')
        patches = robot.patches(sim_floor(*(parameters.get(name, DEFAULTS[name])
                                            for name in ('map', 'field', 'column'))))
    nodes = [SimNode('sim_map', '', file)]
    starts = team_starts(patches, robot.start, robot.seed, len(spaces))
    for index, (space, start) in enumerate(zip(spaces, starts, strict=True)):
        own: dict[str, Any] = parameters | {'start': list(start), 'noise_seed': index}
        for name in ('log_file', 'state_file'):
            if own.get(name):
                own[name] = str(file_of_robot(Path(own[name]), space))
        file = for_every_node(own)
        nodes += [SimNode(name, space, file) for name in list(NODES)[1:]
                  if name != 'sim_referee' or not index]
    return nodes


def file_of_robot(path: Path, namespace: str) -> Path:
    return path.with_stem(f'{path.stem}-{namespace[1:]}')


def loopback_only() -> dict[str, str]:
    """The environment in which DDS seeks no other computer."""
    humble = {'ROS_LOCALHOST_ONLY': '1'} if os.environ.get('ROS_DISTRO') == 'humble' else {}
    return {'ROS_AUTOMATIC_DISCOVERY_RANGE': 'LOCALHOST', 'ROS_STATIC_PEERS': '', **humble}


def look_for_robots(environment: Mapping[str, str]) -> None:
    """Refuse to start beside one. It takes a process, to see the graph as the nodes would."""
    looked = subprocess.run([sys.executable, '-m', 'forage_bandit._ros.common.isolation'],
                            env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if looked.returncode:
        raise InputError(looked.stdout.strip() or 'ROS could not be started')


def run_processes(parameters: dict[str, Any]) -> int:
    """Run until one node ends, which the referee does when the mission has."""
    require_ros()
    environment = os.environ | loopback_only()
    environment.setdefault('ROS_DOMAIN_ID', str(random.randint(1, 101)))
    environment.setdefault('RCUTILS_CONSOLE_OUTPUT_FORMAT', '[{name}] {message}')
    print(f'simulating on ROS_DOMAIN_ID={environment["ROS_DOMAIN_ID"]}', flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    look_for_robots(environment)
    processes = {f'{space}/{name}'.lstrip('/'): subprocess.Popen(
        [sys.executable, '-m', MODULES[name], '--ros-args', '--params-file', file,
         *(['-r', f'__ns:={space}'] if space else [])], env=environment)
        for name, space, file in sim_nodes(parameters)}
    try:
        while all(process.poll() is None for process in processes.values()):
            time.sleep(0.1)
    except KeyboardInterrupt:
        pass
    codes = _stop(processes)
    failed = [f'{node} exited with {code}' for node, code in codes.items()
              if code not in (0, -signal.SIGINT, -signal.SIGTERM)]
    if failed:
        raise InputError(', '.join(failed))
    return 0


def _stop(processes: dict[str, subprocess.Popen]) -> dict[str, int]:
    """The exit codes of those that ended. One that hangs on its way out has spoilt no result."""
    for process in processes.values():
        process.terminate()
    codes = {}
    for node, process in processes.items():
        try:
            codes[node] = process.wait(_EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            warnings.warn(f'{node} did not end within {_EXIT_TIMEOUT:g} s and was killed, so any '
                          'file of its may lack the end of the run', stacklevel=1)
    return codes
