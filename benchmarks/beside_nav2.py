"""The README's robot command beside a real Nav2 and its loopback simulator, in real time.

    python benchmarks/beside_nav2.py MAP.yaml TRIAL --sim 'COMMAND' --nav2 'COMMAND' [--seed N]

`--sim` starts the map server and the simulator, with {map}, {x} and {y} filled in; `--nav2` starts
the navigation servers. The package must be installed. The trials are `peak` (the highest place),
`sweep` (all hot spots), `map` (the whole field) and `store` (three drums of radioactive waste).
`--set NAME=VALUE` gives the forager a parameter, such as `explore=true`.

Beside a localiser, the simulator must publish the robot's true pose on `true_pose`.
"""

import argparse
import json
import math
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import rclpy
import tf2_ros
from geometry_msgs.msg import PoseStamped
from rclpy.time import Time
from std_msgs.msg import Float64, String

from forage_bandit import load_map
from forage_bandit._checks import from_text
from forage_bandit._cli.common import assignments
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._ros.common.messages import LATCHED
from forage_bandit._ros.sim.run import loopback_only
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.score import Scorer
from forage_bandit._sim.survey import make_field
from forage_bandit._storage.decoding import planar, pose_of
from forage_bandit._storage.log_reader import read_log

CONFIDENCE, THRESHOLD, ACCURACY, SOURCE_RADIUS = 0.95, 0.6, 0.15, 1.0
DRUMS = 3
SENSOR_PERIOD = 0.2
FALSE_BEYOND = 2.0  # A listed place is false if no true source lies within so many metres.


class Bench:
    """Starts the processes, plays the sensor and follows the robot."""

    def __init__(self, options, stack):
        self.options, self._stack, self.status, self.at = options, stack, {}, None
        self.folder = Path(tempfile.mkdtemp(prefix='beside_nav2_'))
        grid, rng = load_map(options.map), np.random.default_rng(options.seed)
        kind = {'field': 'drum', 'source_count': DRUMS} if options.trial == 'store' else {}
        settings = FieldSettings(seed=options.seed, **kind)
        self.floor = cut(grid, settings)
        self.field = make_field(settings, self.floor)
        roomy_floor = cut(grid, FieldSettings(robot_radius=0.4))
        self.start = tuple(rng.choice(roomy_floor.waypoints).tolist())
        self._sensor = self.field.sensor(rng, SENSOR_PERIOD)
        self.track = []  # Each row holds the time, x, y and yaw.
        self._true_pose, self._processes = None, []
        self.node, self._tf = rclpy.create_node('bench'), tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._tf, self.node)
        self._readings = self.node.create_publisher(Float64, 'sensor', 10)
        self.node.create_subscription(String, 'forage/status', self._on_status, LATCHED)
        self.node.create_subscription(PoseStamped, 'true_pose', self._on_true_pose, 1)
        self.node.create_timer(SENSOR_PERIOD, self._sense)
        self.run(options.sim.format(map=options.map, x=self.start[0], y=self.start[1]))
        self.run(options.nav2)

    def run(self, command):
        with (self.folder / 'output').open('a') as output:
            process = subprocess.Popen(shlex.split(command), stdout=output, stderr=output,
                                       start_new_session=True)
        self._stack.callback(kill, process)
        self._processes.append(process)

    def forage(self, **parameters):
        """Run a search to its end, and print how it went and its verdict."""
        parameters |= from_text(assignments(self.options.set), {})
        (self.folder / 'robot.yaml').write_text(json.dumps({'/**': {'ros__parameters': {
            'navigation': 'nav2', 'pose_source': 'tf', 'sample_period': 2.0} | parameters}}))
        self.run('ros2 launch forage_bandit robot.launch.py reward_topic:=/sensor '
                 f'log_file:={self.folder}/log params_file:={self.folder}/robot.yaml')
        self._until(lambda: self.status.get('state') == 'finished', 3600)
        track = np.array(self.track)
        np.save(self.folder / 'track', track)
        logged = time.monotonic() + 2  # By then the forager has written its last records.
        self._until(lambda: time.monotonic() > logged, 10)
        self._print_drive(track, read_log(self.folder / 'log').records)
        print(self.status['verdict'], self.status['summary'], sep=': ')

    def _print_drive(self, track, records):
        """The time is that from the first pull until the robot has come to rest at its end."""
        times, x, y, yaws = np.diff(track, axis=0).T
        turning = (np.hypot(x, y) < 0.05 * times) & (abs(np.sin(yaws)) > 0.2 * times)
        halts = sum(each['type'] == 'status' and each['state'] == 'halted' for each in records)
        faults = [each['text'] for each in records if each['type'] == 'fault']
        print(f'{times.sum():.0f} s and {self.status["distance"]:.0f} m from {self.start}; '
              f'{times[turning].sum() / times.sum():.0%} turning on the spot; '
              f'{lost_to_failures(records) / times.sum():.1%} lost to failed goals; '
              f'{halts} halts; faults: {faults}; see {self.folder}')

    def _until(self, condition, seconds):
        end = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > end:
                sys.exit(f'gave up at {self.at}: {self.status}; see {self.folder}')
            for process in self._processes:
                if process.poll() is not None:
                    sys.exit(f'{shlex.join(process.args)} has ended; see {self.folder}')
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def _on_status(self, message):
        self.status = json.loads(message.data)

    def _on_true_pose(self, message):
        if self._true_pose is None:
            self._listener.unregister()  # TF at 100 Hz is dear in Python.
        self._true_pose = pose_of(message)

    def _located(self):
        link = self._tf.lookup_transform('map', 'base_link', Time()).transform
        return planar(link.translation, link.rotation)

    def _sense(self):
        with suppress(tf2_ros.TransformException):
            pose = self._true_pose or self._located()
            self.at = pose.point
            if self.status.get('steps'):
                self.track.append((time.monotonic(), *pose))
            self._readings.publish(Float64(data=float(self._sensor(self.at, 0))))


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def lost_to_failures(records):
    """Add up the seconds from the sending of each goal that failed until it was given up."""
    lost, sent = 0.0, 0.0
    for record in records:
        if record['type'] == 'goal':
            sent = record['elapsed']
        elif record['type'] == 'fault' and record['text'].startswith('the goal'):
            lost += record['elapsed'] - sent
    return lost


def gaps_between(sources, listed):
    """Give the metres from each true source, by row, to each listed place, by column."""
    places = np.reshape([(each['x'], each['y']) for each in listed], (-1, 2))
    return np.linalg.norm(sources[:, None, :2] - places, axis=2)


def count_false(gaps):
    return np.count_nonzero(gaps.min(axis=0) > FALSE_BEYOND)


def print_spots(bench):
    sources = bench.field._sources
    gaps = gaps_between(sources, bench.status['hotspots'])
    for height, metres in zip(sources[:, 2], gaps.min(axis=1, initial=np.inf), strict=True):
        print(f'The source of height {height:g} is {metres:.1f} m from the nearest listed spot.')
    print(f'{count_false(gaps)} of the {gaps.shape[1]} listed spots are false.')


def peak(bench):
    bench.forage(confidence=CONFIDENCE)
    scorer = Scorer(bench.field, bench.floor.waypoints, 1, 1)
    print(f'It ended {math.dist(bench.at, scorer.peak):.1f} m from the peak, and '
          f'{scorer.shortfall(bench.at):.0%} below it.')
    print_spots(bench)


def sweep(bench):
    bench.forage(threshold=THRESHOLD)
    print_spots(bench)


def whole_map(bench):
    """The map that is scored is the table that `forage report` makes of the log."""
    bench.forage(map_accuracy=ACCURACY)
    table = bench.folder / 'map.csv'
    subprocess.run([sys.executable, '-m', 'forage_bandit', 'report', bench.folder / 'log',
                    '--out', table], check=True, stdout=subprocess.DEVNULL)
    rows = np.genfromtxt(table, delimiter=',', names=True)
    errors = rows['value'] - bench.field.means(np.column_stack([rows['x'], rows['y']]))
    print(f'The RMS error is {np.sqrt(np.mean(errors ** 2)):.3f}, and '
          f'{np.mean(abs(errors) <= ACCURACY):.1%} of the {len(rows)} patches are within '
          f'{ACCURACY} of the truth.')


def store(bench):
    bench.forage(source_kind='radiation', source_radius=SOURCE_RADIUS)
    drums, listed = bench.field.sources, bench.status['sources']
    gaps = gaps_between(drums, listed)
    for (x, y, strength, _), metres in zip(drums, gaps, strict=True):
        drum = f'The drum of strength {strength:.0f} at ({x:.1f}, {y:.1f})'
        if not listed:
            print(f'{drum} is not listed.')
            continue
        radius = listed[metres.argmin()]['radius']
        print(f'{drum} is {metres.min():.2f} m from the nearest listed source, whose radius of '
              f'{radius:.2f} m {"holds" if metres.min() <= radius else "misses"} it.')
    print(f'{count_false(gaps)} of the {len(listed)} listed sources are false.')


TRIALS = {'peak': peak, 'sweep': sweep, 'map': whole_map, 'store': store}

if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('map')
    parser.add_argument('trial', choices=TRIALS)
    parser.add_argument('--sim', required=True)
    parser.add_argument('--nav2', required=True)
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--set', action='append', default=[])
    options = parser.parse_args()
    os.environ.update(loopback_only())
    os.environ.setdefault('ROS_DOMAIN_ID', str(random.randint(1, 101)))
    rclpy.init()
    with ExitStack() as stack:
        TRIALS[options.trial](Bench(options, stack))
