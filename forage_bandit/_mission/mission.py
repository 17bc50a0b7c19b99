"""The whole forager, without ROS, a clock, a thread or I/O.

The state is not stored but derived at each step: the first reason in `_obstacle` that holds stops
the robot, and otherwise the task on top of the stack runs.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._bandits.policies.foreign import find_class, is_foreign
from .._checks import InputError, Point, number, one_of, refuse_unknown
from .._maps.grid import MAX_METRES, Grid, MapError
from .._tuning import TUNING
from .battery import Battery
from .claims.readout import estimates
from .claims.verdict import Verdict
from .clock import Clock
from .corrections import Corrections
from .driver import Driver, Scene
from .events import (
    Changed,
    Emit,
    Fault,
    NewPatches,
    Outcome,
    Pose,
    Progress,
    Reset,
    SetAside,
    State,
    Track,
)
from .failed_patches import FailedPatches, Standing
from .inputs import Inputs, real, reals
from .intake import Intake
from .map_tracker import AtOnce, MapTracker, Submit
from .planning.planner import Planner
from .robot_state import Takeover
from .search import Search
from .settings import MissionSettings
from .snapshot import Snapshot, decode, encode
from .tasks import Charge, GoTo, Report, Stand, Tasks, Trip
from .team.crew import Crew
from .team.team import Team

_SCOPE = ('search_polygon', 'max_steps', 'max_duration', 'max_distance', 'confidence')
_FORAGING = (State.DRIVING, State.SAMPLING, State.BLOCKED)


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


class Mission:
    """Give it maps, poses and readings, call `step` a few times a second, and drive to its goal.

    It takes the node's parameters that are not about ROS or files; docs/library.md says more.
    """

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
        self._search = Search(settings, saved.store, saved.memory, host.emit, host.prior)
        self._maps = MapTracker(self._search, saved.fingerprint, host.submit, host.emit)
        self._team = Team(self._search, saved.team, {
            'minimize': settings.minimize, **host.sensor,
            **{name: text for name in ('sensor_name', 'sensor_unit')
               if (text := getattr(settings, name)[:40])}}, host.emit)
        crew = Crew(self._search, self._team)
        self._verdict = Verdict(self._search, saved.sweep, crew, host.emit)
        self._planner = Planner(self._search, self._verdict, crew)
        self._corrections = Corrections(self._search, host.emit)
        self._intake = Intake(self._search, host.emit, self._team.field_changed)
        self._failed = FailedPatches()
        self._driver = Driver(self._failed, host.emit, host.latency)
        self._tasks = Tasks(paused=saved.paused or not settings.autostart)
        self._battery, self._position, self._first_pose = Battery(), saved.position, saved.home
        self._progress = saved.progress if saved.polygon == settings.search_polygon else Progress()
        self._report: Report = State.WAITING, 'waiting for map, pose, reward'
        self._last_task: object = None
        self._tracked: Point | None = None
        self._set_aside: list[Point] = []

    @classmethod
    def load(cls, saved: bytes, /, **parameters: Any) -> 'Mission':
        """Go on from what `save` gave, or from the content of the node's state file."""
        if not isinstance(saved, bytes | bytearray):
            raise InputError(f'a saved state is bytes, not {type(saved).__name__}')
        return cls(Host(saved=bytes(saved)), **parameters)

    def save(self) -> bytes:
        """All that was learnt, as the content of a state file."""
        # A polygon or a limit that was set later will not be in force after a restart.
        paused = self._tasks.paused or any(
            getattr(self._settings, name) != getattr(self._first_settings, name) for name in _SCOPE)
        return encode(Snapshot(self._search.store, self._search.memory(), self._maps.fingerprint,
                               replace(self._progress), self._position, self._first_pose,
                               paused, self._settings.search_polygon, self._verdict.sweep.saved(),
                               self._team.exchange.memory), self._subject)

    @property
    def _home(self) -> Pose | None:
        return Pose(*self._settings.home) if self._settings.home else self._first_pose

    # Inputs. They are taken in at the next step; `time` is when they were measured.

    def on_map(self, grid: Grid) -> None:
        self._maps.offer(_checked(grid))

    def on_keepout(self, mask: Grid) -> None:
        """Cells of 50 or more are forbidden."""
        self._maps.offer_keepout(_checked(mask))

    def on_pose(self, x: float, y: float, yaw: float, time: float, *, sensor: Point | None = None,
                lasting: bool = False) -> None:
        """`sensor` is its (x, y) if not the robot's. A `lasting` pose holds until the next."""
        pose = Pose(real('x', x), real('y', y), real('yaw', yaw))
        at_x, at_y = pose.point if sensor is None else reals('sensor', sensor, 2)
        self._inputs.on_pose(pose, (at_x, at_y), real('time', time), lasting)
        self._first_pose = self._first_pose or self._inputs.first_pose

    def on_pose_lost(self) -> None:
        """The last pose no longer holds."""
        self._inputs.on_pose_lost()

    def on_reading(self, value: float, time: float) -> None:
        self._inputs.on_reading(real('value', value), real('time', time))

    def on_battery(self, share: float, charging: bool) -> None:
        """`share` is from 0 to 1. From now on the robot goes home to charge in good time."""
        self._battery.update(number('share', share, 0, 1), bool(charging), self._clock.time)

    def on_outcome(self, goal: tuple[float, float, float], outcome: str) -> None:
        """What navigation says of a goal that `step` gave. Only the present one's counts."""
        known = Outcome(one_of('outcome', outcome, [each.value for each in Outcome]))
        if reals('goal', goal, 3) != self._driver.waypoint:
            return
        if known is Outcome.CANCELED:
            self.on_other_goal(running=False)
        else:
            self._driver.on_outcome(known, self._clock.time)

    def on_other_goal(self, running: bool) -> None:
        """Someone else has sent a goal. Call again when it is no longer known to be running."""
        self._takeover.note(running, self._clock.time)
        self._driver.stop(withdraw=False)

    def on_message(self, message: bytes, time: float) -> None:
        """From another robot of the team. One that cannot be used is counted and dropped."""
        number('time', time)
        self._team.receive(message, self._clock.time)

    def take_messages(self) -> list[bytes]:
        """For all other robots of the team. They may be lost, repeated or late."""
        messages, self._team.outbox = self._team.outbox, []
        return messages

    # Requests. One that cannot be met raises a ValueError that says why.

    def pause(self) -> None:
        self._tasks.pause()

    def resume(self) -> None:
        """A mission that has ended goes on only if its limit has been raised."""
        if self._tasks.ended and not self._verdict.limit_reached(self._progress):
            self._tasks = Tasks(paused=False)
        self._refuse_if_ended()
        self._tasks.resume()
        self._stop_waiting()

    def restart(self) -> None:
        """Begin a new search with all that was learnt; the limits count from now."""
        self._progress, self._tasks = Progress(), Tasks(paused=False)
        self._verdict.begin_search()
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        """For a person who has gone, a battery that is silent or a sensor that seems stuck."""
        self._takeover.cut_short()
        self._intake.forgive()
        self._team.forgive()
        self._battery.forget()

    def configure(self, **parameters: Any) -> None:
        """Change parameters while it runs. A new polygon is a new search."""
        old, self._settings = self._settings, self._settings.changed(parameters)
        self._inputs.sampler.settings = self._settings
        self._search.configure(self._settings)
        self._emit(Changed({name: getattr(self._settings, name) for name in parameters}))
        if self._settings.search_polygon != old.search_polygon:
            self._progress, self._failed.changed = Progress(), True
            self._verdict.swept = False
            if self._tasks.ended:  # setting a parameter never sets a standing robot off
                self._tasks = Tasks(paused=True)
        self._verdict.review(force=True)

    def reset(self) -> None:
        """Forget all that was learnt, and start again on whatever map there is."""
        self._search.forget()
        self._maps.forget()
        self._intake.forget()
        self._team.forget()
        self._failed.rename(lambda _: None)
        self._inputs.sampler.discard(self._clock.now)
        self._driver.stop()
        self._progress, self._tasks = Progress(), Tasks(self._tasks.paused)
        self._battery.forget()
        self._emit(Reset())
        self._verdict.forget()

    def go_home(self) -> None:
        """Drive to the first pose, and pause there."""
        if self._home is None:
            raise InputError('no pose has come yet, so there is no home')
        self._tasks.pause(GoTo(self._home.point, self._tasks.ended or 'going home', self._home))

    def hint(self, x: float, y: float) -> None:
        """Take readings at this place next."""
        point = number('x', x, -MAX_METRES, MAX_METRES), number('y', y, -MAX_METRES, MAX_METRES)
        patch = self._search.patches.nearest(point) if self._search.ready else None
        if patch is None or not self._search.searched[patch]:
            raise InputError(f'({x:.2f}, {y:.2f}) is not on a patch being searched')
        self._refuse_if_ended()
        self._tasks.visit(point)

    def _refuse_if_ended(self) -> None:
        if self._tasks.ended:
            raise InputError(f'the mission has ended ({self._tasks.ended}); raise that limit, or '
                             'restart or reset it')

    # Questions. They change nothing.

    def status(self) -> dict[str, Any]:
        """As in the node's forage/status."""
        search, sampler, best = self._search, self._inputs.sampler, self._verdict.best
        return {'state': self._report[0].value, 'detail': self._report[1], **vars(self._progress),
                'patches': search.patches.count if search.ready else 0,
                'set_aside': len(self._failed.set_aside()),
                'readings': sampler.accepted, 'dropped': dict(sampler.dropped),
                'best': best and dict(vars(best)), **self._verdict.findings.as_dict(),
                'team': self._team.status()}

    def estimates(self) -> np.ndarray:
        """A row for each patch: x, y, the estimated reading and its standard deviation."""
        if not self._search.ready:
            return np.zeros((0, 4))
        return np.column_stack([self._search.patches.waypoints, *estimates(self._search)])

    # The step.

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
        if report[0] is State.HALTED and report != self._report:
            self._emit(Fault(report[1]))
        self._report = report
        self._tell_team()
        return self._driver.waypoint

    def _tell_team(self) -> None:
        team, search, state = self._team, self._search, self._report[0]
        if not (self._settings.team and search.ready and self._position):
            return
        goal, role = self._driver.goal, self._planner.role
        team.goal = self._position if goal is None else search.patches.waypoint(goal)
        holding = role == 'hold' and self._tasks.ended and self._settings.end_action == 'best'
        team.role = ('fault' if self._intake.fault or team.fault
                     else role if state in (State.DRIVING, State.SAMPLING) or holding else 'off')
        team.speak(self._clock.time, self._position)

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
                self._verdict.sweep.doubt_all()
                self._verdict.review(force=True)
            if state in _FORAGING and self._settings.explore and not self._maps.behind:
                search = self._search
                search.frontiers.wait(search.patches, search.policy.position,
                                      search.belief.weights > 0, passed)
        # Only what the mission itself spends counts toward its limits.
        self._progress.duration += passed * (state in _FORAGING and self._tasks.current.listens)
        self._progress.distance += metres * (state in (*_FORAGING, State.RETURNING))

    def _follow_map(self) -> bool:
        search = self._search
        old = search.patches if search.ready else None
        idle = self._driver.waypoint is None or bool(old and search.beyond()[search.policy.position])
        if self._position is None or not self._maps.update(self._position, self._clock.time, idle,
                                                           self._corrections.closing):
            return False
        self._corrections.on_map(self._maps.shift, self._clock.time)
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
            standings = self._failed.standings(search.patches.count)
            search.too_small = standings == Standing.TOO_SMALL
            search.policy.restrict(search.searched & (standings == Standing.OPEN),
                                   standings >= Standing.OBSTRUCTED, standings == Standing.SEALED)
            search.policy.move_to(search.policy.position if here is None else here)
            search.shut_off = bool(standings.any()) and (
                (standings > Standing.OPEN) | np.isinf(search.policy.routes().hops))
            points = list(map(search.patches.waypoint, self._failed.set_aside()))
            if points != self._set_aside:
                self._set_aside = points
                self._emit(SetAside(points))
            self._driver.replan()
            robot.jumped = False
        return here

    def _learn(self) -> None:
        search, sampler, robot = self._search, self._inputs.sampler, self._inputs.robot
        if not search.ready or robot is None or self._maps.foreign:
            sampler.discard(self._clock.now)
            return
        if (not self._tasks.current.listens or self._driver.refusals
                or not robot.located(self._clock.time, self._settings.pose_timeout)):
            sampler.discard(self._clock.now)
        self._check_end()
        resting = self._clock.time - robot.moved_at > TUNING.longest_gap
        for batch in sampler.batches(self._clock.now, search.patches.locate):
            if self._tasks.ended:
                break
            if self._intake.take(batch, self._clock.time, resting):
                self._progress.steps += 1
            else:
                sampler.refuse(batch, 'stuck')
            self._planner.notice_change()
            self._verdict.review()
            self._check_end()

    def _check_end(self) -> None:
        why = '' if self._tasks.ended else self._verdict.limit_reached(self._progress)
        if why:
            self._verdict.review(force=True)
            if self._verdict.swept:
                why += f': {self._verdict.findings.summary}'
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
                                self._clock.time, self._maps.safe), self._driver)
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


def _checked(grid: Grid) -> Grid:
    if not isinstance(grid, Grid):
        raise MapError(f'a map must be a Grid, such as load_map gives, not {type(grid).__name__}')
    return grid
