"""The action forage/search and the typed status. They need the package forage_bandit_msgs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from forage_bandit_msgs.action import Search
from forage_bandit_msgs.msg import Change, Source, Spot, Status
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_msgs.msg import Header

from ..._checks import InputError
from ..._mission.events import Pose, State
from ..._mission.jobs import change_job, check_job, settings_of
from ..._mission.mission import Mission, names_the_best, reasons_of
from ..._mission.reasons import Halt, Remark
from ..._mission.wording.wording import Wording
from ..._storage.decoding import frame_of
from ..common.messages import LATCHED, stamped
from .goals import job_of, scope_of
from .job_log import JobLog
from .lifecycle import ManagedNode

_EMPTY_POLYGON = [Remark(Halt.EMPTY_POLYGON)]
_ANSWER = 'has_best', 'best', 'verdict', 'summary', 'hotspots', 'sources', 'alarms', 'changes'


class SearchAction:
    """A goal sets those parameters that can be set while the node runs, so that they say what is
    in force. The others keep the job of the launch."""

    def __init__(self, node: ManagedNode, mission: Mission, log: JobLog,
                 carry_out_events: Callable[[], None], settle: Callable[[], None]) -> None:
        self._node = node
        self._log = log
        self._launched = settings_of(mission)
        self._goal_radius = self._launched.source_radius
        self._carry_out_events = carry_out_events
        self._mission = mission
        self._settle = settle
        self._publisher = node.create_publisher(Status, 'forage/typed_status', LATCHED)
        self._server = ActionServer(node, Search, 'forage/search', self._execute,
                                    goal_callback=self._accept,
                                    handle_accepted_callback=self._take,
                                    cancel_callback=self._cancel)
        self._goal: Any = None
        self._results: dict[bytes, Future] = {}
        self._status = Status()
        self._polygon_frame = ''

    async def _execute(self, goal: Any) -> Any:
        """Some releases of rclpy send an empty result if a goal is ended anywhere else."""
        name = bytes(goal.goal_id.uuid)
        transition, result = await self._results[name]
        del self._results[name]
        transition()
        return result

    def _accept(self, _: Any) -> Any:
        return GoalResponse.ACCEPT if self._node.active else GoalResponse.REJECT

    def _take(self, goal: Any) -> None:
        request = goal.request
        self._results[bytes(goal.goal_id.uuid)] = Future()
        goal.execute()
        try:
            job = self._checked_job(request)
        except (InputError, OSError, RuntimeError) as error:  # A path may raise the last two.
            self._answer(goal, goal.abort, Search.Result(error_code=Search.Result.INVALID_GOAL,
                                                         error_msg=str(error)))
            return
        self.abort(Search.Result.PREEMPTED, 'another search has taken its place')
        if not request.keep_readings:
            self._mission.reset()
        change_job(self._mission, job)
        self._set_parameters(scope_of(request) | {'source_radius': job['source_radius']})
        self._carry_out_events()  # They belong to the search before, and not in this one's log.
        if request.log_file:
            self._log.open(request.log_file)
        self._mission.restart()
        self._goal = goal
        self._polygon_frame = frame_of(request.polygon)
        self._settle()

    def _checked_job(self, request: Any) -> dict[str, Any]:
        """All of a goal is checked first, so that a bad one leaves the running search alone."""
        self._check_frame(frame_of(request.polygon))
        present = settings_of(self._mission)
        if present.source_radius != self._goal_radius and self._launched.source_kind:
            # The user has set this parameter since the last goal.
            self._launched = replace(self._launched, source_radius=present.source_radius)
        job = job_of(request, self._launched)
        check_job(self._mission, job | scope_of(request))
        if request.log_file:
            self._log.check(request.log_file)
        return job

    def _set_parameters(self, values: dict[str, Any]) -> None:
        self._goal_radius = values['source_radius']
        self._node.set_parameters_atomically([
            Parameter('search_polygon', Parameter.Type.DOUBLE_ARRAY, values.pop('search_polygon')),
            *(Parameter(name, value=value) for name, value in values.items())])

    def _check_frame(self, frame: str) -> None:
        known = self._status.header.frame_id
        if frame and known and frame != known:
            raise InputError(f'the polygon is in the frame {frame!r}, and the map in {known!r}')

    def _cancel(self, goal: Any) -> Any:
        if goal is self._goal:
            self._mission.pause()
        return CancelResponse.ACCEPT

    def report(self, status: dict[str, Any], head: Header) -> None:
        self._status = _typed(status, head)
        self._publisher.publish(self._status)
        goal = self._goal
        results = Search.Result
        if goal is None:
            return
        goal.publish_feedback(Search.Feedback(status=self._status))
        try:
            self._check_frame(self._polygon_frame)  # the goal may have come before the map
        except InputError as error:
            self._mission.pause()
            self.abort(results.INVALID_GOAL, str(error))
            return
        if goal.is_cancel_requested:
            self._end(goal.canceled, results.NONE, '')
        elif not self._node.active:
            self._mission.pause()
            self.abort(results.INACTIVE, 'the node is no longer active')
        elif reasons_of(self._mission) == _EMPTY_POLYGON:
            self._mission.pause()
            self.abort(results.NO_FLOOR, Wording().as_remarks(_EMPTY_POLYGON))
        elif status['state'] == State.FINISHED:
            self._finish(status)

    def _finish(self, status: dict[str, Any]) -> None:
        best = status['best']
        wanted = self._node.get_parameter('confidence').value
        if best is None and status['verdict'] == 'incomplete' and not status['cleared']:
            self.abort(Search.Result.NOTHING_READ, f'{status["detail"]} before any reading there')
        elif not names_the_best(self._mission):
            if status['verdict'] == 'incomplete':
                self.abort(Search.Result.NOT_CONFIDENT, status['summary'])
            else:
                self._end(self._goal.succeed, Search.Result.NONE, status['summary'])
        elif best and best['probability'] < wanted:
            self.abort(Search.Result.NOT_CONFIDENT, f'{status["detail"]} at a probability of '
                                                    f'{best["probability"]:.2f}, not {wanted:g}')
        else:
            self._end(self._goal.succeed, Search.Result.NONE, '')

    def abort(self, code: int = Search.Result.SHUT_DOWN, why: str = 'the node is ending') -> None:
        if self._goal:
            self._end(self._goal.abort, code, why)

    def _end(self, transition: Callable[[], None], code: int, why: str) -> None:
        goal = self._goal
        self._goal = None
        problems = self._log.close()
        if problems and transition == goal.succeed:
            transition = goal.abort
            code = Search.Result.LOG_FAILED
        self._answer(goal, transition, Search.Result(
            error_code=code, error_msg='; '.join(filter(None, [*problems, why])),
            **{name: getattr(self._status, name) for name in _ANSWER}))

    def _answer(self, goal: Any, transition: Callable[[], None], result: Any) -> None:
        self._results[bytes(goal.goal_id.uuid)].set_result((transition, result))
        self._node.executor.wake()

    def answering(self) -> bool:
        return bool(self._results)


def _typed(status: dict[str, Any], head: Header) -> Any:
    best = status['best']
    message = Status(header=head, has_best=bool(best), dropped=sum(status['dropped'].values()))
    for name in ('state', 'detail', 'steps', 'duration', 'distance', 'patches', 'set_aside',
                 'readings', 'verdict', 'summary', 'exposure'):
        setattr(message, name, status[name])
    age = status['oldest_reading']
    message.oldest_reading = -1.0 if age is None else age
    if best:
        message.best = _placed(Spot, best, head)
    for name, kind in (('hotspots', Spot), ('sources', Source), ('alarms', Spot),
                       ('changes', Change)):
        setattr(message, name, [_placed(kind, each, head) for each in status[name]])
    return message


def _placed(kind: Any, fields: dict[str, Any], head: Header) -> Any:
    numbers: dict[str, Any] = {name: value if isinstance(value, str) else float(value)
                               for name, value in fields.items()}
    return kind(pose=stamped(Pose(numbers.pop('x'), numbers.pop('y')), head), **numbers)
