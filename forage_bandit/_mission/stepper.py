"""A mission's parts, and one step through them.

The state is not stored but derived at each step: the first reason in `_obstacle` that holds stops
the robot, and otherwise the task on top of the stack runs.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._bandits.policies.foreign import find_class, is_foreign
from .._checks import InputError, Point, number, refuse_unknown
from .._tuning import TUNING
from .battery import Battery
from .claims.verdict import Verdict
from .clock import Clock
from .driver import Driver, Scene
from .events import (
    Emit,
    Fault,
    NewPatches,
    Pose,
    Progress,
    SetAside,
    State,
    Track,
)
from .evidence.log import EvidenceLog
from .failed_patches import FailedPatches
from .frontiers import FrontierWait
from .inputs import Inputs
from .intake import Intake
from .map_tracker import AtOnce, MapTracker, Submit
from .planning.planner import Planner
from .planning.rounds import Rounds
from .robot_state import Takeover
from .search import Search
from .settings import MissionSettings
from .snapshot import Snapshot, decode, watched_with
from .tasks import Charge, GoTo, Report, Stand, Tasks, Trip
from .team.crew import Crew
from .team.team import Team
from .watches.corrections import Corrections

_FORAGING = (State.DRIVING, State.SAMPLING, State.BLOCKED)
_NEWS_PERIOD = 1.0  # Seconds between two looks for news in the findings, on a floor of usual size.


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Host:
    """What the package's own node and simulator lend a mission."""

    emit: Emit = _ignore
    submit: Submit = AtOnce  # runs the cutting of a map
    saved: bytes | None = None
    sensor: dict[str, str] = field(default_factory=dict)  # must match the saved state's
    latency: float = 0.0  # seconds that navigation takes to act on a new goal
    prior: np.ndarray | None = None  # rows of x, y and the reading to expect there


def state_of(mission: 'Stepper') -> str:
    """As in the status, without the cost of bringing the findings up to date."""
    return mission._report[0].value


class Stepper:
    def __init__(self, _host: Host | None = None, /, **parameters: Any) -> None:
        refuse_unknown(parameters, vars(MissionSettings()))
        host = _host or Host()
        self._settings = self._first_settings = settings = MissionSettings(**parameters)
        if settings.team and not settings.robot_name:
            raise InputError('a robot of a team needs a robot_name, or a namespace')
        if is_foreign(settings.policy):
            find_class(settings.policy)
        if host.prior is not None and not settings.learns_sensor:
            raise InputError('prior_file needs the default policy, and no other prior')
        self._subject = {'minimize': settings.minimize, 'policy': settings.policy, **host.sensor}
        saved = Snapshot.empty(settings) if host.saved is None else decode(host.saved, settings,
                                                                           self._subject)
        self._emit, self._clock, self._takeover = host.emit, Clock(), Takeover()
        self._inputs = Inputs(settings, self._clock)
        self._search = Search(settings, EvidenceLog(settings, saved.store, saved.ledger, host.emit),
                              saved.memory, host.prior)
        self._maps = MapTracker(self._search, saved.fingerprint, host.submit, host.emit)
        self._team = Team(self._search, {
            'minimize': settings.minimize, **host.sensor,
            **{name: text for name in ('sensor_name', 'sensor_unit')
               if (text := getattr(settings, name)[:40])}}, host.emit)
        crew = Crew(self._search, self._team)
        self._verdict = Verdict(self._search, crew, host.emit)
        self._planner = Planner(self._search, self._verdict, crew)
        self._rounds = Rounds(self._search, self._verdict, self._planner)
        self._corrections = Corrections(self._search, host.emit)
        self._intake = Intake(self._search, self._verdict, host.emit)
        if saved.watched != watched_with(settings):
            self._intake.catch_up(saved.watched[1] if saved.watched else 0.0)
        self._failed, self._frontiers = FailedPatches(), FrontierWait()
        self._driver = Driver(self._failed, host.emit, host.latency)
        self._tasks = Tasks(saved.paused or not settings.autostart, not settings.autostart)
        self._battery, self._position, self._first_pose = Battery(), saved.position, saved.home
        self._progress = saved.progress if saved.polygon == settings.search_polygon else Progress()
        self._report: Report = State.WAITING, 'waiting for map, pose, reward'
        self._last_task: object = None
        self._tracked: Point | None = None
        self._set_aside: list[Point] = []
        self._news_due = 0.0

    @property
    def _home(self) -> Pose | None:
        return Pose(*self._settings.home) if self._settings.home else self._first_pose

    def step(self, time: float) -> tuple[float, float, float] | None:
        """The (x, y, yaw) to drive to now, or None to stand."""
        self._advance(number('time', time))
        new_map = self._follow_map()
        here = self._place()
        self._team.learn(self._clock.time)
        if new_map or (self._team.mates and self._report[0] not in _FORAGING):
            self._verdict.review()
        self._learn()
        self._mind_battery(here)
        report = self._run_task(here)
        if self._tasks.current.listens:
            self._rounds.update()
        if report[0] is State.HALTED and report != self._report:
            self._emit(Fault(report[1]))
            self._verdict.review(force=True)
        self._report = report
        self._announce()
        self._tell_team()
        return self._driver.waypoint

    def _announce(self) -> None:
        if self._search.ready and self._clock.time >= self._news_due:
            self._news_due = self._clock.time + _NEWS_PERIOD * (
                1 + TUNING.assess_every * self._search.patches.count // TUNING.arms_a_pull)
            self._verdict.announce()

    def _tell_team(self) -> None:
        team, search, state = self._team, self._search, self._report[0]
        if not (self._settings.team and search.ready and self._position):
            return
        goal, role = self._driver.goal, self._planner.role
        holding = role == 'hold' and self._tasks.ended and self._settings.end_action == 'best'
        role = ('fault' if self._intake.fault or team.fault
                else role if state in (State.DRIVING, State.SAMPLING) or holding else 'off')
        team.speak(self._clock.time, role, self._verdict.must_compare, self._position,
                   self._position if goal is None else search.patches.waypoint(goal))

    def _advance(self, now: float) -> None:
        clock, state = self._clock, self._report[0]
        passed = clock.advance(now)
        if now < clock.before:
            self._emit(Fault(f'time jumped back by {clock.before - now:.3g} s'))
        metres = self._inputs.take_in()
        if robot := self._inputs.robot:
            self._position = robot.pose.point
            if self._tracked is None or math.dist(self._tracked, self._position) >= TUNING.near:
                self._tracked = self._position
                self._emit(Track((round(robot.pose.x, 2), round(robot.pose.y, 2))))
            if robot.slip:
                self._corrections.on_jump(robot.slip, clock.time)
                robot.slip, robot.jumped = 0, True
                self._verdict.review(force=True)
            if self._corrections.settle(complex(*self._position), clock.time):
                self._verdict.review(force=True)
            if state in _FORAGING and self._settings.explore and not self._maps.behind:
                search = self._search
                for record in self._frontiers.wait(search.floor, search.policy.position, passed):
                    search.note(record)
        # Only what the mission itself spends counts toward its limits.
        self._progress.duration += passed * (state in _FORAGING and self._tasks.current.listens)
        self._progress.distance += metres * (state in (*_FORAGING, State.RETURNING))

    def _follow_map(self) -> bool:
        search = self._search
        old = search.patches if search.ready else None
        idle = self._driver.waypoint is None or bool(
            old and search.floor.unexplored[search.policy.position])
        if self._position is None or not self._maps.update(self._position, self._clock.time, idle,
                                                           self._corrections.closing):
            return False
        self._corrections.on_map(self._maps.shift, self._clock.time, first=old is None)
        new = search.patches
        self._emit(NewPatches(new.cells, new.keepout))
        if old:
            def patch_now(patch: int) -> int | None:
                return new.locate(old.waypoint(patch))

            self._failed.rename(patch_now)
            self._driver.rename(patch_now, self._maps.safe)
        self._inputs.sampler.relocate(new.locate)
        return True

    def _place(self) -> int | None:
        """Tell the policy where the robot is and what is closed; return the robot's patch."""
        search, robot = self._search, self._inputs.robot
        if not search.ready or robot is None:
            return None
        here = search.patches.locate(robot.sensor)
        if here is None:
            here = search.patches.nearest(robot.pose.point)
        if here is not None:
            self._failed.reached(here)
        self._failed.expire(self._clock.time)
        if self._failed.changed or robot.jumped:
            search.restrict(self._failed.standings(search.patches.count), here)
            points = list(map(search.patches.waypoint, self._failed.set_aside()))
            if points != self._set_aside:
                self._set_aside = points
                self._emit(SetAside(points))
            self._driver.replan()
            robot.jumped = False
        return here

    def _learn(self) -> None:
        """A high reading counts even if no pull is taken, unless the user had paused the robot.

        With the pose lost, it is put where the robot was last known to be.
        """
        search, sampler, robot = self._search, self._inputs.sampler, self._inputs.robot
        located = robot and robot.located(self._clock.time, self._settings.pose_timeout)
        if (not (located and search.ready and self._tasks.current.listens) or self._maps.foreign
                or self._driver.refusals):
            # What was read before the pause took effect still counts.
            muted = self._tasks.muted and self._report[0] in (State.PAUSED, State.WAITING)
            sampler.discard(self._clock.now, keep_high=not (muted or self._maps.foreign))
        if search.ready and robot and not self._maps.foreign:
            self._take_pulls(resting=self._clock.time - robot.moved_at > TUNING.longest_gap)
        self._take_strays()

    def _take_strays(self) -> None:
        search = self._search
        for stray in self._inputs.sampler.take_strays():
            if self._intake.overhear(stray) and search.ready and self._planner.sweeps:
                search.policy.reconsider()

    def _take_pulls(self, resting: bool) -> None:
        sampler = self._inputs.sampler
        self._check_end()
        for batch in sampler.batches(self._clock.now, self._search.patches.locate):
            if self._tasks.ended:
                sampler.pass_over(batch)
                continue
            if self._intake.take(batch, resting):
                self._progress.steps += 1
            else:
                sampler.refuse(batch, 'stuck')
            self._verdict.review()
            self._check_end()

    def _limit_reached(self) -> str:
        return ('the sweep is done' if self._rounds.swept
                else self._verdict.limit_reached(self._progress))

    def _check_end(self) -> None:
        if self._tasks.ended or not self._limit_reached():
            return
        # The readings that have not yet made a pull may hold one that calls for a look.
        self._inputs.sampler.discard(self._clock.now, keep_high=True)
        self._take_strays()
        if why := self._limit_reached():
            self._verdict.review(force=True)
            action, home = self._settings.end_action, self._home
            place = self._planner.resting_place() if action == 'best' else None
            trips = ([GoTo(place, why)] if place
                     else [GoTo(home.point, why, home)] if action == 'home' and home else [])
            self._tasks.end(why, *trips)

    def _mind_battery(self, here: int | None) -> None:
        battery, tasks, home, robot = self._battery, self._tasks, self._home, self._inputs.robot
        if battery.share is None or tasks.paused or isinstance(tasks.current, Charge):
            return
        if battery.filling(self._settings):
            tasks.charge(battery)
        elif home and robot and here is not None and not tasks.charging:
            seconds = self._search.patches.metres_to(home.point)[here] / robot.speed()
            if battery.low(seconds, self._settings):
                tasks.charge(battery, GoTo(home.point, 'going home to charge', home))

    def _run_task(self, here: int | None) -> Report:
        while True:
            task = self._tasks.current
            if task is not self._last_task:
                self._last_task = task
                self._driver.replan()
            if isinstance(task, Trip) and not (report := self._obstacle(here)):
                report = self._travel(task, here)
            else:
                report = task.report(self._settings) if isinstance(task, Stand) else report
                self._driver.stop()
            if report:
                return report
            self._tasks.done()

    def _travel(self, trip: Trip, here: int | None) -> Report | None:
        assert here is not None and self._inputs.robot is not None
        policy, settings = self._search.policy, self._settings
        policy.move_to(here)
        policy.guide = self._planner.guide if settings.guided else None
        policy.hops_left = ((settings.max_duration or math.inf) - self._progress.duration
                            ) * TUNING.hop_speed / settings.patch_size
        report = trip.run(Scene(self._settings, self._search, self._inputs.robot, here,
                                self._clock.time, self._maps.safe, self._planner.aim),
                          self._driver)
        if report and self._driver.refusals and self._driver.waypoint:
            return State.WAITING, 'waiting for navigation to take a goal'
        return report and (report[0], report[1] or self._verdict.caveat() or self._intake.note)

    def _obstacle(self, here: int | None) -> Report | None:
        """Why no trip can go on."""
        inputs, maps, settings, time = self._inputs, self._maps, self._settings, self._clock.time
        robot, read_at = inputs.robot, inputs.read_at if self._tasks.current.listens else time
        if maps.grid is None or robot is None or read_at is None:
            missing = [name for name, known in (('map', maps.grid), ('pose', robot),
                                                ('reward', read_at)) if known is None]
            stale = inputs.sampler.dropped['stale'] and read_at is None
            return State.WAITING, f'waiting for {", ".join(missing)}' + (
                '; readings come with stale stamps: check use_sim_time' if stale else '')
        if not robot.located(time, settings.pose_timeout):
            return State.HALTED, 'the pose is lost or stale'
        if time - read_at > settings.sensor_timeout:
            if inputs.sampler.over_range >= TUNING.stuck_pulls:
                return State.HALTED, ('the readings are beyond valid_range: this may be a hot '
                                      'spot, or the sensor has failed')
            return State.HALTED, ('the sensor is silent, or sends only stale, non-finite or '
                                  'out-of-range readings')
        if self._intake.fault and self._tasks.current.listens:
            return State.HALTED, self._intake.fault
        if self._team.fault and self._tasks.current.listens:
            return State.HALTED, f"the sensor is {self._team.fault}, beside those of the team"
        if self._takeover.holds(time, robot.moved_at, settings.takeover_wait):
            return State.TAKEN_OVER, "someone else's goal has the robot"
        if maps.foreign:
            return State.HALTED, ('the map is of another building than the readings; give the '
                                  'old map again, or reset to start on this one')
        if maps.problem or not self._search.ready:
            return State.WAITING, maps.problem or 'cutting the map into patches'
        if here is None:
            return State.WAITING, 'the robot is not in free space that leads to the floor'
        return None
