"""What the mission knows of the robot's whereabouts."""

import math

from .._checks import Point
from .events import Pose
from .sensing import JUMP

_STRIDE = 0.1  # metres; smaller moves are taken for localisation jitter


class Whereabouts:
    def __init__(self, pose: Pose, time: float) -> None:
        self.pose, self.sensor = pose, pose.point
        self.moved_at = time
        self.jumped = False
        self._anchor = pose.point

    def update(self, pose: Pose, sensor: Point, time: float) -> float:
        """Return the metres newly driven."""
        self.pose, self.sensor = pose, sensor
        stride = math.dist(self._anchor, pose.point)
        if stride < _STRIDE:
            return 0.0
        self._anchor, self.moved_at = pose.point, time
        self.jumped |= stride > JUMP
        return stride * (stride <= JUMP)

    def facing(self, target: Point, near: float) -> float:
        """The heading on arrival at a target; the present one if it is near."""
        x, y, yaw = self.pose
        if math.dist((x, y), target) <= near:
            return yaw
        return math.atan2(target[1] - y, target[0] - x)

    def base_for_sensor_at(self, target: Point, yaw: float) -> Point:
        """Where the base must stand, facing `yaw`, to hold the sensor over a target."""
        offset = complex(self.sensor[0] - self.pose.x, self.sensor[1] - self.pose.y)
        offset *= complex(math.cos(yaw - self.pose.yaw), math.sin(yaw - self.pose.yaw))
        return target[0] - offset.real, target[1] - offset.imag
