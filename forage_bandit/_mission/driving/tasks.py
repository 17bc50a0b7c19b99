"""What the robot is doing. Tasks form a stack: the top one runs, and the one below goes on after.

A new kind of behaviour is a new class here, pushed by the request or the rule that calls for it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..._checks import Point
from ..events import Pose, State
from ..planning.planner import Course
from ..reasons import Halt, Remark
from ..records import WITNESSES
from ..settings import MissionSettings
from .battery import Battery
from .driver import Driver, Scene

Activity = tuple[State, list[Remark]]  # What the robot is doing, and why.
_BLOCKED = State.BLOCKED, [Remark(Halt.ALL_SET_ASIDE)]


class Task:
    listens = False  # Readings are taken, so the sensor is needed and the limits are counted.


@dataclass
class Stand(Task):
    """Stand still. This needs no input, and lasts until it is taken off the stack."""

    state: State
    why: Remark

    def activity(self, settings: MissionSettings) -> Activity | None:
        """The state and its reason, or None when the task is over."""
        return self.state, [self.why]


class Charge(Stand):
    """Stand until the battery is full, or is taken off the charger with enough to go on."""

    def __init__(self, battery: Battery) -> None:
        super().__init__(State.CHARGING, Remark(Halt.OFF_THE_CHARGER))
        self._battery = battery

    def activity(self, settings: MissionSettings) -> Activity | None:
        battery = self._battery
        enough = (settings.battery_reserve + settings.battery_full) / 2
        charging = battery.charging or battery.rising
        if battery.full(settings) or (not charging and (battery.share or 0) >= enough):
            return None
        return self.state, [] if charging else [self.why]


_PAUSE = Stand(State.PAUSED, Remark(Halt.PAUSED))
_INACTIVE = Stand(State.PAUSED, Remark(Halt.INACTIVE))


class Trip(Task, ABC):
    """A task that drives, and so needs a map and a pose."""

    @abstractmethod
    def run(self, scene: Scene, driver: Driver) -> Activity | None:
        """Drive on; return None when done."""


class Forage(Task):
    """Go wherever the planner says."""

    listens = True

    def __init__(self) -> None:
        self._aimed: tuple[Point, Pose] | None = None

    def _exact(self, scene: Scene, aim: Point | None) -> Pose | None:
        """The pose that holds the sensor over the planner's aim. It stays the same on the way."""
        if aim is None:
            return None
        if self._aimed is None or self._aimed[0] != aim:
            yaw = scene.robot.facing(aim)
            self._aimed = aim, Pose(*scene.robot.base_for_sensor_at(aim, yaw), yaw)
        return self._aimed[1]

    def follow(self, course: Course, scene: Scene, driver: Driver) -> Activity:
        driver.reason = course.chosen_by
        if driver.goal != course.goal:
            driver.follow(scene, None if not course.path and _is_walled_in(scene) else course.path)
        if not driver.drive(scene, self._exact(scene, course.aim)):
            return _BLOCKED
        return (State.SAMPLING if scene.here == course.goal else State.DRIVING), []


def _is_walled_in(scene: Scene) -> bool:
    """Whether no searched patch can be reached but the robot's own."""
    policy = scene.policy
    searched = scene.floor.searched
    return bool(policy.blocked.any() and np.count_nonzero(
        policy.open_goals(policy.routes().hops) & searched) <= searched[scene.here])


@dataclass
class Visit(Trip):
    """Take a few pulls at a place, whatever is believed of it; give up if it cannot be reached."""

    point: Point
    arrived_at: int | None = None  # The number of the pull at which it arrived.
    listens = True

    def run(self, scene: Scene, driver: Driver) -> Activity | None:
        patch = scene.patches.nearest(self.point)
        pulls = scene.pulls
        if self.arrived_at is None and patch == scene.here:
            self.arrived_at = pulls
        done = self.arrived_at is not None and pulls - self.arrived_at > WITNESSES
        if done or patch is None or not scene.policy.wanted[patch]:
            return None
        if not _drive_to(scene, driver, patch, 'hint'):
            return None
        return (State.SAMPLING if scene.here == patch else State.DRIVING), []


@dataclass
class BackOut(Trip):
    """Leave floor that is closed. It comes before the task on the stack."""

    path: list[int]

    def run(self, scene: Scene, driver: Driver) -> Activity:
        if not self.path:
            driver.stop()
            return State.BLOCKED, [Remark(Halt.ALL_CLOSED)]
        if driver.goal != self.path[-1] or driver.reason != 'avoid':
            driver.reason = 'avoid'
            driver.follow(scene, list(self.path))
        driver.drive(scene)
        return State.DRIVING, []


@dataclass
class GoTo(Trip):
    """Drive to a place and come to rest: on `pose`, or as near to it as is safe, if that is given.

    If the place cannot be reached it `waits` to try again, but with no `pose` it gives up.
    """

    point: Point
    why: Remark
    chosen_by: str
    pose: Pose | None = None
    waits: bool = True

    def run(self, scene: Scene, driver: Driver) -> Activity | None:
        patch = scene.patches.closest(self.point)
        if (scene.policy.avoided[patch]
                or not _drive_to(scene, driver, patch, self.chosen_by, self.pose)):
            driver.stop()
            return _BLOCKED if self.pose and self.waits else None
        return None if driver.arrived(scene) else (State.RETURNING, [self.why])


def _drive_to(scene: Scene, driver: Driver, patch: int, chosen_by: str,
              pose: Pose | None = None) -> bool:
    driver.reason = chosen_by
    if driver.goal != patch:
        routes = scene.policy.routes(scene.patches.off_line(scene.here, patch))
        driver.follow(scene, routes.path(patch) if np.isfinite(routes.hops[patch]) else None)
    return driver.drive(scene, pose)


class Tasks:
    """The stack. At its bottom lies foraging, or standing because the mission has ended."""

    def __init__(self) -> None:
        # A managed node that is not active stands, and then goes on with the stack as it was.
        self.active = True
        self.begin()

    def begin(self, paused: bool = False, muted: bool = False) -> None:
        """Drop all tasks, and forage."""
        self._stack: list[Task] = [Forage(), _PAUSE] if paused else [Forage()]
        # The user has asked for a plain pause, and may be testing the sensor with gas.
        self.muted = muted

    @property
    def current(self) -> Task:
        top = self._stack[-1] if self.active else _INACTIVE
        return self._stack[0] if top is _PAUSE and self.ended else top

    @property
    def ended(self) -> Remark | None:
        """Why the mission has ended, if it has."""
        bottom = self._stack[0]
        return bottom.why if isinstance(bottom, Stand) else None

    @property
    def paused(self) -> bool:
        return _PAUSE in self._stack

    @property
    def charging(self) -> bool:
        return any(isinstance(task, Charge) for task in self._stack)

    def charge(self, battery: Battery, *first: Trip) -> None:
        """Charge after the trips in `first`. This replaces any charging already on the stack."""
        while self.charging:
            self.done()
        self._stack += [Charge(battery), *first]

    def done(self) -> None:
        self._stack.pop()

    def pause(self, *first: Trip) -> None:
        self.resume()
        self._stack += [_PAUSE, *first]
        self.muted = not first

    def resume(self) -> None:
        self.muted = False
        self._stack[1:] = [task for task in self._stack[1:] if isinstance(task, Visit)]

    def visit(self, point: Point) -> None:
        """Visit a point, in place of any earlier visit. A pause goes on until it is lifted."""
        self._stack[1:] = [Visit(point), *self._orders()]

    def end(self, why: Remark, *last: Trip) -> None:
        """End the mission after the `last` trips.

        A robot that was told to pause or to go home does that instead of those trips.
        """
        self._stack = [Stand(State.FINISHED, why), *(self._orders() or last)]

    def _orders(self) -> list[Task]:
        return [task for task in self._stack[1:] if not isinstance(task, Visit)]
