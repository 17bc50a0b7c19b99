"""The simulated robot and its clock: `map` and `goal_pose` in, `pose` and `/clock` out."""

import sys

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from std_msgs.msg import Header

from .._mission.events import Pose
from .._mission.world import cut
from .._sim.robot import SimRobot
from .._storage.decoding import frame_of, grid_of, pose_of
from .messages import LATCHED, stamped
from .parameters import declare
from .process import ProcessNode, run
from .settings import RobotSettings

_LONGEST_STEP = 0.2  # simulated seconds; on a busy machine time slows instead of leaping
_LEAST_RATE = 20.0  # steps a wall second


class RobotNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__('sim_robot')
        self._settings = settings = declare(self, RobotSettings)
        self._robot: SimRobot | None = None
        self._step = min(_LONGEST_STEP, settings.speed / _LEAST_RATE)
        self._steps, self._frame = 0, ''
        self._poses = self.create_publisher(PoseStamped, 'pose', 10)
        self._times = self.create_publisher(ClockMessage, '/clock', 10)
        self.create_subscription(OccupancyGrid, 'map', self._on_map, LATCHED)
        self.create_subscription(PoseStamped, 'goal_pose', self._on_goal, 10)
        self.create_timer(self._step / settings.speed, self._advance,
                          clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_map(self, message: OccupancyGrid) -> None:
        grid, settings, self._frame = grid_of(message), self._settings, frame_of(message)
        if self._robot:
            self._robot.set_map(grid)
            return
        waypoints = cut(grid, settings, settings.start or None).waypoints
        rng = np.random.default_rng([settings.seed, 3])
        start = settings.start or rng.choice(waypoints).tolist()
        self._robot = SimRobot(grid, settings.robot_radius, settings.drive_speed, Pose(*start))

    def _on_goal(self, message: PoseStamped) -> None:
        x, y, _ = pose_of(message)
        if self._robot and not self._robot.go_to((x, y)):
            self.get_logger().warning(f'no way leads to ({x:.2f}, {y:.2f})')

    def _advance(self) -> None:
        self._steps += 1
        stamp = Time(nanoseconds=self._steps * round(self._step * 1e9)).to_msg()
        self._times.publish(ClockMessage(clock=stamp))
        if self._robot:
            self._robot.advance(self._step)
            head = Header(stamp=stamp, frame_id=self._frame)
            self._poses.publish(stamped(self._robot.pose, head))


def main() -> int:
    return run(RobotNode, 'sim_robot')


if __name__ == '__main__':
    sys.exit(main())
