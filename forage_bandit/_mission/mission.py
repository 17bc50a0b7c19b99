"""The whole forager, without ROS, a clock, a thread or I/O: what it is given, asked and told."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._checks import InputError, Point, number, one_of, refuse_unknown
from .._maps.grid import MAX_METRES, Grid, MapError
from .belief.readout import estimates
from .belief.search import Search
from .driving.closed_floor import ClosedFloor
from .driving.driver import Scene
from .driving.halts import Halts
from .driving.pilot import Pilot
from .driving.tasks import GoTo, Report, Tasks
from .events import Changed, Emit, Fault, Outcome, Pose, Progress, Reset, State
from .evidence.log import EvidenceLog
from .host import Host
from .inputs.arrivals import Inputs, real, reals
from .inputs.clock import LONGEST_GAP, Clock
from .intake.intake import Intake
from .mapping.locator import Locator
from .planning.planner import Planner
from .planning.rounds import Rounds
from .reasons import Ending, Halt, Purpose, Remark, Trouble
from .searches.review import Verdict
from .searches.sources.candidates import Posterior
from .settings import MissionSettings
from .storage.snapshot import Snapshot, check_subject, decode, encode, watched_with
from .team.crew import Crew
from .team.team import Team
from .wording.wording import Wording

_SCOPE = ('search_polygon', 'max_steps', 'max_duration', 'max_distance', 'confidence',
          'max_exposure', 'source_radius')
# With more patches, a step takes its pulls last and leaves the claims and the next goal to the step
# after. A new fit and a new plan then do not add up to one long pause.
_LARGE_FLOOR = 5000
_OVEREXPOSED = Remark(Ending.LIMIT_REACHED, name='max_exposure')
_FORAGING = (State.DRIVING, State.SAMPLING, State.BLOCKED)


class Mission:
    """Give it maps, poses and readings, call `step` a few times a second, and drive to its goal.

    It takes the node's parameters that are not about ROS or files; docs/library.md says more.
    """

    def __init__(self, _host: Host | None = None, /, **parameters: Any) -> None:
        refuse_unknown(parameters, vars(MissionSettings()))
        host = _host or Host()
        self._settings = self._first_settings = settings = MissionSettings(**parameters)
        settings.check_for_a_mission(has_prior_file=host.prior is not None)
        subject = {'minimize': settings.minimize, 'policy': settings.policy, **host.sensor}
        saved = (Snapshot.empty(settings) if host.saved is None
                 else decode(host.saved, settings, subject))
        self._subject = saved.subject | subject
        self._wording = Wording(settings.minimize)
        self._emit: Emit = lambda event: host.emit(self._wording.worded(event))
        self._clock = Clock()
        self._inputs = Inputs(settings, self._clock)
        self._search = search = Search(
            settings, EvidenceLog(settings, saved.store, saved.ledger, self._emit), saved.memory,
            host.prior)
        self._locator = Locator(search, saved.fingerprint, saved.position, host.submit, self._emit)
        self._maps = self._locator.maps
        self._team = Team(search, host.sensor, self._emit)
        crew = Crew(search, self._team)
        self._verdict = Verdict(search, crew, self._emit)
        self._planner = Planner(search, self._verdict, crew)
        self._rounds = Rounds(search, self._verdict, self._planner)
        self._intake = Intake(search, self._verdict, self._emit)
        if saved.watched != watched_with(settings):
            self._intake.catch_up(saved.watched[1] if saved.watched else 0.0)
        if saved.pending:
            self._intake.overhear(saved.pending)
        self._halts = Halts(self._inputs, self._maps, search, self._intake, self._team)
        self._pilot = Pilot(
            search, Tasks(saved.paused or not settings.autostart, not settings.autostart),
            saved.home, saved.failures, self._emit, host.latency,
            ClosedFloor(search, self._verdict.sources))
        self._progress = saved.progress if saved.polygon == settings.search_polygon else Progress()
        self._report: Report = State.WAITING, [
            Remark(Halt.NO_INPUT, names=['map', 'pose', 'reward'])]
        self._unreviewed = False  # Pulls have been taken since the claims were last reviewed.

    @classmethod
    def load(cls, saved: bytes, /, **parameters: Any) -> 'Mission':
        """Go on from what `save` gave, or from the content of the node's state file."""
        if not isinstance(saved, bytes | bytearray):
            raise InputError(f'a saved state is bytes, not {type(saved).__name__}')
        return cls(Host(saved=bytes(saved)), **parameters)

    def save(self) -> bytes:
        """All that was learnt, as the content of a state file."""
        # A polygon or a limit that was set later will not be in force after a restart.
        paused = self._pilot.tasks.paused or any(
            getattr(self._settings, name) != getattr(self._first_settings, name) for name in _SCOPE)
        log = self._search.log
        return encode(Snapshot(
            log.store, log.ledger, self._search.memory(), self._maps.fingerprint,
            replace(self._progress), self._locator.position, self._pilot.first_pose, paused,
            self._settings.search_polygon, watched_with(self._settings), self._subject,
            self._inputs.highest_pending(), self._pilot.failures(self._clock.time)))

    # Inputs. They are taken in at the next step; `time` is when they were measured.

    def on_map(self, grid: Grid) -> None:
        self._maps.offer(_checked(grid))
        self._inputs.heard.note('map', [round(cells * grid.resolution, 3)
                                        for cells in grid.data.shape[::-1]])

    def on_keepout(self, mask: Grid) -> None:
        """Cells of 50 or more are forbidden."""
        self._maps.offer_keepout(_checked(mask))

    def on_pose(self, x: float, y: float, yaw: float, time: float, *, sensor: Point | None = None,
                lasting: bool = False, odometry: tuple[float, float, float] | None = None) -> None:
        """`sensor` is its (x, y) if not the robot's. A `lasting` pose holds until the next.

        `odometry` is the same pose in a frame that never jumps. It shows each correction exactly.
        """
        pose = Pose(real('x', x), real('y', y), real('yaw', yaw))
        at_x, at_y = pose.point if sensor is None else reals('sensor', sensor, 2)
        self._inputs.on_pose(pose, (at_x, at_y), real('time', time), lasting,
                             None if odometry is None else Pose(*reals('odometry', odometry, 3)))
        self._pilot.first_pose = self._pilot.first_pose or self._inputs.first_pose

    def on_pose_lost(self) -> None:
        """The last pose no longer holds."""
        self._inputs.on_pose_lost()

    def on_reading(self, value: float, time: float) -> None:
        self._inputs.on_reading(real('value', value), real('time', time))

    def on_wind(self, east: float, north: float, time: float) -> None:
        """The air's own velocity at the sensor, along the map's x and y, in metres a second."""
        east = real('east', east)
        north = real('north', north)
        self._inputs.sampler.add_wind(east, north, real('time', time))
        self._inputs.heard.note('wind', [east, north])

    def on_battery(self, share: float, charging: bool) -> None:
        """`share` is from 0 to 1. From now on the robot goes home to charge in good time."""
        self._pilot.battery.update(number('share', share, 0, 1), bool(charging), self._clock.time)
        self._inputs.heard.note('battery', float(share))

    def on_outcome(self, goal: tuple[float, float, float], outcome: str) -> None:
        """What navigation says of a goal that `step` gave. Only the present one's counts."""
        known = Outcome(one_of('outcome', outcome, [each.value for each in Outcome]))
        if reals('goal', goal, 3) != self._pilot.driver.waypoint:
            return
        if known is Outcome.CANCELED:
            self.on_other_goal(running=False)
        else:
            self._pilot.driver.on_outcome(known, self._clock.time)

    def on_other_goal(self, running: bool) -> None:
        """Someone else has sent a goal. Call again when it is no longer known to be running."""
        self._halts.takeover.note(running, self._clock.time)
        self._pilot.driver.stop(withdraw=False)

    def on_message(self, message: bytes, time: float) -> None:
        """From another robot of the team. One that cannot be used is counted and dropped."""
        number('time', time)
        self._team.receive(message, self._clock.time)

    def take_messages(self) -> list[bytes]:
        """For all other robots of the team. They may be lost, repeated or late."""
        messages = self._team.outbox
        self._team.outbox = []
        return messages

    # One step. The state is not stored, but derived anew from the inputs and the task on top.

    def step(self, time: float) -> tuple[float, float, float] | None:
        """The (x, y, yaw) to drive to now, or None to stand."""
        self._take_in(number('time', time))
        new_map = self._follow_map()
        robot = self._inputs.robot
        pilot = self._pilot
        here = pilot.place(robot, self._locator.position, self._clock.time)
        self._team.learn(self._clock.time)
        if new_map or (self._team.mates and self._report[0] not in _FORAGING):
            self._verdict.review()
        self._verdict.sources.go_on()
        learns_last = self._on_a_large_floor and not self._unreviewed
        if not self._on_a_large_floor:
            self._learn()
        elif self._unreviewed:
            self._unreviewed = False
            self._verdict.review()
            self._check_end()
        pilot.mind_battery(robot, here)
        pilot.mind_sensor(robot, here, self._inputs.just_read, self._clock.time)
        # This step's readings may have closed floor, and a new task may need a way across it.
        pilot.place(robot, self._locator.position, self._clock.time)
        state, detail = pilot.run(partial(self._halts.reason, here, self._clock.time),
                                  partial(self._scene, here))
        if state in (State.DRIVING, State.SAMPLING):
            detail = self._verdict.caveats() or self._intake.note
        elif state is State.PAUSED and (halt := self._halts.reason(here, self._clock.time, True)):
            detail = [*detail, Remark(Halt.NOT_READY, why=halt[1])]
        if pilot.tasks.current.listens:
            self._rounds.update()
        if state is State.HALTED and (state, detail) != self._report:
            self._emit(Fault(remarks=detail))
            self._verdict.review(force=True)
        self._report = state, detail
        self._verdict.watch(self._clock.time)
        self._tell_team()
        if learns_last:
            self._learn()
        return pilot.driver.waypoint

    @property
    def _on_a_large_floor(self) -> bool:
        return self._search.ready and self._search.patches.count > _LARGE_FLOOR

    def _take_in(self, now: float) -> None:
        clock = self._clock
        state = self._report[0]
        passed = clock.advance(now)
        if now < clock.before:
            self._emit(Fault.of(Trouble.TIME_JUMPED, seconds=clock.before - now))
        metres = self._inputs.take_in()
        # The robot stays in the field through a stall of the caller too.
        seconds = max(passed, min(now - clock.before, self._settings.sensor_timeout))
        self._progress.exposure += self._inputs.level * seconds
        if self._inputs.robot and self._locator.follow_pose(self._inputs.robot, clock.time):
            self._verdict.review(force=True)
        # Only what the mission itself spends counts toward its limits.
        if state in _FORAGING:
            self._locator.wait_at_edges(passed)
            self._progress.duration += passed * self._pilot.tasks.current.listens
        self._progress.distance += metres * (state in (*_FORAGING, State.RETURNING))

    def _follow_map(self) -> bool:
        if not self._locator.follow_map(self._clock.time, self._pilot.driver.waypoint is None):
            return False
        self._pilot.follow_map(self._maps.safe)
        self._inputs.sampler.relocate(self._search.patches.locate)
        return True

    def _learn(self) -> None:
        """A high reading counts even if no pull is taken, unless the user had paused the robot.

        With the pose lost, it is put where the robot was last known to be.
        """
        search = self._search
        sampler = self._inputs.sampler
        robot = self._inputs.robot
        tasks = self._pilot.tasks
        located = robot and robot.located(self._clock.time, self._settings.pose_timeout)
        if (not (located and search.ready and tasks.current.listens) or self._maps.foreign
                or self._pilot.driver.is_refused(self._clock.time)):
            # What was read before the pause took effect still counts.
            muted = tasks.muted and self._report[0] in (State.PAUSED, State.WAITING)
            sampler.discard(self._clock.now, keep_high=not (muted or self._maps.foreign))
        if search.ready and robot and not self._maps.foreign:
            self._take_pulls(resting=self._clock.time - robot.moved_at > LONGEST_GAP)
        self._take_strays()
        if passed := sampler.take_passed(self._clock.now):
            self._intake.watch_for_harm(*passed)

    def _take_strays(self) -> None:
        search = self._search
        for stray in self._inputs.sampler.take_strays():
            if self._intake.overhear(stray) and search.ready and self._planner.sweeps:
                search.policy.reconsider()

    def _take_pulls(self, resting: bool) -> None:
        sampler = self._inputs.sampler
        self._check_end()
        batches = sampler.batches(self._clock.now, self._search.patches.locate)
        if self._verdict.is_clear_despite(sampler.highest_pending()):
            batches += sampler.close()
        for batch in batches:
            if self._pilot.tasks.ended:
                sampler.pass_over(batch)
                continue
            if self._intake.take(batch, resting):
                self._progress.steps += 1
            else:
                sampler.refuse(batch, 'stuck')
            self._unreviewed = self._on_a_large_floor
            if not self._unreviewed:
                self._verdict.review()
            self._check_end()

    def _limit_reached(self) -> Remark | None:
        if 0 < self._settings.max_exposure <= self._progress.exposure:
            return _OVEREXPOSED
        return (Remark(Ending.SWEPT) if self._rounds.swept
                else self._verdict.limit_reached(self._progress) or self._planner.given_up)

    def _check_end(self) -> None:
        # This holds after another end too, which may have left the robot at the highest reading.
        if self._limit_reached() == _OVEREXPOSED != self._pilot.tasks.ended:
            self._verdict.review(force=True)
            self._pilot.end(_OVEREXPOSED, self._planner.resting_place, 'home')
        if self._pilot.tasks.ended or not self._limit_reached():
            return
        # The readings that have not yet made a pull may hold one that calls for a look.
        self._inputs.sampler.discard(self._clock.now, keep_high=True)
        self._take_strays()
        if why := self._limit_reached():
            self._verdict.review(force=True)
            self._pilot.end(why, self._planner.resting_place)

    def _scene(self, here: int | None) -> Scene:
        search = self._search
        settings = self._settings
        robot = self._inputs.robot
        assert here is not None and robot is not None
        search.policy.move_to(here)
        search.policy.hops_left = ((settings.max_duration or math.inf) - self._progress.duration
                                   ) * robot.speed() / settings.patch_size
        if settings.is_default_policy:
            waypoints = search.patches.waypoints
            search.policy.turning = lambda patches: robot.turning(
                waypoints[patches] - waypoints[here]) / settings.patch_size
            # A steep rise is no oddity to the physics of a source.
            search.ucl.planner = self._planner.decide
            search.ucl.rereads = not settings.source_kind
        return Scene(settings, search, robot, here, self._clock.time, self._is_safe,
                     self._planner.aim)

    def _is_safe(self, point: Point) -> bool:
        return self._maps.safe(point) and self._pilot.is_open(point)

    def _tell_team(self) -> None:
        team = self._team
        search = self._search
        at = self._locator.position
        if not (team.on and search.ready and at):
            return
        role = self._planner.role
        working = self._report[0] in (State.DRIVING, State.SAMPLING)
        holding = role == 'hold' and self._pilot.tasks.ended and self._settings.end_action == 'best'
        role = ('fault' if self._intake.fault or team.fault
                else role if working or holding else 'off')
        goal = self._pilot.driver.goal
        team.speak(self._clock.time, role, self._verdict.must_compare, at,
                   at if goal is None else search.patches.waypoint(goal))

    # Requests. One that cannot be met raises a ValueError that says why.

    def pause(self) -> None:
        self._pilot.tasks.pause()

    def resume(self) -> None:
        """A mission that has ended goes on only if its limit has been raised."""
        if self._pilot.tasks.ended and not self._limit_reached():
            self._pilot.tasks = Tasks(paused=False)
            self._rounds.reopen()
        self._refuse_if_ended()
        self._pilot.tasks.resume()
        self._stop_waiting()

    def restart(self) -> None:
        """Begin a new search with all that was learnt; the limits count from now."""
        self._progress = Progress()
        self._pilot.tasks = Tasks(paused=False)
        self._rounds.restart()
        self._verdict.review(force=True)
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        """For a person who has gone, a battery that is silent or a sensor that seems stuck."""
        self._halts.takeover.cut_short()
        self._intake.forgive()
        self._team.forgive()
        self._pilot.battery.forget()

    def configure(self, **parameters: Any) -> None:
        """Change parameters while it runs. A new polygon is a new search."""
        old = self._settings
        self._settings = self._settings.changed(parameters)
        self._inputs.sampler.settings = self._settings
        self._search.configure(self._settings)
        self._emit(Changed({name: getattr(self._settings, name) for name in parameters}))
        if self._settings.search_polygon != old.search_polygon:
            self._progress = Progress()
            self._pilot.failed.changed = True
            self._rounds.reopen()
            if self._pilot.tasks.ended:  # Setting a parameter never sets a standing robot off.
                self._pilot.tasks = Tasks(True, self._pilot.tasks.muted)
        self._verdict.review(force=True)

    def reset(self) -> None:
        """Forget all that was learnt, and start again on whatever map there is."""
        self._search.forget()
        self._locator.forget()
        self._intake.forget()
        self._team.forget()
        self._pilot.failed.rename(lambda _: None)
        self._inputs.sampler.discard(self._clock.now)
        self._inputs.sampler.take_strays()
        self._pilot.driver.stop()
        tasks = self._pilot.tasks
        self._progress = Progress()
        self._pilot.tasks = Tasks(tasks.paused, tasks.muted)
        self._pilot.battery.forget()
        self._emit(Reset())
        self._rounds.reopen()
        self._verdict.review(force=True)

    def go_home(self) -> None:
        """Drive to the first pose, and pause there."""
        home = self._pilot.home
        tasks = self._pilot.tasks
        if home is None:
            raise InputError('no pose has come yet, so there is no home')
        tasks.pause(GoTo(home.point, tasks.ended or Remark(Purpose.HOME), 'home', home))

    def hint(self, x: float, y: float) -> None:
        """Take readings at this place next."""
        point = number('x', x, -MAX_METRES, MAX_METRES), number('y', y, -MAX_METRES, MAX_METRES)
        patch = self._search.patches.nearest(point) if self._search.ready else None
        if patch is None or not self._search.searched[patch]:
            raise InputError(f'({x:.2f}, {y:.2f}) is not on a patch being searched')
        self._refuse_if_ended()
        self._pilot.tasks.visit(point)

    def _refuse_if_ended(self) -> None:
        if why := self._pilot.tasks.ended:
            raise InputError(f'the mission has ended ({self._wording.as_remarks([why])}); raise '
                             'that limit, or restart or reset it')

    # Questions. They change nothing.

    def status(self) -> dict[str, Any]:
        """As in the node's forage/status."""
        search = self._search
        sampler = self._inputs.sampler
        best = self._verdict.best
        state, detail = self._report
        if detail == [self._pilot.tasks.ended]:
            detail = [self._verdict.ending(*detail)]
        return {'state': state.value, 'detail': self._wording.as_remarks(detail),
                'chosen_by': self._pilot.driver.chosen_by,
                **vars(self._progress),
                'patches': search.patches.count if search.ready else 0,
                'set_aside': len(self._pilot.failed.set_aside()),
                'readings': sampler.accepted, 'dropped': dict(sampler.dropped),
                'best': best and dict(vars(best)),
                **self._wording.worded(self._verdict.findings).as_dict(),
                'team': self._team.status(), 'inputs': self._inputs.heard.status()}

    def estimates(self) -> np.ndarray:
        """A row for each patch: x, y, the estimated reading and its standard deviation."""
        if not self._search.ready:
            return np.zeros((0, 4))
        return np.column_stack([self._search.patches.waypoints, *estimates(self._search)])


def state_of(mission: Mission) -> str:
    """As in the status, without the cost of bringing the findings up to date."""
    return mission._report[0].value


def reasons_of(mission: Mission) -> list[Remark]:
    """What the status's `detail` puts into words."""
    return mission._report[1]


def for_the_log(mission: Mission) -> dict[str, Any]:
    """What the log keeps beside each status: its reasons, the map of its areas, and what lets a
    report join this robot's evidence to its mates'."""
    log = mission._search.log
    return {'grounds': mission._verdict.findings.grounds, 'origin': log.ledger.origin,
            'round': log.ledger.round, 'pulls': log.store.pulls,
            'remarks': mission._verdict.findings.remarks, 'reasons': reasons_of(mission)}


def name_sensor(mission: Mission, sensor: dict[str, str]) -> None:
    """For a node that learns the sensor's type only once it sees the publisher."""
    check_subject(mission._subject, sensor)
    mission._subject |= sensor
    mission._team.sensor |= sensor


def sources_of(mission: Mission) -> Posterior | None:
    """It never changes, so another thread may draw it."""
    return mission._verdict.sources.posterior


def _checked(grid: Grid) -> Grid:
    if not isinstance(grid, Grid):
        raise MapError(f'a map must be a Grid, such as load_map gives, not {type(grid).__name__}')
    return grid
