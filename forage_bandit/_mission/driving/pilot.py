"""Runs the task on top of the stack, unless something stops the robot."""

from collections.abc import Callable

import numpy as np

from ..._checks import Point
from ..belief.search import Search
from ..events import Emit, Pose, SetAside, State
from ..floor.failed_patches import FailedPatches, Failure
from ..inputs.robot_state import RobotState
from ..reasons import Halt, Purpose, Remark
from .battery import Battery
from .closed_floor import ClosedFloor
from .driver import Driver, Scene
from .silence import Silence
from .tasks import BackOut, Charge, GoTo, Report, Stand, Task, Tasks, Trip


class Pilot:
    """Owns the tasks, the driver and the battery.

    `latency` is the seconds that navigation takes to act on a goal that replaces another.
    """

    def __init__(self, search: Search, tasks: Tasks, first_pose: Pose | None,
                 failures: list[tuple[Point, Failure]], emit: Emit, latency: float,
                 hazard: ClosedFloor) -> None:
        self._search = search
        self._emit = emit
        self._hazard = hazard
        self._closed = np.zeros(0, bool)
        self._back_out: BackOut | None = None
        self.tasks = tasks
        self.first_pose = first_pose
        self.battery = Battery()
        # Until the first map, the saved failures are numbered as they come.
        self._waypoints = np.reshape([point for point, _ in failures], (-1, 2))
        self.failed = FailedPatches({index: failure for index, (_, failure) in enumerate(failures)})
        self.driver = Driver(self.failed, emit, latency)
        self._silence = Silence(search)
        self._last_task: object = None
        self._set_aside: list[Point] = []

    @property
    def home(self) -> Pose | None:
        home = self._search.settings.home
        return Pose(*home) if home else self.first_pose

    def failures(self, time: float) -> list[tuple[Point, Failure]]:
        return [(self._waypoint(patch), failure)
                for patch, failure in self.failed.counted_from(time).items()]

    def _waypoint(self, patch: int) -> Point:
        x, y = self._waypoints[patch].tolist()
        return x, y

    def follow_map(self, still_safe: Callable[[Point], bool]) -> None:
        """Carry the goal and the failures over to the search's new patches."""
        def patch_now(patch: int) -> int | None:
            return self._search.patches.locate(self._waypoint(patch))

        self.failed.rename(patch_now)
        self.driver.rename(patch_now, still_safe)
        self._waypoints = self._search.patches.waypoints

    def place(self, robot: RobotState | None, position: Point | None, time: float) -> int | None:
        """Tell the policy where the robot is and what is closed; return the robot's patch.

        Until a pose has come, the robot is taken to be at the `position` that was saved.
        """
        search = self._search
        failed = self.failed
        if not search.ready or position is None:
            return None
        here = search.patches.locate(robot.sensor if robot else position)
        if here is None:
            here = search.patches.nearest(position)
        if here is not None:
            failed.reached(here)
        failed.expire(time)
        closed = self._closed
        backed_out = self._back_out
        self._closed = self._close(here)
        jumped = robot is not None and robot.take_jump()
        if (failed.changed or jumped or not np.array_equal(closed, self._closed)
                or (backed_out and not self._back_out)):
            search.restrict(failed.closures(search.patches.count), self._closed, here,
                            failed.unreached())
            points = list(map(search.patches.waypoint, failed.unreached()))
            if points != self._set_aside:
                self._set_aside = points
                self._emit(SetAside(points))
            self.driver.replan()
        return here

    def mind_sensor(self, robot: RobotState | None, here: int | None, heard: bool,
                    time: float) -> None:
        """`heard` says whether a sound reading has come at this step."""
        if robot is None or here is None:
            return
        # It stays where a person has put it, and at home, even if the sensor is silent there.
        task = self.tasks.current
        homeward = isinstance(task, GoTo) and task.pose is not None
        if robot.moved_at == time and (homeward or self.driver.waypoint is None):
            self._silence.forget_the_trail()
        if heard:
            self._silence.on_heard(robot, time, not self._hazard.closed()[here])
        elif self._may_flee:
            self._silence.on_unheard(robot, time)

    @property
    def _may_flee(self) -> bool:
        """Whether the robot leaves harm of its own accord. It does so after its end too."""
        tasks = self.tasks
        return tasks.current.listens or bool(tasks.ended and not (tasks.paused or tasks.charging))

    @property
    def _task(self) -> Task:
        silence = self._silence
        current = self.tasks.current
        if silence.task and (current.listens or (silence.going_back and self._may_flee)):
            return silence.task
        return current

    def _close(self, here: int | None) -> np.ndarray:
        """The patches that may not be entered, but for those of a way that must be taken."""
        closed = self._hazard.closed()
        task = self._task
        self._back_out = None
        if here is None or not closed.any():
            return closed
        if isinstance(task, GoTo):
            must_arrive = self.tasks.charging or (task is self._silence.task
                                                  and not self._silence.going_back)
            point = task.point if must_arrive else self._hazard.short_of(task.point)
            if point != task.point:
                task.point = point
                task.pose = None
            way = self._hazard.way(here, self._search.patches.closest(task.point))
            closed[[here, *way]] = False
        elif closed[here] and self._may_flee:
            self._back_out = BackOut(self._hazard.way(here))
        return closed

    def is_open(self, point: Point) -> bool:
        """Every waypoint passes this check before it is sent, whichever task has asked for it."""
        patch = self._search.patches.locate(point)
        return (patch is None or not self._closed[patch]
                or (self._back_out is not None and patch in self._back_out.path))

    def mind_battery(self, robot: RobotState | None, here: int | None) -> None:
        battery = self.battery
        tasks = self.tasks
        home = self.home
        settings = self._search.settings
        if battery.share is None or tasks.paused or isinstance(tasks.current, Charge):
            return
        if battery.filling(settings):
            tasks.charge(battery)
        elif home and robot and here is not None and not tasks.charging:
            seconds = self._search.patches.metres_to(home.point)[here] / robot.speed()
            if battery.low(seconds, settings):
                tasks.charge(battery, GoTo(home.point, Remark(Purpose.CHARGE), 'battery', home))

    def end(self, why: Remark, resting_place: Callable[[], Point | None], action: str = '') -> None:
        action = action or self._search.settings.end_action
        home = self.home
        place = resting_place() if action == 'best' else None
        self.tasks.end(why, *([GoTo(place, why, 'end')] if place else
                              [GoTo(home.point, why, 'end', home)] if action == 'home' and home
                              else []))

    def run(self, halt: Callable[[bool], Report | None], scene: Callable[[], Scene]) -> Report:
        """Run the top task for one step, and return the state to report.

        `halt` says why no trip can go on, given whether the trip needs the sensor.
        """
        while True:
            task = self._task
            if task is not self._last_task:
                self._last_task = task
                self.driver.replan()
            # The sensor may be beyond its range here, which is no reason to stay.
            if self._back_out and not halt(False):
                leaving = self._back_out.run(scene(), self.driver)
                ended = self.tasks.ended
                return (State.RETURNING, [ended]) if ended and not task.listens else leaving
            if isinstance(task, Trip) and not (report := halt(task.listens)):
                report = task.run(now := scene(), self.driver)
                if report and self.driver.is_refused(now.time) and self.driver.waypoint:
                    report = State.WAITING, [Remark(Halt.GOALS_REFUSED)]
            else:
                report = task.report(self._search.settings) if isinstance(task, Stand) else report
                self.driver.stop()
            if report:
                return report
            (self._silence if task is self._silence.task else self.tasks).done()
