"""Runs the task on top of the stack, unless something stops the robot."""


import numpy as np

from ..._checks import Point
from ..belief.knowledge import Knowledge
from ..events import Emit, Pose, SetAside, State
from ..floor.failed_patches import FailedPatches, Failure
from ..inputs.arrivals import Inputs
from ..inputs.robot_state import RobotState
from ..mapping.locator import Locator
from ..planning.planner import Course
from ..reasons import Halt, Purpose, Remark
from ..searches.search import Search
from .battery import Battery
from .closed_floor import ClosedFloor
from .driver import Driver, Scene
from .halts import Halts
from .silence import Silence
from .tasks import Activity, BackOut, Charge, Forage, GoTo, Stand, Task, Tasks, Trip


class Pilot:
    """Owns the tasks, the driver and the battery.

    `latency` is the seconds that navigation takes to act on a goal that replaces another.
    """

    def __init__(self, knowledge: Knowledge, search: Search, inputs: Inputs, locator: Locator,
                 halts: Halts, first_pose: Pose | None, failures: list[tuple[Point, Failure]],
                 emit: Emit, latency: float) -> None:
        self._knowledge = knowledge
        self._inputs = inputs
        self._clock = inputs.clock
        self._locator = locator
        self._halts = halts
        self._emit = emit
        self._closed_floor = ClosedFloor(search)
        self._here: int | None = None  # The robot's patch.
        self._closed = np.zeros(0, bool)
        self._back_out: BackOut | None = None
        self.tasks = Tasks()
        self.first_pose = first_pose
        self.battery = Battery()
        # Until the first map, the saved failures are numbered as they come.
        self._waypoints = np.reshape([point for point, _ in failures], (-1, 2))
        self.failed = FailedPatches({index: failure for index, (_, failure) in enumerate(failures)})
        self.driver = Driver(self.failed, emit, latency)
        self._silence = Silence(knowledge)
        self._last_task: object = None
        self._set_aside: list[Point] = []

    @property
    def home(self) -> Pose | None:
        home = self._knowledge.settings.home
        return Pose(*home) if home else self.first_pose

    def failures(self) -> list[tuple[Point, Failure]]:
        return [(self._waypoint(patch), failure)
                for patch, failure in self.failed.counted_from(self._clock.time).items()]

    def _waypoint(self, patch: int) -> Point:
        x, y = self._waypoints[patch].tolist()
        return x, y

    def follow_map(self) -> None:
        """Carry the goal and the failures over to the new patches."""
        def patch_now(patch: int) -> int | None:
            return self._knowledge.now.patches.locate(self._waypoint(patch))

        self.failed.rename(patch_now)
        self.driver.rename(patch_now, self._locator.maps.safe)
        self._waypoints = self._knowledge.now.patches.waypoints

    def place(self) -> None:
        """Find the robot's patch, and tell the policy of that and of what is closed.

        Until a pose has come, the robot is taken to be at the position that was saved.
        """
        knowledge = self._knowledge
        failed = self.failed
        robot = self._inputs.robot
        position = self._locator.position
        if not knowledge.ready or position is None:
            return
        patches = knowledge.now.patches
        here = patches.locate(robot.sensor if robot else position)
        self._here = here = patches.nearest(position) if here is None else here
        if here is not None:
            failed.reached(here)
        failed.expire(self._clock.time)
        closed = self._closed
        backed_out = self._back_out
        self._closed = self._close(here)
        jumped = robot is not None and robot.take_jump()
        if (failed.changed or jumped or not np.array_equal(closed, self._closed)
                or (backed_out and not self._back_out)):
            knowledge.restrict(failed.closures(patches.count), self._closed, here,
                               failed.unreached())
            points = list(map(patches.waypoint, failed.unreached()))
            if points != self._set_aside:
                self._set_aside = points
                self._emit(SetAside(points))
            self.driver.replan()

    def look_out(self) -> None:
        """Take up any task that the battery or a silent sensor calls for."""
        robot = self._inputs.robot
        self._mind_battery()
        if robot and self._here is not None:
            self._mind_sensor(robot, self._here, self._clock.time)
        # This step's readings may have closed floor, and a new task may need a way across it.
        self.place()

    def _mind_sensor(self, robot: RobotState, here: int, time: float) -> None:
        # It stays where a person has put it, and at home, even if the sensor is silent there.
        task = self.tasks.current
        homeward = isinstance(task, GoTo) and task.pose is not None
        if robot.moved_at == time and (homeward or self.driver.waypoint is None):
            self._silence.forget_the_trail()
        if self._inputs.just_read:
            self._silence.on_heard(robot, time,
                                   not self._closed_floor.closed(self._knowledge.now)[here])
        elif self._may_flee:
            self._silence.on_unheard(robot, time)

    @property
    def _may_flee(self) -> bool:
        """Whether the robot leaves harm of its own accord. It does so after its end too."""
        tasks = self.tasks
        free = tasks.active and not (tasks.paused or tasks.charging)
        return tasks.current.listens or bool(tasks.ended and free)

    @property
    def _task(self) -> Task:
        silence = self._silence
        current = self.tasks.current
        if silence.task and (current.listens or (silence.going_back and self._may_flee)):
            return silence.task
        return current

    def _close(self, here: int | None) -> np.ndarray:
        """The patches that may not be entered, but for those of a way that must be taken."""
        now = self._knowledge.now
        closed = self._closed_floor.closed(now).copy()
        task = self._task
        self._back_out = None
        if here is None or not closed.any():
            return closed
        if isinstance(task, GoTo):
            must_arrive = self.tasks.charging or (task is self._silence.task
                                                  and not self._silence.going_back)
            point = task.point if must_arrive else self._closed_floor.short_of(now, task.point)
            if point != task.point:
                task.point = point
                task.pose = None
            way = self._closed_floor.way(now, here, now.patches.closest(task.point))
            closed[[here, *way]] = False
        elif closed[here] and self._may_flee:
            self._back_out = BackOut(self._closed_floor.way(now, here))
        return closed

    def _is_safe(self, point: Point) -> bool:
        """Every waypoint passes this check before it is sent, whichever task has asked for it."""
        patch = self._knowledge.now.patches.locate(point)
        return self._locator.maps.safe(point) and (
            patch is None or not self._closed[patch]
            or (self._back_out is not None and patch in self._back_out.path))

    def _mind_battery(self) -> None:
        robot = self._inputs.robot
        battery = self.battery
        tasks = self.tasks
        home = self.home
        settings = self._knowledge.settings
        if (battery.share is None or tasks.paused or not tasks.active
                or isinstance(tasks.current, Charge)):
            return
        if battery.filling(settings):
            tasks.charge(battery)
        elif home and robot and self._here is not None and not tasks.charging:
            seconds = self._knowledge.now.patches.metres_to(home.point)[self._here] / robot.speed()
            if battery.low(seconds, settings):
                tasks.charge(battery, GoTo(home.point, Remark(Purpose.CHARGE), 'battery', home))

    def end(self, why: Remark, place: Point | None, homeward: bool) -> None:
        """End the mission at a place, or else at home or where the robot is."""
        if place:
            self.tasks.end(why, GoTo(place, why, 'end'))
        elif homeward and self.home:
            self.tasks.end(why, GoTo(self.home.point, why, 'end', self.home))
        else:
            self.tasks.end(why)

    def halt(self, listens: bool) -> Activity | None:
        """Why no trip can go on, given whether it needs the sensor."""
        return self._halts.reason(self._here, self._clock.time, listens)

    def run(self) -> Activity | None:
        """Run the top task for one step, and return the state to report.

        None says that the robot is free to forage, for which it needs a plan.
        """
        while True:
            task = self._task
            if task is not self._last_task:
                self._last_task = task
                self.driver.replan()
            # The sensor may be beyond its range here, which is no reason to stay.
            if self._back_out and not self.halt(listens=False):
                leaving = self._back_out.run(self._scene(), self.driver)
                ended = self.tasks.ended
                return (State.RETURNING, [ended]) if ended and not task.listens else leaving
            if isinstance(task, Stand):
                activity = task.activity(self._knowledge.settings)
                self.driver.stop()
            elif activity := self.halt(task.listens):
                self.driver.stop()
            elif isinstance(task, Trip):
                activity = task.run(self._scene(), self.driver)
                activity = activity and self._unless_refused(activity)
            elif self._scene().floor.is_empty:
                self.driver.stop()
                return State.WAITING, [Remark(Halt.EMPTY_POLYGON)]
            else:
                return None
            if activity:
                return activity
            (self._silence if task is self._silence.task else self.tasks).done()

    def forage(self, course: Course) -> Activity:
        assert isinstance(self._last_task, Forage)
        return self._unless_refused(self._last_task.follow(course, self._scene(), self.driver))

    def _unless_refused(self, activity: Activity) -> Activity:
        if self.driver.is_refused(self._clock.time) and self.driver.waypoint:
            return State.WAITING, [Remark(Halt.GOALS_REFUSED)]
        return activity

    def _scene(self) -> Scene:
        """It also tells the policy where the robot is, and what a turn costs it."""
        now = self._knowledge.now
        robot = self._inputs.robot
        here = self._here
        assert here is not None and robot is not None
        now.policy.move_to(here)
        if now.settings.is_default_policy:
            waypoints = now.patches.waypoints
            now.policy.turning = lambda patches: robot.turning(
                waypoints[patches] - waypoints[here]) / now.settings.patch_size
        return Scene(now.settings, now.floor, now.patches, now.policy, now.pulls, robot, here,
                     self._clock.time, self._is_safe)
