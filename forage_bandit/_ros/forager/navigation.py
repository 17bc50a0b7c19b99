"""How goals reach the robot. An adapter sends and withdraws them, and reports their outcomes."""

import math
import time
from collections import deque
from typing import ClassVar, Protocol

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header

from ..._checks import InputError
from ..._mission.events import Outcome, Pose
from ..._mission.mission import Mission
from ..common.isolation import refuse_beside_a_robot
from ..common.lockstep import LOSSLESS
from ..common.messages import stamped
from ..common.names import SIM_NODES
from .nav2 import Nav2Navigator
from .settings import ForagerSettings

_LINGER = 0.3  # wall seconds for a last message to leave
_LOOK_PERIOD = 1.0  # Wall seconds between a simulation's looks for a real robot, with no goal.


class Navigator(Protocol):
    latency: ClassVar[float]  # seconds that the stack takes to act on a new goal
    problem: str
    sent: int  # goals so far

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None: ...

    def send(self, goal: Pose, head: Header) -> None: ...

    def stop(self, robot: Pose, head: Header) -> None:
        """Withdraw our goal, and no one else's."""

    def poll(self) -> bool:
        """Called at each tick; returns whether a withdrawal is still on its way."""


class TopicNavigator:
    """A topic has no cancel, so stopping is a goal where the robot stands."""

    latency: ClassVar[float] = 0.0

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        self._mission = mission
        self._lockstep = settings.lockstep
        self.problem = ''
        self.sent = 0
        self._publisher = node.create_publisher(PoseStamped, 'goal_pose',
                                                LOSSLESS if settings.lockstep else 10)
        node.create_subscription(PoseStamped, 'goal_pose', self._overhear, 10)
        self._sent: deque[PoseStamped] = deque(maxlen=50)
        self._last: Pose | None = None
        self._node = node
        self._stopped_at = -math.inf
        self._looked_at = -math.inf

    def _mind_real_robots(self) -> None:
        """Only a simulation runs in lockstep. A robot may have come up since it started."""
        if not self._lockstep:
            return
        try:
            refuse_beside_a_robot(self._node, SIM_NODES)
        except InputError:
            # The node ends, and sends no stop.
            self._last = None
            self._looked_at = math.inf
            raise
        self._looked_at = time.monotonic()

    def _overhear(self, message: PoseStamped) -> None:
        if message not in reversed(self._sent):
            self._last = None
            self._mission.on_other_goal(running=False)

    def _publish(self, pose: Pose, head: Header) -> None:
        self._mind_real_robots()
        self.sent += 1
        self._sent.append(stamped(pose, head))
        self._publisher.publish(self._sent[-1])

    def send(self, goal: Pose, head: Header) -> None:
        self._last = goal
        self._publish(goal, head)
        if self._lockstep or self._publisher.get_subscription_count() > 1:  # one is our own
            self.problem = ''
            self._mission.on_outcome(goal, Outcome.SENT)
        else:
            self.problem = f'nothing subscribes to {self._publisher.topic_name}'
            self._mission.on_outcome(goal, Outcome.UNAVAILABLE)

    def stop(self, robot: Pose, head: Header) -> None:
        last = self._last
        self._last = None
        if last and robot.point != last.point:
            self._publish(robot, head)
            self._stopped_at = time.monotonic()

    def poll(self) -> bool:
        if time.monotonic() - self._looked_at > _LOOK_PERIOD:
            self._mind_real_robots()
        return time.monotonic() - self._stopped_at < _LINGER


NAVIGATORS: dict[str, type[Navigator]] = {'topic': TopicNavigator, 'nav2': Nav2Navigator}
