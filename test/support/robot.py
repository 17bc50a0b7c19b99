"""A robot as the forager meets one: a map, a pose, a best-effort sensor and `goal_pose`."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float64

from forage_bandit._mission.events import Pose
from forage_bandit._ros.common.messages import LATCHED, grid_to_ros, header, stamped
from forage_bandit._sim.robot import SimRobot
from forage_bandit._sim.survey import make_field
from forage_bandit._storage.decoding import pose_of

from .faults import FIELD, START
from .floors import two_rooms

PERIOD = 0.04


class Robot:
    """A test may replace `send_pose` and `send_reading`."""

    def __init__(self, probe, speed=2.5):
        self.probe, self.frame = probe, 'map'
        self.body = SimRobot(two_rooms(), 0.22, speed, Pose(*START))
        self._field, self._rng = make_field(FIELD, None), np.random.default_rng(0)
        self._maps = probe.create_publisher(OccupancyGrid, 'map', LATCHED)
        self._publishers = {}
        self.goals = []
        self.show_map(two_rooms())
        probe.create_subscription(PoseStamped, 'goal_pose', self._on_goal, 10)
        probe.create_timer(PERIOD, self._step)

    def show_map(self, grid):
        self._maps.publish(grid_to_ros(grid, header(self.probe, 'map')))

    def publish(self, topic, message, qos=qos_profile_sensor_data):
        if topic not in self._publishers:
            self._publishers[topic] = self.probe.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def send_pose(self, pose):
        self.publish('pose', pose)

    def send_reading(self, value):
        self.publish('reward', Float64(data=value))

    def _on_goal(self, message):
        self.goals.append(pose_of(message))
        self.body.go_to(self.goals[-1].point)

    def _step(self):
        self.body.advance(PERIOD)
        self.send_pose(stamped(self.body.pose, header(self.probe, self.frame)))
        self.send_reading(self._field.read(self.body.pose.point, 0, self._rng))
