"""The node's share of a core beside that of a bare subscriber to the same topics. Needs Linux.

    python benchmarks/load.py MAP.yaml [READINGS_A_SECOND [SECONDS [FIELD [CHANNELS]]]]

Each further channel has a topic of its own at the same rate, and an accuracy to be mapped to.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, Vector3, Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Float64, String

from forage_bandit import load_map
from forage_bandit._mission.events import Pose
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._ros.common.messages import LATCHED, grid_to_ros, header, stamped
from forage_bandit._ros.sim.run import loopback_only
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.robot import SimRobot
from forage_bandit._sim.survey import make_field
from forage_bandit._storage.decoding import pose_of

BARE = [sys.executable, '-c', """
import importlib, sys, rclpy
rclpy.init()
node = rclpy.create_node('bare')
for kind, topic in (each.split('=') for each in sys.argv[1:]):
    kind = getattr(importlib.import_module(kind.split('/')[0] + '.msg'), kind.split('/')[2])
    node.create_subscription(kind, topic, lambda _: None, rclpy.qos.qos_profile_sensor_data)
rclpy.spin(node)"""]
POSE_PERIOD = 0.05


def megabytes(pid, key='VmRSS'):
    return int(re.search(rf'{key}:\s*(\d+)', Path(f'/proc/{pid}/status').read_text())[1]) / 1024


def cpu_seconds(pid):
    user, system = Path(f'/proc/{pid}/stat').read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf('SC_CLK_TCK')


def compare(forager, bare, wait, seconds):
    before = [cpu_seconds(pid) for pid in (forager, bare)]
    wait(seconds)
    for name, pid, used in (('forager', forager, before[0]), ('bare subscriber', bare, before[1])):
        print(f'{name}: {(cpu_seconds(pid) - used) / seconds:.1%} of a core, '
              f'{megabytes(pid, "VmHWM"):.0f} MB at most')


@contextmanager
def running(*command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def forager(folder, *parameters):
    parameters += 'sample_period:=2', f'state_file:={folder}/state', f'log_file:={folder}/log'
    return running(sys.executable, '-m', 'forage_bandit._ros.forager', '--ros-args',
                   *(word for each in parameters for word in ('-p', each)))


class Robot:
    """A map, a robot that follows `goal_pose`, and a sensor."""

    def __init__(self, path, qos=100, kind='gas', channels=()):
        os.environ.update(loopback_only(), ROS_DOMAIN_ID=str(random.randint(1, 101)))
        rclpy.init()
        self.node, grid = rclpy.create_node('robot'), load_map(path)
        patches, self._rng = cut(grid, FieldSettings()), np.random.default_rng(0)
        self.field = make_field(FieldSettings(field=kind), patches)
        self.start = patches.waypoints[40]
        self.body, self.status, self.readings = SimRobot(grid, 0.22, 0.5, Pose(*self.start)), {}, 0
        self.goals, self._mean = 0, 0.0
        self.anemometer = self.field.anemometer(self._rng)
        self._sensor = self.anemometer and self.field.sensor(self._rng, POSE_PERIOD)
        self._winds = self.node.create_publisher(Vector3Stamped, 'wind', qos)
        self.node.create_publisher(OccupancyGrid, 'map', LATCHED).publish(
            grid_to_ros(grid, header(self.node, 'map')))
        self._poses = self.node.create_publisher(PoseStamped, 'pose', qos)
        self._readings = self.node.create_publisher(Float64, 'reward', qos)
        self._channels = [self.node.create_publisher(Float64, name, qos) for name in channels]
        self.node.create_subscription(PoseStamped, 'goal_pose', self._on_goal, qos)
        self.node.create_subscription(String, 'forage/status', self._on_status, LATCHED)

    def _on_goal(self, message):
        self.goals += 1
        self.body.go_to(pose_of(message).point)

    def _on_status(self, message):
        self.status = json.loads(message.data)

    def move(self, seconds, head):
        self.body.advance(seconds)
        self._mean = self.field.means(np.array([self.body.pose.point])).item()
        self._poses.publish(stamped(self.body.pose, head))
        if self.anemometer:
            self._mean = self._sensor(self.body.pose.point, time.monotonic())
            wind = self.anemometer(self.body.pose.point, time.monotonic())
            self._winds.publish(Vector3Stamped(header=head,
                                               vector=Vector3(x=wind.real, y=wind.imag)))

    def read(self):
        for each in (self._readings, *self._channels):
            each.publish(Float64(data=self._rng.normal(self._mean, self.field.noise_std)))
        self.readings += 1


def main(path, rate='100', seconds='60', kind='gas', channels='0'):
    names = [f'channel{index}' for index in range(int(channels))]
    robot, rate, seconds = Robot(path, kind=kind, channels=names), float(rate), float(seconds)
    told = [f'{name}:={value}' for name, value in FieldSettings(field=kind).datasheet.items()]
    told += ['wind_topic:=wind'] * bool(robot.anemometer)
    told += [f'channels:={names}', *(f'{name}.map_accuracy:=0.2' for name in names)] * bool(names)
    robot.node.create_timer(POSE_PERIOD, lambda: robot.move(POSE_PERIOD, header(robot.node, 'map')))

    def wait(seconds, rate=rate):
        began, sent = time.monotonic(), robot.readings
        while (passed := time.monotonic() - began) < seconds:
            while robot.readings - sent < passed * rate:
                robot.read()
            rclpy.spin_once(robot.node, timeout_sec=0)
            time.sleep(0.5 / max(rate, 100))

    topics = ('geometry_msgs/msg/PoseStamped=pose',
              *(f'std_msgs/msg/Float64={name}' for name in ('reward', *names)))
    with tempfile.TemporaryDirectory() as folder, forager(folder, *told) as ours, running(
            *BARE, *topics) as bare:
        wait(15)
        wait(3, 0)
        sent, taken = robot.readings, robot.status['readings']
        compare(ours, bare, wait, seconds)
        wait(3, 0)
        print(f'{robot.status["readings"] - taken:,} of {robot.readings - sent:,} readings were '
              f'taken, over {robot.status["distance"]:.0f} m')


if __name__ == '__main__':
    main(*sys.argv[1:])
