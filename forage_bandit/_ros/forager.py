"""The decision node. docs/reference.md lists its topics, services and parameters."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.clock import Clock, ClockType
from std_srvs.srv import Trigger

from .._mission.atlas import AnotherMapError
from .._mission.events import BestSpot, Event, Fault, Goal, Pose, Pull, Route, Stop
from .._mission.mission import Mission
from .._storage.decoding import field_reader, frame_of, grid_of, stamp_of
from .._storage.keeper import Keeper
from .._storage.run_log import status_record
from .._storage.state_file import StateFileError
from .display import Display
from .messages import LATCHED, best_effort, header, message_type, now, path_to_ros, stamped
from .navigation import NAVIGATORS
from .parameters import declare
from .poses import POSE_SOURCES
from .process import ProcessNode, run
from .reporting import Reporter
from .settings import ForagerSettings

_TICK = 0.1  # seconds
_HOUSEKEEPING = 1.0  # wall seconds between saves and reports
_WIND_DOWN = 2.0  # wall seconds allowed for stopping the robot
_READING_QUEUE = 2000  # two seconds of the fastest sensor


class Forager(ProcessNode):
    def __init__(self) -> None:
        super().__init__('forager')
        self._settings = settings = declare(self, ForagerSettings)
        reward_type = message_type('reward_type', settings.reward_type)
        self._value_of = field_reader(settings.reward_field)
        self._value_of(reward_type())
        self._keeper = Keeper(settings.state_file, settings.log_file, asdict(settings))
        self._mission = mission = Mission(settings, self._keeper.snapshot)
        self._navigator = NAVIGATORS[settings.navigation](self, mission)
        self._poses = POSE_SOURCES[settings.pose_source](self, settings, mission)
        self._reporter = Reporter(self)
        self._display = Display(self, mission, settings.display_period)
        self._builder = ThreadPoolExecutor(1)
        self._building: Future | None = None
        self._frame = self._map_problem = ''
        self._keepout_due = settings.use_keepout

        self._path = self.create_publisher(Path, 'forage/path', LATCHED)
        self._best_pose = self.create_publisher(PoseStamped, 'forage/best_pose', LATCHED)
        self.create_subscription(OccupancyGrid, 'map', partial(self._on_grid, 'grid'),
                                 LATCHED if settings.map_latched else 1)
        if settings.use_keepout:
            self.create_subscription(OccupancyGrid, 'keepout_filter_mask',
                                     partial(self._on_grid, 'keepout'), LATCHED)
        self._reward = self.create_subscription(reward_type, 'reward', self._on_reading,
                                                best_effort(_READING_QUEUE))
        self.create_subscription(PointStamped, 'clicked_point', self._on_hint, 1)
        for name, request in (('pause', mission.pause), ('resume', mission.resume),
                              ('reset', self._reset), ('home', mission.go_home),
                              ('save', self._save)):
            self.create_service(Trigger, f'forage/{name}', partial(self._serve, request))
        self.create_timer(min(_TICK, max(0.01, settings.sample_period / 2)), self._tick)
        # On the wall clock, so that it still speaks while simulated time stands still.
        self.create_timer(_HOUSEKEEPING, self._housekeeping,
                          clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_grid(self, role: str, message: OccupancyGrid) -> None:
        try:
            self._mission.on_map(**{role: grid_of(message)})
        except ValueError as error:
            self._map_problem = f'a map was ignored: {error}'
            return
        self._map_problem = ''
        if role == 'grid':
            self._frame = frame_of(message) or 'map'
        else:
            self._keepout_due = False

    def _on_reading(self, message: Any) -> None:
        arrival = now(self)
        self._mission.on_reading(self._value_of(message), stamp_of(message, arrival), arrival)

    def _on_hint(self, message: PointStamped) -> None:
        try:
            if frame_of(message) != self._frame:
                raise ValueError(f"its frame {frame_of(message)!r} is not the map's")
            self._mission.hint((message.point.x, message.point.y))
        except ValueError as error:
            self.get_logger().warning(f'the hint is ignored: {error}')

    def _serve(self, request: Callable[[], None], _: Any, response: Any) -> Any:
        try:
            request()
        except ValueError as error:
            response.message = str(error)
            return response
        self._tick()
        self._housekeeping()
        response.success, response.message = True, self._mission.state.value
        return response

    def _reset(self) -> None:
        self._mission.reset()
        self._keeper.record({'type': 'reset', 'time': now(self)})

    def _save(self) -> None:
        if not self._settings.state_file:
            raise ValueError('the parameter state_file is not set')
        if self._mission.snapshot() is None:
            raise ValueError('there is nothing to save before the map and the pose have come')
        self._keeper.write(self._mission, now(self), wait=True)
        if self._keeper.problems:
            raise ValueError('; '.join(self._keeper.problems.values()))

    def _tick(self) -> None:
        mission, state = self._mission, self._mission.state
        self._poses.poll(self._frame)
        self._navigator.poll()
        self._rebuild()
        for event in mission.tick(now(self)):
            self._carry_out(event)
        self._display.update(self._frame)
        if mission.state is not state:
            self._report()

    def _rebuild(self) -> None:
        if self._building and self._building.done():
            built, self._building = self._building.result(), None
            try:
                self._mission.adopt(built)
            except AnotherMapError as error:
                assert self._keeper.state_path is not None
                raise StateFileError(self._keeper.state_path, error) from error
        order = None if self._keepout_due else self._mission.next_build()
        if order:
            self._building = self._builder.submit(order)

    def _carry_out(self, event: Event) -> None:
        self._keeper.record_event(event, now(self))
        match event:
            case Goal():
                self._navigator.send(event, self._frame)
            case Stop():
                self._navigator.stop(self._frame)
            case Route(points):
                self._path.publish(path_to_ros(points, header(self, self._frame)))
            case BestSpot(x, y):
                self._best_pose.publish(stamped(Pose(x, y), header(self, self._frame)))
            case Pull(point=point):
                self._display.follow(point)
            case Fault(text):
                self.get_logger().warning(text)

    def _problems(self) -> list[str]:
        problems = [self._map_problem, self._poses.problem, self._navigator.problem,
                    *self._keeper.problems.values()]
        if self._keepout_due:
            problems.append('waiting for keepout_filter_mask')
        if not now(self):
            problems.append('use_sim_time is set, and /clock has not come')
        if not self._mission.status().readings:
            kinds = {info.topic_type for info
                     in self.get_publishers_info_by_topic(self._reward.topic_name)}
            if kinds and not any(kind.endswith('/' + self._reward.msg_type.__name__)
                                 for kind in kinds):
                problems.append(f'{self._reward.topic_name} carries {", ".join(kinds)}, but '
                                f'reward_type is {self._settings.reward_type}')
        return list(filter(None, problems))

    def _report(self) -> None:
        status = self._mission.status()
        if self._reporter.report(status, self._problems()):
            self._keeper.record(status_record(status, now(self)))

    def _housekeeping(self) -> None:
        self._keeper.write(self._mission, now(self))
        self._report()

    def wind_down(self, spin: Callable[[], None]) -> None:
        for timer in self.timers:
            timer.cancel()
        for event in self._mission.shut_down():
            self._carry_out(event)
        deadline = time.monotonic() + _WIND_DOWN
        while self._navigator.poll() and time.monotonic() < deadline:
            spin()
        self._display.close()
        self._keeper.record(status_record(self._mission.status(), now(self)))
        self._keeper.write(self._mission, now(self), wait=True)


def main() -> int:
    return run(Forager, 'forager')


if __name__ == '__main__':
    sys.exit(main())
