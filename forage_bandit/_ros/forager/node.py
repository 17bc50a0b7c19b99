"""Carries messages to a Mission, and its decisions back."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PointStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from std_srvs.srv import Trigger

from ..._checks import InputError
from ..._mission.events import Changed, Event, Fault, Goal, NewPatches, Stop, WrongBuilding
from ..._mission.host import Host
from ..._mission.jobs import set_active
from ..._mission.mapping.map_tracker import AtOnce
from ..._mission.mission import Mission, for_the_log, name_sensor, reasons_of, state_of
from ..._mission.settings import MissionSettings
from ..._mission.storage.snapshot import StateError
from ..._storage.decoding import frame_of
from ..._storage.recorder import Recorder
from ..._storage.survey.reader import read_survey
from ..common.lockstep import Baton, Turn
from ..common.messages import header_at, now
from ..common.parameters import declare, ignored_parameters
from ..common.process import run
from .display import Display
from .inputs import InputSources
from .job_log import JobLog
from .lifecycle import ManagedNode
from .navigation import NAVIGATORS
from .readings import ReadingSource
from .reporting import Reporter
from .settings import ForagerSettings
from .team import TeamLink

_TICK = 0.2  # seconds; waking costs more than the work, and no decision needs it sooner
_HOUSEKEEPING = 1.0  # wall seconds between saves and reports
_WIND_DOWN = 2.0  # wall seconds allowed for stopping the robot
_SETTING_OFF = 'resume', 'restart', 'home'


class Forager(ManagedNode):
    def __init__(self) -> None:
        super().__init__('forager')
        self._settings = settings = declare(self, ForagerSettings)
        if ignored := ignored_parameters(self, vars(settings)):
            self.get_logger().warning(ignored)
        self._turn = (Turn(self, 'forager', self._take_turn, settings.robots) if settings.lockstep
                      else None)
        self._readings = ReadingSource(self, settings, self._turn)
        self._team = TeamLink(self, settings.team_topic, self._turn) if settings.team else None
        self._name = settings.robot_name or self.get_namespace().strip('/')
        self._recorder = Recorder(settings.state_file, settings.log_file,
                                  asdict(settings) | {'robot_name': self._name})
        self._job_log = JobLog(asdict(settings) | {'robot_name': self._name})
        self._events: list[Event] = []
        self._mission = mission = self._make_mission()
        self._navigator = NAVIGATORS[settings.navigation](self, settings, mission)
        self._inputs = InputSources(self, settings, mission, self._readings, self._turn)
        self._reporter = Reporter(self)
        self._display = Display(self, settings.display_period)
        self._state = ''
        self._time = 0.0
        self._messages_sent = 0
        self._has_floor = False
        if settings.self_activate:
            self.trigger_configure()
            self.trigger_activate()
        set_active(mission, self.active)

        self.create_subscription(PointStamped, 'clicked_point', self._on_hint, 1)
        for name, request in (('pause', mission.pause), ('resume', mission.resume),
                              ('restart', mission.restart), ('reset', mission.reset),
                              ('home', mission.go_home), ('acknowledge', mission.acknowledge),
                              ('save', self._save)):
            self.create_service(Trigger, f'forage/{name}', partial(self._serve, name, request))
        self.add_on_set_parameters_callback(self._on_parameters)
        self._action = None
        if find_spec('forage_bandit_msgs'):
            from .search_action import SearchAction
            self._action = SearchAction(self, mission, self._job_log, self._carry_out_events,
                                        self._settle)
        if not self._turn:
            self.create_timer(min(_TICK, max(0.01, settings.sample_period / 2)),
                              lambda: self._tick(now(self)))
        # On the wall clock, so that it still speaks while simulated time stands still.
        self.create_timer(_HOUSEKEEPING, self._housekeeping,
                          clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _make_mission(self) -> Mission:
        settings = self._settings
        file = self._recorder.state_file
        host = Host(self._events.append, AtOnce if self._turn else ThreadPoolExecutor(1).submit,
                    file.read() if file else None, self._readings.sensor,
                    NAVIGATORS[settings.navigation].latency,
                    read_survey(settings.prior_file, settings.prior_column) if settings.prior_file
                    else None)
        try:
            return Mission(host, **MissionSettings.pick(asdict(settings)
                                                        | {'robot_name': self._name}))
        except StateError as error:
            assert file is not None
            raise file.refusal(error) from error

    def _name_sensor(self) -> None:
        try:
            name_sensor(self._mission, self._readings.sensor)
        except StateError as error:
            assert self._recorder.state_file is not None
            raise self._recorder.state_file.refusal(error) from error
        self._note(Changed(dict(self._readings.sensor)))

    def _note(self, event: Event) -> None:
        self._recorder.note(event)
        self._job_log.note(event)

    def on_state_changed(self) -> None:
        set_active(self._mission, self.active)
        self._settle()

    @property
    def _frame(self) -> str:
        return self._inputs.maps.frame

    def _on_hint(self, message: PointStamped) -> None:
        try:
            if frame_of(message) != self._frame:
                raise InputError(f"its frame {frame_of(message)!r} is not the map's")
            self._mission.hint(message.point.x, message.point.y)
        except InputError as error:
            self.get_logger().warning(f'the hint is ignored: {error}')

    def _serve(self, name: str, request: Callable[[], None], _: Any, response: Any) -> Any:
        try:
            if name in _SETTING_OFF and not self.active:
                raise InputError('the node is not active')
            request()
        except InputError as error:
            response.message = str(error)
            return response
        self._settle()
        response.success = True
        response.message = self._state
        return response

    def _settle(self) -> None:
        """After a request: act on it, save it and say so, at once."""
        self._step(self._time)
        self._recorder.write(self._mission.save, asked=True)
        self._report()

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        changes = MissionSettings.pick({each.name: () if each.value is None else each.value
                                        for each in parameters})
        try:
            if changes:
                self._mission.configure(**changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _save(self) -> None:
        if not self._settings.state_file:
            raise InputError('the parameter state_file is not set')
        self._recorder.write(self._mission.save, wait=True, asked=True)
        if self._recorder.problems:
            raise InputError('; '.join(self._recorder.problems.values()))

    def _take_turn(self, baton: Baton) -> bool:
        if self.done or not self._frame or self._inputs.maps.stamp < baton.map_time - 1e-6:
            return False
        self._tick(baton.time)
        baton.goals = self._navigator.sent
        baton.state = self._state
        baton.messages += self._messages_sent
        self._messages_sent = 0
        return True

    def _tick(self, time: float) -> None:
        if self._readings.look_for_sensor():
            self._name_sensor()
        self._inputs.poll(self._time, time)
        if self._team and self._readings.sensor:  # Until then, a mate's sensor cannot be checked.
            self._team.poll(self._mission, time)
        self._navigator.poll()
        self._step(time)

    def _step(self, time: float) -> None:
        self._time = time
        self._mission.step(time)
        self._carry_out_events()
        if self._team:
            self._messages_sent += self._team.send(self._mission)
        self._display.update(self._mission, self._frame)
        if state_of(self._mission) != self._state:
            self._report()

    def _carry_out_events(self) -> None:
        self._recorder.tick(self._time)
        self._job_log.tick(self._time)
        events = self._events.copy()
        self._events.clear()
        for event in events:
            head = header_at(self._time, self._frame)
            self._note(event)
            self._display.note(event, head)
            match event:
                case Goal(pose=pose):
                    self._navigator.send(pose, head)
                case Stop(pose):
                    self._navigator.stop(pose, head)
                case Fault(text):
                    self.get_logger().warning(text)
                case NewPatches():
                    self._has_floor = True
                case WrongBuilding() if self._recorder.state_file and not self._has_floor:
                    raise self._recorder.state_file.refusal('it was recorded on another map')

    def _report(self) -> None:
        status = self._mission.status()
        clockless = not (self._turn or now(self))
        problems = [*self._inputs.problems(), self._navigator.problem,
                    *self._recorder.problems.values(), *self._job_log.problems,
                    'use_sim_time is set, and /clock has not come' if clockless else '']
        self._state = status['state']
        news = self._reporter.report(status, reasons_of(self._mission),
                                     list(filter(None, problems)))
        logged = status | for_the_log(self._mission)
        self._recorder.record_status(logged, news)
        self._job_log.record_status(logged, news)
        if self._action:
            self._action.report(status, header_at(self._time, self._frame))

    def _housekeeping(self) -> None:
        self._recorder.write(self._mission.save)
        self._job_log.write()
        self._report()

    def wind_down(self, spin: Callable[[], None]) -> None:
        for timer in self.timers:
            timer.cancel()
        self.done = True  # No request that is still served may set the robot off.
        set_active(self._mission, False)
        if pose := self._inputs.poses.latest:
            self._navigator.stop(pose, header_at(self._time, self._frame))
        action = self._action
        deadline = time.monotonic() + _WIND_DOWN
        if action:
            action.abort()
        while (self._navigator.poll() or (action and action.answering())) and (
                time.monotonic() < deadline):
            spin()
        self._display.close()
        if self.failure:
            self._recorder.note(Fault(f'the forager failed with {self.failure}'))
        self._recorder.record_status(self._mission.status() | for_the_log(self._mission), True)
        self._recorder.finish(self._mission.save)


def main() -> int:
    return run(Forager, 'forager')
