"""The simulated robot and its clock: `map` and `goal_pose` in, `pose` and `/clock` out."""

import sys
from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rosgraph_msgs.msg import Clock as ClockMessage

from ..._mission.events import Pose
from ..._sim.lidar import MAP_PERIOD, Lidar
from ..._sim.robot import SimRobot
from ..._storage.decoding import frame_of, grid_of, pose_of
from ..common.lockstep import LOSSLESS, Baton, Turn
from ..common.messages import LATCHED, grid_to_ros, header_at, stamped
from ..common.names import robot_namespaces
from ..common.parameters import declare
from ..common.process import ProcessNode, run
from .settings import RobotSettings

_LONGEST_STEP = 0.2  # simulated seconds; on a busy machine time slows instead of leaping
_LEAST_RATE = 20.0  # steps a wall second


class RobotNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__('sim_robot')
        self._settings = settings = declare(self, RobotSettings)
        self.ignore_clock()
        self._robot: SimRobot | None = None
        self._step = min(_LONGEST_STEP, settings.speed / _LEAST_RATE)
        self._steps = 0
        self._frame = ''
        self._poses = self.create_publisher(PoseStamped, 'pose',
                                            LOSSLESS if settings.lockstep else 10)
        leads = self.get_namespace() not in robot_namespaces(settings.robots)[1:]
        self._times = self.create_publisher(ClockMessage, '/clock', 10) if leads else None
        self._maps = (self.create_publisher(OccupancyGrid, 'map', LATCHED) if settings.lidar_range
                      else None)
        self._lidar: Lidar | None = None
        self._map_time = 0.0
        self.create_subscription(OccupancyGrid, settings.floor_topic, self._on_map, LATCHED)
        self._turn = (Turn(self, 'robot', self._take_turn, settings.robots) if settings.lockstep
                      else None)
        if self._turn:
            self._goals = self._turn.queue('goals', PoseStamped, 'goal_pose')
        self._overheard: list[PoseStamped] = []
        self._followed: deque[PoseStamped] = deque(maxlen=50)
        self._due = False
        self.create_subscription(PoseStamped, 'goal_pose', self._on_goal, 10)
        self.create_timer(self._step / settings.speed, self._on_timer,
                          clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_map(self, message: OccupancyGrid) -> None:
        grid = grid_of(message)
        settings = self._settings
        self._frame = frame_of(message)
        if self._robot:
            self._robot.set_map(grid)
            return
        waypoints = settings.patches(grid).waypoints
        rng = np.random.default_rng([settings.seed, 3])
        start = settings.start or rng.choice(waypoints).tolist()
        self._robot = SimRobot(grid, settings.robot_radius, settings.drive_speed, Pose(*start),
                               settings.turn_rate, settings.acceleration)
        self._lidar = Lidar(grid, settings.lidar_range) if settings.lidar_range else None

    def _on_goal(self, message: PoseStamped) -> None:
        if self._turn:
            self._overheard.append(message)
        else:
            self._head_for(message)

    def _head_for(self, message: PoseStamped) -> None:
        x, y, _ = pose_of(message)
        if self._robot and not self._robot.go_to((x, y)):
            self.get_logger().warning(f'no way leads to ({x:.2f}, {y:.2f})')

    def _on_timer(self) -> None:
        if self._turn:
            self._due = True
            self._turn.wake()
        else:
            self._advance()

    def _take_turn(self, baton: Baton) -> bool:
        if not self._due or self._robot is None:
            return False
        ours = self._goals.take()
        self._followed += ours
        # A person's goal is not latched, so only the other subscription hears it.
        for message in ours + [each for each in self._overheard if each not in self._followed]:
            self._head_for(message)
        self._due = False
        self._overheard = []
        baton.time = self._advance()
        baton.poses += 1
        baton.map_time = self._map_time
        return True

    def _advance(self) -> float:
        self._steps += 1
        time = round(self._steps * self._step, 9)
        head = header_at(time, self._frame)
        if self._times:
            self._times.publish(ClockMessage(clock=head.stamp))
        if self._robot:
            self._robot.advance(self._step)
            self._poses.publish(stamped(self._robot.pose, head))
        if self._robot and self._lidar and self._maps:
            self._lidar.scan(self._robot.pose.point)
            due = not self._map_time or time - self._map_time >= MAP_PERIOD
            if due and (seen := self._lidar.new_map()):
                self._maps.publish(grid_to_ros(seen, head))
                self._map_time = time
        return time


def main() -> int:
    return run(RobotNode, 'sim_robot')


if __name__ == '__main__':
    sys.exit(main())
