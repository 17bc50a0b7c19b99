"""Sends goals to Nav2's NavigateToPose, and watches for other people's.

It calls the action's services itself. An ActionClient would also wake the executor for feedback
at 100 Hz, and turn a status list of hundreds into Python objects, twice.
"""

import time
import uuid
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from std_msgs.msg import Header
from unique_identifier_msgs.msg import UUID

from ..._checks import InputError
from ..._mission.events import Outcome, Pose
from ..._mission.mission import Mission
from ..common.inbox import Inbox
from ..common.messages import LATCHED, now, stamped
from .nav2_outcomes import judge
from .settings import ForagerSettings

_ACTION = 'navigate_to_pose'
_DRIVING_ACTIONS = (_ACTION, 'navigate_through_poses', 'follow_waypoints', 'follow_gps_waypoints',
                    'follow_object', 'dock_robot', 'undock_robot',
                    'dock', 'undock')  # The last two are a TurtleBot 4's and a Create 3's.
_ANSWER_TIMEOUT = 3.0  # wall seconds
_MOST_OPEN = 20
# Any goal that Nav2 accepts ends these problems. The others last until a goal has run for a while.
_OUT_OF_REACH = _ABSENT, _REJECTING, _GONE, _SILENT = (
    f'no {_ACTION} server', 'Nav2 rejects goals: is it active?', f'the {_ACTION} server has gone',
    'Nav2 did not answer a goal')
_OUR_MARK = b'frge'  # starts our goals' ids, so that one left by a killed forager is known too
# A GoalStatus on the wire: its id, padding that the first one lacks, a stamp and the status.
_ENTRY = np.dtype([('mark', 'S4'), ('id', 'S12'), ('', 'V3'), ('stamp', 'V8'), ('status', 'i1')])


class _OthersGoals:
    """Whether someone else has a goal with one action server."""

    def __init__(self, node: Node, action: str) -> None:
        self._node = node
        self._inbox = Inbox(node, GoalStatusArray, f'{action}/_action/status', LATCHED, raw=True)
        self._began = time.monotonic()
        self._known: set[bytes] | None = None
        self._running_on: set[bytes] = set()
        self.running = False

    def _servers(self) -> set[bytes]:
        return {bytes(each.endpoint_gid)
                for each in self._node.get_publishers_info_by_topic(self._inbox.topic)}

    def poll(self) -> bool:
        """Return whether a new goal has come. Nav2 ends some at once if ours is running."""
        lists = self._inbox.take()
        if not lists:
            # A server that has gone or is new says nothing of the old one's goals.
            self.running = self.running and self._servers() == self._running_on
            return False
        body = lists[-1][8:24] + bytes(3) + lists[-1][24:]  # after the encoding and the length
        goals = np.frombuffer(body, _ENTRY, len(body) // _ENTRY.itemsize)
        goals = goals[goals['mark'] != _OUR_MARK]
        self.running = bool(np.isin(goals['status'], (GoalStatus.STATUS_ACCEPTED,
                                                      GoalStatus.STATUS_EXECUTING)).any())
        self._running_on = self._servers() if self.running else set()
        known = self._known
        self._known = set(goals['id'].tolist())
        # The list that was latched before we came is history, however late discovery brings it.
        if known is None and (len(goals) > 1 or time.monotonic() - self._began <= _ANSWER_TIMEOUT):
            return False
        return bool(self._known - (known or set()))


@dataclass
class _Request:
    goal: Pose
    id: UUID
    client: Any
    answer: Any  # a future of that client
    sent_at: float  # on the wall clock
    accepted_at: float | None = None  # on the node's
    superseded: bool = False
    withdrawn: bool = False
    given_up: bool = False


class Nav2Navigator:
    latency: ClassVar[float] = 1.2  # seconds; the default tree plans once a second

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        try:
            from nav2_msgs.action import NavigateToPose
        except ImportError:
            raise InputError('navigation is nav2, but nav2_msgs is not installed') from None
        self._node = node
        self._mission = mission
        self._action = NavigateToPose
        self._sending, self._results, self._cancelling = self._clients = [
            node.create_client(kind, f'{_ACTION}/_action/{name}') for name, kind in (
                ('send_goal', NavigateToPose.Impl.SendGoalService),
                ('get_result', NavigateToPose.Impl.GetResultService), ('cancel_goal', CancelGoal))]
        self._others = [_OthersGoals(node, action) for action in _DRIVING_ACTIONS]
        self._open: list[_Request] = []  # those that may still be running, oldest first
        self._cancels: list[Any] = []
        self._others_running = False
        self.problem = ''
        self.sent = 0

    def _server_is_up(self) -> bool:
        return all(client.service_is_ready() for client in self._clients)

    def send(self, goal: Pose, head: Header) -> None:
        for old in self._open.copy():
            old.superseded = True
            if len(self._open) >= _MOST_OPEN:
                self._close(old)
        if not self._server_is_up():
            self._tell(goal, Outcome.UNAVAILABLE, _ABSENT)
            return
        goal_id = UUID(uuid=list(_OUR_MARK + uuid.uuid4().bytes[len(_OUR_MARK):]))
        answer = self._sending.call_async(self._sending.srv_type.Request(
            goal_id=goal_id, goal=self._action.Goal(pose=stamped(goal, head))))
        request = _Request(goal, goal_id, self._sending, answer, time.monotonic())
        self._open.append(request)
        answer.add_done_callback(partial(self._answered, request))
        self.sent += 1

    def _answered(self, request: _Request, answer: Any) -> None:
        if request not in self._open:
            return
        if not answer.result().accepted:
            self._end(request, Outcome.UNAVAILABLE, _REJECTING)
            return
        if self.problem in _OUT_OF_REACH:
            self.problem = ''
        request.accepted_at = now(self._node)
        request.client = self._results
        request.answer = self._results.call_async(
            self._results.srv_type.Request(goal_id=request.id))
        request.answer.add_done_callback(partial(self._ended, request))
        if request.withdrawn:
            self._cancel(request)
        elif not request.superseded:
            self._mission.on_outcome(request.goal, Outcome.ACCEPTED)

    def _ended(self, request: _Request, answer: Any) -> None:
        if request in self._open:
            self._watch_others()  # an abort may be the first news of a takeover
            self._end(request, *judge(answer.result().status, answer.result().result,
                                      now(self._node) - (request.accepted_at or 0.0)))

    def _end(self, request: _Request, outcome: Outcome, problem: str) -> None:
        self._close(request)
        if not request.superseded and not request.withdrawn:
            self._tell(request.goal, outcome, problem)

    def _close(self, request: _Request) -> None:
        self._open.remove(request)
        request.client.remove_pending_request(request.answer)  # for an answer that never comes

    def _tell(self, goal: Pose, outcome: Outcome, problem: str) -> None:
        self.problem = problem
        self._mission.on_outcome(goal, outcome)

    def _cancel(self, request: _Request) -> None:
        self._cancels.append(self._cancelling.call_async(
            CancelGoal.Request(goal_info=GoalInfo(goal_id=request.id))))

    def stop(self, robot: Pose, head: Header) -> None:
        self._withdraw()

    def _withdraw(self) -> None:
        """A goal that is still on its way is cancelled as soon as it is accepted."""
        for request in self._open:
            if request.accepted_at is not None and not request.withdrawn:
                self._cancel(request)
            request.withdrawn = True

    def _watch_others(self) -> None:
        news = [each.poll() for each in self._others]
        running = any(each.running for each in self._others)
        if any(news) or running != self._others_running:
            self._others_running = running
            self.problem = ''
            self._withdraw()
            self._mission.on_other_goal(running)

    def poll(self) -> bool:
        self._watch_others()
        gone = bool(self._open or self._cancels) and not self._server_is_up()
        for request in self._open.copy():
            waited = time.monotonic() - request.sent_at
            if gone:
                self._end(request, Outcome.UNAVAILABLE, _GONE)
            elif request.accepted_at is None and waited > _ANSWER_TIMEOUT and not request.given_up:
                request.given_up = True
                if not request.superseded:
                    self._tell(request.goal, Outcome.UNAVAILABLE, _SILENT)
            elif (request.accepted_at is not None and waited > _ANSWER_TIMEOUT
                  and not request.superseded):
                self.problem = ''  # It has run for a while, so all is well.
        self._cancels = [cancel for cancel in self._cancels if not cancel.done()]
        while len(self._cancels) > (0 if gone else _MOST_OPEN):
            self._cancelling.remove_pending_request(self._cancels.pop(0))
        return bool(self._cancels) or any(each.withdrawn and each.accepted_at is None
                                          and not each.given_up for each in self._open)
