"""A NavigateToPose server that behaves as Nav2's does, and misbehaves as its script says."""

import math

from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from forage_bandit._mission.events import Pose
from forage_bandit._ros.common.messages import header, stamped
from forage_bandit._storage.decoding import pose_of

from .robot import PERIOD


class ScriptedNav2:
    """`script` is 'drive', 'inactive', 'abort', 'stop_short' or 'stall'."""

    def __init__(self, robot, script='drive'):
        self.script, self.requests, self.endings = script, [], []
        self.running = self._server = None
        self._probe, self._body, self._finished = robot.probe, robot.body, {}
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

    @property
    def target(self):
        return pose_of(self.running.request.pose).point

    def _consider(self, request):
        self.requests.append(request.pose)
        return GoalResponse.REJECT if self.script == 'inactive' else GoalResponse.ACCEPT

    def _take(self, goal):
        if self.running:
            self._end('abort', 'preempted')
        self.running, self._finished[goal.goal_id.uuid.tobytes()] = goal, Future()
        if self.script != 'stall':
            self._body.go_to(self.target)
        goal.execute()

    async def _execute(self, goal):
        await self._finished[goal.goal_id.uuid.tobytes()]
        return NavigateToPose.Result()

    def _end(self, transition, ending):
        goal, self.running = self.running, None
        self.endings.append(ending)
        self._body.stop()
        getattr(goal, transition)()
        self._finished[goal.goal_id.uuid.tobytes()].set_result(None)
        self._probe.executor.wake()

    def _step(self):
        if not self.running:
            return
        gap = math.dist(self._body.pose.point, self.target)
        if self.running.is_cancel_requested:
            self._end('canceled', 'cancelled')
        elif self.script == 'abort':
            self._end('abort', 'failed')
        elif gap < (1.1 if self.script == 'stop_short' else 0.01):
            self._end('succeed', 'succeeded')
