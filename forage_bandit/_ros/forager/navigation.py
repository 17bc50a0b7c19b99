"""How goals reach the robot. An adapter sends and withdraws them, and reports their outcomes."""

import math
import time
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import Header
from unique_identifier_msgs.msg import UUID

from ..._checks import InputError
from ..._mission.events import Outcome, Pose
from ..._mission.mission import Mission
from ..common.lockstep import LOSSLESS
from ..common.messages import LATCHED, stamped
from .settings import ForagerSettings

_ACTION = 'navigate_to_pose'
_ANSWER_TIMEOUT = 3.0  # wall seconds
_LINGER = 0.3  # wall seconds for a last message to leave
_OUR_MARK = b'frge'  # starts our goals' ids, so that one left by a killed forager is known too
_OUTCOMES = {GoalStatus.STATUS_SUCCEEDED: Outcome.SUCCEEDED,
             GoalStatus.STATUS_CANCELED: Outcome.CANCELED}


class Navigator(Protocol):
    problem: str
    sent: int  # goals so far

    def send(self, goal: Pose, head: Header) -> None: ...

    def stop(self, robot: Pose, head: Header) -> None:
        """Withdraw our goal, and no one else's."""

    def poll(self) -> bool:
        """Called at each tick; returns whether a withdrawal is still on its way."""


class TopicNavigator:
    """A topic has no cancel, so stopping is a goal where the robot stands."""

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        self._mission, self._lockstep, self.problem, self.sent = mission, settings.lockstep, '', 0
        self._publisher = node.create_publisher(PoseStamped, 'goal_pose',
                                                LOSSLESS if settings.lockstep else 10)
        node.create_subscription(PoseStamped, 'goal_pose', self._overhear, 10)
        self._sent: deque[PoseStamped] = deque(maxlen=50)
        self._last: Pose | None = None
        self._stopped_at = -math.inf

    def _overhear(self, message: PoseStamped) -> None:
        if message not in reversed(self._sent):
            self._last = None
            self._mission.on_other_goal(running=False)

    def _publish(self, pose: Pose, head: Header) -> None:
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
        last, self._last = self._last, None
        if last and robot.point != last.point:
            self._publish(robot, head)
            self._stopped_at = time.monotonic()

    def poll(self) -> bool:
        return time.monotonic() - self._stopped_at < _LINGER


@dataclass
class _Request:
    goal: Pose
    answer: Any  # a future
    sent_at: float
    handle: Any = None
    withdrawn: bool = False
    given_up: bool = False


class Nav2Navigator:
    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        try:
            from nav2_msgs.action import NavigateToPose
        except ImportError:
            raise InputError('navigation is nav2, but nav2_msgs is not installed') from None
        self._mission, self._action, self.problem, self.sent = mission, NavigateToPose, '', 0
        self._client = ActionClient(node, NavigateToPose, _ACTION)
        node.create_subscription(GoalStatusArray, f'{_ACTION}/_action/status', self._overhear,
                                 LATCHED)
        self._open: list[_Request] = []  # those that may still be running, oldest first
        self._cancels: list[Any] = []
        self._others_running = False

    def _overhear(self, message: GoalStatusArray) -> None:
        self._note_others(any(
            each.status in (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
            and not bytes(each.goal_info.goal_id.uuid).startswith(_OUR_MARK)
            for each in message.status_list))

    def _note_others(self, running: bool) -> None:
        if running != self._others_running:
            self._others_running = running
            self._mission.on_other_goal(running)

    def send(self, goal: Pose, head: Header) -> None:
        if not self._client.server_is_ready():
            self._unavailable(goal, f'no {_ACTION} server')
            return
        message = self._action.Goal(pose=stamped(goal, head))
        goal_uuid = UUID(uuid=list(_OUR_MARK + uuid.uuid4().bytes[len(_OUR_MARK):]))
        request = _Request(goal, self._client.send_goal_async(message, goal_uuid=goal_uuid),
                           time.monotonic())
        self._open.append(request)
        for old in self._open[:-20]:
            self._close(old)
        request.answer.add_done_callback(partial(self._answered, request))

    def _answered(self, request: _Request, answer: Any) -> None:
        if answer.cancelled():
            return
        if not answer.result().accepted:
            self._close(request)
            self._unavailable(request.goal, 'Nav2 rejects goals: is it active?')
            return
        request.handle, self.problem = answer.result(), ''
        request.answer = request.handle.get_result_async()
        request.answer.add_done_callback(partial(self._ended, request))
        if request.withdrawn:
            self._cancels.append(request.handle.cancel_goal_async())
        else:
            self._mission.on_outcome(request.goal, Outcome.ACCEPTED)

    def _ended(self, request: _Request, result: Any) -> None:
        if not result.cancelled():
            newest = request is self._open[-1] and not request.withdrawn
            self._close(request)
            if newest:
                self._mission.on_outcome(request.goal,
                                         _OUTCOMES.get(result.result().status, Outcome.ABORTED))

    def _close(self, request: _Request) -> None:
        if request in self._open:
            self._open.remove(request)
            request.answer.cancel()  # frees what the client holds for an answer that never comes

    def _unavailable(self, goal: Pose, problem: str) -> None:
        self.problem = problem
        self._mission.on_outcome(goal, Outcome.UNAVAILABLE)

    def stop(self, robot: Pose, head: Header) -> None:
        for request in self._open:
            if request.handle and not request.withdrawn:
                self._cancels.append(request.handle.cancel_goal_async())
            request.withdrawn = True

    def poll(self) -> bool:
        if not self._client.server_is_ready():
            for request in self._open.copy():
                self._close(request)
                self._unavailable(request.goal, f'the {_ACTION} server has gone')
            self._cancels.clear()
            self._note_others(False)
        unanswered = [r for r in self._open if not r.handle and not r.given_up]
        for request in unanswered:
            if time.monotonic() - request.sent_at > _ANSWER_TIMEOUT:
                request.given_up = True
                self._unavailable(request.goal, 'Nav2 did not answer a goal')
        self._cancels = [cancel for cancel in self._cancels[-20:] if not cancel.done()]
        return bool(self._cancels) or any(request.withdrawn for request in unanswered)


NAVIGATORS: dict[str, Callable[[Node, ForagerSettings, Mission], Navigator]] = {
    'topic': TopicNavigator, 'nav2': Nav2Navigator}
