"""A NavigateToPose server that behaves as Nav2's does, and misbehaves as its script says."""

import math

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from forage_bandit._mission.events import Pose
from forage_bandit._ros.common.messages import LATCHED, header, stamped
from forage_bandit._storage.decoding import pose_of

from .robot import PERIOD


class ScriptedNav2:
    """`script` is 'drive', 'inactive', 'stop_short', 'stall', or an error code to abort with.

    As the default tree does, it gives the controller a preempting goal only at its next planning,
    once in `replanning` seconds. If the old path ends before that, the new goal succeeds.
    """

    def __init__(self, robot, script='drive', replanning=0.0):
        self.script, self.requests, self.endings = script, [], []
        self.running = self._server = self._planned = None
        self.before_accepting = lambda: None
        self._probe, self._body, self._finished = robot.probe, robot.body, {}
        self._replanning, self._since_planning = replanning, 0.0
        self._client = ActionClient(self._probe, NavigateToPose, 'navigate_to_pose')
        self._probe.create_timer(PERIOD, self._step)

    def start(self):
        self._server = ActionServer(
            self._probe, NavigateToPose, 'navigate_to_pose', self._execute,
            goal_callback=self._consider, handle_accepted_callback=self._take,
            cancel_callback=lambda _: CancelResponse.ACCEPT)
        return self

    def crash(self):
        """No result is ever sent."""
        self._body.stop()
        self._server.destroy()
        self.running = None

    def person_sends(self, x, y):
        self._probe.until(self._client.server_is_ready)
        self._client.send_goal_async(
            NavigateToPose.Goal(pose=stamped(Pose(x, y), header(self._probe, 'map'))))
        self._probe.until(lambda: self.running and self.target == (x, y))

    def other_action(self, name):
        """Gives a function that tells the status of someone's goal with another of its servers."""
        publisher = self._probe.create_publisher(GoalStatusArray, f'{name}/_action/status', LATCHED)
        history = [_goal_status(number, GoalStatus.STATUS_SUCCEEDED) for number in range(1, 40)]
        publisher.publish(GoalStatusArray(status_list=history))
        return lambda status: publisher.publish(GoalStatusArray(
            status_list=[*history, _goal_status(99, status)]))

    @property
    def target(self):
        return pose_of(self.running.request.pose).point

    def _consider(self, request):
        self.requests.append(request.pose)
        self.before_accepting()
        return GoalResponse.REJECT if self.script == 'inactive' else GoalResponse.ACCEPT

    def _take(self, goal):
        preempting = self.running
        if preempting:
            self._end('abort', 'preempted')
        self.running, self._finished[goal.goal_id.uuid.tobytes()] = goal, Future()
        if not preempting or not self._replanning:
            self._plan()
        goal.execute()

    def _plan(self):
        self._planned, self._since_planning = self.target, 0.0
        self._body.go_to(self.target) if self.script in ('drive', 'stop_short') else None

    async def _execute(self, goal):
        return NavigateToPose.Result(error_code=await self._finished[goal.goal_id.uuid.tobytes()])

    def _end(self, transition, ending, code=0):
        goal, self.running = self.running, None
        self.endings.append(ending)
        if ending != 'preempted' or not self._replanning:
            self._body.stop()
        getattr(goal, transition)()
        self._finished[goal.goal_id.uuid.tobytes()].set_result(code)
        self._probe.executor.wake()

    def _step(self):
        if not self.running:
            return
        self._since_planning += PERIOD
        if self._planned != self.target and self._since_planning >= self._replanning:
            self._plan()
        gap = math.dist(self._body.pose.point, self._planned)
        if self.running.is_cancel_requested:
            self._end('canceled', 'cancelled')
        elif isinstance(self.script, int):
            self._end('abort', 'failed', self.script)
        elif gap < (1.1 if self.script == 'stop_short' else 0.01):
            self._end('succeed', 'succeeded' if self._planned == self.target else 'inherited')


def _goal_status(number, status):
    return GoalStatus(goal_info=GoalInfo(goal_id=UUID(uuid=[number] * 16)), status=status)
