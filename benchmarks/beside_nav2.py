"""The README's robot command beside a real Nav2 and its loopback simulator, in real time.

    python benchmarks/beside_nav2.py MAP.yaml TRIAL --sim 'COMMAND' --nav2 'COMMAND' [--seed N]

`--sim` starts the map server and the simulator, with {map}, {x} and {y} filled in; `--nav2` starts
the navigation servers. The package must be installed. The trials are `peak`, `sweep`, `empty`,
`leg` (ten waypoints against one goal), `faults` (Nav2 restarted, two takeovers, a way that is
blocked) and `load`. `--set NAME=VALUE` gives the forager a parameter, such as `explore=true`.

Without `--sim` and `--nav2`, it gives the time that `forage sim` predicts for a search.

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

import networkx as nx
import numpy as np
import rclpy
import tf2_ros
from geometry_msgs.msg import PointStamped, PoseStamped
from load import BARE, compare
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rclpy.time import Time
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from forage_bandit import Grid, load_map
from forage_bandit._checks import from_text
from forage_bandit._cli.common import assignments
from forage_bandit._maps.grid import to_world
from forage_bandit._mission.events import Pose
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._ros.common.messages import LATCHED, grid_to_ros, header, stamped
from forage_bandit._ros.sim.run import loopback_only
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.score import Scorer
from forage_bandit._sim.survey import make_field
from forage_bandit._storage.decoding import planar, pose_of
from forage_bandit._storage.log_reader import read_log

THRESHOLD, CONFIDENCE = 0.6, 0.95


def roomy_floor(grid):
    return cut(grid, FieldSettings(robot_radius=0.4))


class Bench:
    """Plays the sensor and the people."""

    def __init__(self, options, stack):
        self.options, self._stack, self.status, self.at = options, stack, {}, None
        self.folder = Path(tempfile.mkdtemp(prefix='beside_nav2_'))
        self.grid, self.rng = load_map(options.map), np.random.default_rng(options.seed)
        self.patches = roomy_floor(self.grid)
        field = FieldSettings(seed=options.seed, source_count=-(options.trial != 'empty'))
        floor = cut(self.grid, field)
        self.field = make_field(field, floor)
        self.scorer = Scorer(self.field, floor.waypoints, 1, 1)
        self.track, self._true_pose = [], None  # Rows of the time, x, y and yaw.
        self.start = tuple(self.rng.choice(self.patches.waypoints).tolist())
        self.node, self._tf = rclpy.create_node('bench'), tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._tf, self.node)
        self._readings = self.node.create_publisher(Float64, 'gas', 10)
        self._hints = self.node.create_publisher(PointStamped, 'clicked_point', 1)
        self.node.create_subscription(String, 'forage/status', self._on_status, LATCHED)
        self.node.create_subscription(PoseStamped, 'true_pose', self._on_true_pose, 1)
        self.node.create_timer(0.01 if options.trial == 'load' else 0.2, self._sense)
        self.most_set_aside = 0
        self.run(options.sim.format(map=options.map, x=self.start[0], y=self.start[1]))
        self.nav2 = self.run(options.nav2)

    def run(self, command):
        with (self.folder / 'output').open('a') as output:
            process = subprocess.Popen(shlex.split(command), stdout=output, stderr=output,
                                       start_new_session=True)
        self._stack.callback(kill, process)
        return process

    def forage(self, *arguments, **parameters):
        parameters |= from_text(assignments(self.options.set), {})
        (self.folder / 'robot.yaml').write_text(json.dumps({'/**': {'ros__parameters': {
            'navigation': 'nav2', 'pose_source': 'tf', 'sample_period': 2.0} | parameters}}))
        return self.run('ros2 launch forage_bandit robot.launch.py reward_topic:=/gas '
                        f'log_file:={self.folder}/log params_file:={self.folder}/robot.yaml '
                        + ' '.join(arguments))

    def _on_status(self, message):
        self.status = json.loads(message.data)
        self.most_set_aside = max(self.most_set_aside, self.status['set_aside'])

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
            self._readings.publish(Float64(data=self.field.read(self.at, 0, self.rng)))

    def until(self, condition, seconds=180):
        """Return how long it took."""
        began = time.monotonic()
        while not condition():
            if time.monotonic() > began + seconds:
                sys.exit(f'gave up at {self.at}: {self.status}; see {self.folder}')
            rclpy.spin_once(self.node, timeout_sec=0.05)
        return time.monotonic() - began

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, 2 * seconds)

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.until(client.service_is_ready)
        self.until(client.call_async(Trigger.Request()).done)

    def pose(self, point, yaw=0.0):
        return stamped(Pose(*point, yaw), header(self.node, 'map'))

    def send(self, kind, name, **goal):
        """A person's goal, sent until it is accepted. Gives the future of its result."""
        client = ActionClient(self.node, kind, name)
        self.until(client.server_is_ready)
        while True:
            self.wait(1)
            self.until((answer := client.send_goal_async(kind.Goal(**goal))).done)
            if answer.result().accepted:
                return answer.result().get_result_async()

    def hint(self, point):
        message = PointStamped(header=header(self.node, 'map'))
        message.point.x, message.point.y = point
        self._hints.publish(message)

    def near(self, point, metres):
        return self.at and math.dist(self.at, point) < metres

    def hops_away(self, hops):
        """The waypoints of a shortest path of so many hops from the robot."""
        paths = nx.single_source_shortest_path(self.patches.to_graph(), self.patches.nearest(
            self.at, self.patches.start_reach), hops)
        longest = [path for path in paths.values() if len(path) == hops + 1]
        return self.patches.waypoints[longest[self.rng.integers(len(longest))]].tolist()

    def faults(self):
        return [each['text'] for each in read_log(self.folder / 'log').records
                if each['type'] == 'fault']


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def finish(bench):
    """The time is that from the first pull until the robot has come to rest at its end."""
    bench.until(lambda: bench.status.get('state') == 'finished', 3600)
    np.save(bench.folder / 'track', track := np.array(bench.track))
    times, x, y, yaws = np.diff(track, axis=0).T
    turning = (np.hypot(x, y) < 0.05 * times) & (abs(np.sin(yaws)) > 0.2 * times)
    bench.wait(2)
    records = read_log(bench.folder / 'log').records
    halts = sum(each['type'] == 'status' and each['state'] == 'halted' for each in records)
    print(f'{times.sum():.0f} s and {bench.status["distance"]:.0f} m from {bench.start}; '
          f'{times[turning].sum() / times.sum():.0%} turning on the spot; '
          f'{lost_to_failures(records) / times.sum():.1%} lost to failed goals; {halts} halts; '
          f'faults: {bench.faults()}; see {bench.folder}')


def lost_to_failures(records):
    """The seconds from the sending of each goal that failed until it was given up."""
    lost, sent = 0.0, 0.0
    for record in records:
        if record['type'] == 'goal':
            sent = record['elapsed']
        elif record['type'] == 'fault' and record['text'].startswith('the goal'):
            lost += record['elapsed'] - sent
    return lost


def peak(bench):
    bench.forage(confidence=CONFIDENCE)
    finish(bench)
    print(f'It ended {math.dist(bench.at, bench.scorer.peak):.1f} m from the peak, and '
          f'{bench.scorer.shortfall(bench.at):.0%} below it.')
    print_spots(bench)


def sweep(bench):
    bench.forage(threshold=THRESHOLD)
    finish(bench)
    print(bench.status['verdict'], bench.status['summary'], sep=': ')
    print_spots(bench)


empty = sweep


def print_spots(bench):
    """Each source's height, and the metres from it to the nearest spot that is listed."""
    sources = bench.field._sources
    spots = np.reshape([(each['x'], each['y']) for each in bench.status['hotspots']], (-1, 2))
    gaps = np.linalg.norm(sources[:, None, :2] - spots, axis=2)
    print('sources:', np.c_[sources[:, 2], gaps.min(axis=1, initial=np.inf)].round(1).tolist(),
          'ghosts:', np.count_nonzero(gaps.min(axis=0, initial=np.inf) > 2))


def leg(bench):
    """Each starts from the same pose, and is timed until it is within 0.5 m of the end."""
    bench.forage('autostart:=false')
    bench.until(lambda: bench.status.get('patches'))
    for _ in range(3):
        first, second, *_, end = bench.hops_away(10)
        start, times = bench.pose(first, math.atan2(second[1] - first[1], second[0] - first[0])), []
        for ours in (False, True):
            bench.until(bench.send(NavigateToPose, 'navigate_to_pose', pose=start).done)
            if ours:
                bench.hint(end)
                bench.wait(1)
                bench.call('forage/resume')
            else:
                result = bench.send(NavigateToPose, 'navigate_to_pose', pose=bench.pose(end))
            times.append(bench.until(lambda: bench.near(end, 0.5)))  # noqa: B023
            bench.call('forage/pause') if ours else bench.until(result.done)
        print(f'one goal {times[0]:.1f} s, ten waypoints {times[1]:.1f} s: '
              f'{times[1] / times[0]:.2f}', flush=True)


def load(bench):
    launch = bench.forage(f'state_file:={bench.folder}/state')
    bare = bench.run(shlex.join([*BARE, 'std_msgs/msg/Float64=/gas', 'tf2_msgs/msg/TFMessage=/tf']))
    bench.until(lambda: bench.status.get('distance', 0) > 1)
    forager, = Path(f'/proc/{launch.pid}/task/{launch.pid}/children').read_text().split()
    compare(forager, bare.pid, bench.wait, 60)


def faults(bench):
    def goes_on(after):
        steps = bench.status['steps']
        seconds = bench.until(lambda: bench.status['state'] in ('driving', 'sampling')
                              and bench.status['steps'] > steps + 1)
        print(f'foraging {seconds:.0f} s after {after}; {bench.most_set_aside} set aside',
              flush=True)

    # Only Nav2's costmaps are told of the obstacle.
    maps = bench.node.create_publisher(OccupancyGrid, 'map', LATCHED)
    known = bench.node.create_publisher(OccupancyGrid, 'known_map', LATCHED)
    known.publish(grid_to_ros(bench.grid, header(bench.node, 'map')))
    bench.forage('map_topic:=/known_map', takeover_wait=5.0)
    bench.until(lambda: bench.status.get('distance', 0) > 2)
    kill(bench.nav2)
    bench.until(lambda: bench.status['state'] == 'waiting')
    bench.nav2 = bench.run(bench.options.nav2)
    goes_on('Nav2 was started again')
    for kind, name in ((FollowWaypoints, 'follow_waypoints'),
                       (NavigateThroughPoses, 'navigate_through_poses')):
        for attempt in (1, 2):  # noqa: B007
            result = bench.send(kind, name, poses=list(map(bench.pose, bench.hops_away(4)[2::2])))
            bench.until(result.done)
            if result.result().status == 4:
                break
        assert bench.status['state'] == 'taken_over' and result.result().status == 4
        goes_on(f'{name} succeeded at attempt {attempt}')

    centre, data = bench.hops_away(7)[-1], bench.grid.data.copy()
    x, y = to_world(bench.grid, *np.indices(data.shape))
    data[abs(np.hypot(x - centre[0], y - centre[1]) - 1.8) < 0.1] = 100
    maps.publish(grid_to_ros(Grid(data, bench.grid.resolution, bench.grid.origin),
                             header(bench.node, 'map')))
    bench.hint(centre)
    bench.until(lambda: bench.status['set_aside'], 400)
    bench.until(lambda: not bench.near(centre, 4), 900)
    goes_on('it left a place that was walled in')
    print(bench.faults())


def predict(options):
    start = np.random.default_rng(options.seed).choice(roomy_floor(load_map(options.map)).waypoints)
    sought = f'confidence={CONFIDENCE}' if options.trial == 'peak' else f'threshold={THRESHOLD}'
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([
            sys.executable, '-m', 'forage_bandit', 'sim', '--map', options.map, '--steps=0',
            '--speed=200', f'--seed={options.seed}', f'--log={folder}/log',
            f'--source-count={-(options.trial != "empty")}',
            *(f'--set={each}' for each in (sought, f'start={start.tolist()}', *options.set))],
            check=True, capture_output=True)
        end = next(each for each in read_log(Path(folder, 'log')).records
                   if each.get('state') == 'finished')
    print(f'forage sim: {end["elapsed"]:.0f} s and {end["distance"]:.0f} m')


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('map')
    parser.add_argument('trial', choices=('peak', 'sweep', 'empty', 'leg', 'faults', 'load'))
    parser.add_argument('--sim')
    parser.add_argument('--nav2')
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--set', action='append', default=[])
    options = parser.parse_args()
    if not (options.sim and options.nav2):
        sys.exit(predict(options))
    os.environ.update(loopback_only())
    os.environ.setdefault('ROS_DOMAIN_ID', str(random.randint(1, 101)))
    rclpy.init()
    with ExitStack() as stack:
        globals()[options.trial](Bench(options, stack))
