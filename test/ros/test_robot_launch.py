"""robot.launch.py with TF and Nav2, in a namespace."""

import math
import signal

import pytest

pytest.importorskip('launch_testing')
pytest.importorskip('ros2launch')
pytest.importorskip('tf2_ros')

from geometry_msgs.msg import PoseStamped, TransformStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Illuminance
from std_msgs.msg import Header
from support import ROOT
from support.faults import PEAK
from support.installed import environment_with_package
from support.robot import PERIOD
from support.ros import Process
from tf2_msgs.msg import TFMessage

from forage_bandit._ros.common.messages import LATCHED
from forage_bandit._storage.decoding import pose_of

ARM = 0.4  # metres from the base to the sensor


def link(parent, child, stamp, x, y=0.0):
    message = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    message.transform.translation.x, message.transform.translation.y = x, y
    return message


class TfRobot:
    """Odometry starts at (1, 1), the sensor is on an arm, and time is simulated."""

    def __init__(self, robot):
        self.robot, self.time, self.localised = robot, 1000.0, True
        self.clock = Clock().clock
        robot.send_pose, robot.send_reading = self.send_pose, self.send_reading
        arm = link('base_link', 'nose', self.clock, ARM)
        robot.publish('tf_static', TFMessage(transforms=[arm]), LATCHED)

    def send_pose(self, pose):
        self.time += PERIOD
        self.clock.sec, self.clock.nanosec = int(self.time), int(self.time % 1 * 1e9)
        self.robot.publish('/clock', Clock(clock=self.clock))
        x, y, _ = pose_of(pose)
        base = link('odom', 'base_link', self.clock, x - 1, y - 1)
        base.transform.rotation = pose.pose.orientation
        links = [base, link('map', 'odom', self.clock, 1.0, 1.0)]
        self.robot.publish('tf', TFMessage(transforms=links[:1 + self.localised]), 100)

    def sensor_gap(self):
        x, y, yaw = self.robot.body.pose
        return math.dist((x + ARM * math.cos(yaw), y + ARM * math.sin(yaw)), PEAK)

    def send_reading(self, value):
        self.robot.publish('lux', Illuminance(header=Header(stamp=self.clock),
                                              illuminance=100 - self.sensor_gap() ** 2))


def test_one_launch_line_and_a_sensor_topic(probe, robot, processes, nav2_server, tmp_path,
                                            monkeypatch):
    for name, value in environment_with_package(tmp_path).items():
        monkeypatch.setenv(name, value)
    tf, nav2 = TfRobot(robot), nav2_server(robot).start()
    best = probe.listen(PoseStamped, 'forage/best_pose')
    processes.append(launch := Process(probe, tmp_path, [
        '-c', 'import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())', 'launch',
        ROOT / 'launch/robot.launch.py', f'namespace:={probe.get_namespace()}', 'reward_topic:=lux',
        'reward_type:=sensor_msgs/msg/Illuminance', 'reward_field:=illuminance', 'patch_size:=1',
        'sensor_frame:=nose', 'use_sim_time:=true', f'state_file:={tmp_path}/state']))
    probe.until(lambda: best and math.dist(pose_of(best[-1]).point, PEAK) < 0.2, seconds=120)

    tf.localised = False
    probe.until_says('the pose is lost')
    probe.until(lambda: not nav2.running)
    tf.localised, tf.time = True, 1.0  # the simulator is reset
    probe.more_steps(2)
    probe.until_state('driving', 'sampling')
    assert launch.exit_code(signal.SIGINT) == 0
    assert 'time jumped back' in launch.output
    assert 'process has finished cleanly' in launch.output
    assert (tmp_path / 'state').exists()
