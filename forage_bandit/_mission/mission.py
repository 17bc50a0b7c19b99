"""The whole forager, without ROS, a clock, a thread or I/O: what it is given, asked and told."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import InputError, Point, number, one_of, refuse_unknown
from .._maps.grid import MAX_METRES, Grid, MapError
from .belief.knowledge import Knowledge
from .channels import checked_name, folded, of_address
from .driving.halts import Halts
from .driving.pilot import Pilot
from .driving.tasks import Activity, GoTo
from .events import Changed, Event, Fault, Outcome, Pose, Progress, Reset, State
from .evidence.log import EvidenceLog
from .host import Host
from .inputs.arrivals import Inputs, real, reals
from .inputs.clock import LONGEST_GAP, Clock
from .intake.channels import take_channel
from .intake.intake import Intake
from .kriging.field_map import Kriging
from .mapping.locator import Locator
from .planning.planner import Course, Planner
from .planning.rounds import OVEREXPOSED, Rounds
from .reasons import Ending, Halt, Purpose, Remark, Trouble
from .searches.choice import choose_search
from .searches.review import Reviewer
from .searches.sources.candidates import SourcePosterior
from .searches.sources.search import posterior_of
from .settings import JOB, MissionSettings
from .storage.snapshot import Snapshot, check_subject, decode, encode, watched_with
from .team.team import Team
from .wording.wording import Wording

_SCOPE = ('search_polygon', 'max_steps', 'max_duration', 'max_distance', 'confidence',
          'max_exposure', *JOB)
# With more patches, a step takes its pulls last and leaves the claims and the next goal to the step
# after. A new fit and a new plan then do not add up to one long pause.
_LARGE_FLOOR = 5000
_FORAGING = (State.DRIVING, State.SAMPLING, State.BLOCKED)


class Mission:
    """Give it maps, poses and readings, call `step` a few times a second, and drive to its goal.

    It takes the node's parameters that are not about ROS or files; docs/library.md says more.
    """

    def __init__(self, _host: Host | None = None, /, **parameters: Any) -> None:
        parameters = folded(parameters)
        refuse_unknown(parameters, vars(MissionSettings()))
        host = _host or Host()
        self._settings = self._first_settings = settings = MissionSettings(**parameters)
        settings.check_for_a_mission(has_prior_file=host.prior is not None)
        subject = {'minimize': settings.minimize, 'policy': settings.policy, **host.sensor}
        saved = (Snapshot.empty(settings) if host.saved is None
                 else decode(host.saved, settings, subject))
        self._subject = saved.subject | subject
        self._wording = Wording(settings.minimize)

        def emit(event: Event) -> None:
            host.emit(self._wording.worded(event))

        self._emit = emit
        self._host = host
        self._clock = Clock()
        self._inputs = Inputs(settings, self._clock, saved.channels)
        self._assemble(saved)

    def _assemble(self, saved: Snapshot) -> None:
        """Make every room that depends on the kind of search."""
        settings = self._settings
        host = self._host
        emit = self._emit
        self._knowledge = knowledge = Knowledge(
            settings, EvidenceLog(settings, saved.store, saved.ledger, emit, saved.channels),
            saved.memory, host.prior)
        self._locator = Locator(knowledge, saved.fingerprint, saved.position, host.submit, emit)
        self._maps = self._locator.maps
        self._team = team = Team(knowledge, host.sensor, emit)
        self._search = search = choose_search(settings)
        self._reviewer = Reviewer(knowledge, search, team, emit)
        self._intake = Intake(knowledge, search, emit)
        if saved.watched != watched_with(settings):
            self._intake.judge_stored(saved.watched[1] if saved.watched else 0.0)
        if saved.pending:
            self._intake.overhear(saved.pending)
        self._planner = Planner(search, team, knowledge.log, emit)
        self._rounds = Rounds(knowledge, search, self._reviewer, self._planner)
        self._halts = Halts(self._inputs, self._maps, knowledge, self._intake, team)
        self._pilot = Pilot(knowledge, search, self._inputs, self._locator, self._halts, saved.home,
                            saved.failures, emit, host.latency)
        self._pilot.tasks.begin(saved.paused or not settings.autostart, not settings.autostart)
        self._progress = saved.progress if saved.polygon == settings.search_polygon else Progress()
        self._activity: Activity = State.WAITING, [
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
        # A job, a polygon or a limit that was set later will not be in force after a restart.
        paused = self._pilot.tasks.paused or any(
            getattr(self._settings, name) != getattr(self._first_settings, name) for name in _SCOPE)
        log = self._knowledge.log
        return encode(Snapshot(
            log.store, log.ledger, self._knowledge.field.memory(), self._maps.fingerprint,
            replace(self._progress), self._locator.position, self._pilot.first_pose, paused,
            self._settings.search_polygon, watched_with(self._settings), self._subject,
            self._inputs.highest_pending(), self._pilot.failures(), log.channels))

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

    def on_reading(self, value: float, time: float, channel: str = '') -> None:
        """The search is about the channel with no name. Any other name is a further sensor."""
        self._inputs.on_reading(real('value', value), real('time', time), checked_name(channel))

    def on_scan(self, readings: Mapping[str, float], time: float, channel: str = '') -> None:
        """A reading for each address. The channel gets the strongest, and each a channel too."""
        if not isinstance(readings, Mapping):
            raise InputError(f'a scan maps each address to its reading, and is not {readings!r}')
        no_signal = self._knowledge.log.settings_of(checked_name(channel)).no_signal
        values = {of_address(channel, address): real('value', value)
                  for address, value in readings.items()}
        heard = {name: value for name, value in values.items()
                 if math.isfinite(value) and value not in no_signal}
        self.on_reading(max(heard.values() or no_signal[:1] or [math.nan]), time, channel)
        for name in sorted(heard, key=heard.__getitem__, reverse=True):
            self.on_reading(heard[name], time, name)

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
        # What has come: poses and readings, the map, and the mates' evidence.
        self._take_in(number('time', time))
        new_map = self._follow_map()
        self._team.learn(self._clock.time)

        # What it comes to: each pull is judged, the claim is reviewed, and the mission may end.
        if new_map or (self._team.mates and self._state not in _FORAGING):
            self._reviewer.review()
        self._reviewer.go_on_fitting(self._clock.time)
        learns_last = self._on_a_large_floor and not self._unreviewed
        if not self._on_a_large_floor:
            self._learn()
        elif self._unreviewed:
            self._review()

        # What to do: the pilot's own tasks come first, and otherwise the planner names a goal.
        self._pilot.look_out()
        activity = self._pilot.run() or self._pilot.forage(self._plan())
        activity = self._with_caveats(*activity)
        if self._pilot.tasks.current.listens:
            self._rounds.update()

        self._tell(activity)
        if learns_last:
            self._learn()
        return self._pilot.driver.waypoint

    @property
    def _state(self) -> State:
        return self._activity[0]

    @property
    def _on_a_large_floor(self) -> bool:
        return self._knowledge.ready and self._knowledge.now.patches.count > _LARGE_FLOOR

    def _take_in(self, time: float) -> None:
        clock = self._clock
        passed = clock.advance(time)
        if time < clock.before:
            self._emit(Fault.of(Trouble.TIME_JUMPED, seconds=clock.before - time))
        metres = self._inputs.take_in()
        # The robot stays in the field through a stall of the caller too.
        seconds = max(passed, min(time - clock.before, self._settings.sensor_timeout))
        self._progress.exposure += self._inputs.level * seconds
        if self._inputs.robot:
            self._locator.follow_pose(self._inputs.robot, clock.time)
        self._reviewer.catch_up()
        # Only what the mission itself spends counts toward its limits.
        if self._state in _FORAGING:
            self._locator.wait_at_edges(passed)
            if self._pilot.tasks.current.listens:
                self._progress.duration += passed
        if self._state in (*_FORAGING, State.RETURNING):
            self._progress.distance += metres

    def _follow_map(self) -> bool:
        """Find the robot on the newest map; return whether that has given new patches."""
        new = self._locator.follow_map(self._clock.time, self._pilot.driver.waypoint is None)
        if new:
            self._pilot.follow_map()
            for sampler in self._inputs.samplers:
                sampler.relocate(self._knowledge.now.patches.locate)
        self._pilot.place()
        return new

    def _learn(self) -> None:
        """A high reading counts even if no pull is taken, unless the user had paused the robot.

        With the pose lost, it is put where the robot was last known to be.
        """
        clock = self._clock
        sampler = self._inputs.sampler
        robot = self._inputs.robot
        tasks = self._pilot.tasks
        on_the_floor = self._knowledge.ready and not self._maps.foreign
        located = robot and robot.located(clock.time, self._settings.pose_timeout)
        if (not (located and on_the_floor and tasks.current.listens)
                or self._pilot.driver.is_refused(clock.time)):
            # What was read before the pause took effect still counts.
            muted = tasks.muted and self._state in (State.PAUSED, State.WAITING)
            for each in self._inputs.samplers:
                each.discard(clock.now, keep_high=not (muted or self._maps.foreign))
        if on_the_floor and robot:
            self._take_pulls(resting=clock.time - robot.moved_at > LONGEST_GAP)
            for channel, other in self._inputs.others.items():
                take_channel(self._knowledge.log, channel, other,
                             other.batches(clock.now, self._knowledge.now.patches.locate),
                             self._emit)
        self._take_strays()
        if passed := sampler.strays.take_passed(clock.now):
            self._intake.watch_for_harm(*passed)

    def _take_strays(self) -> None:
        for stray in self._inputs.sampler.strays.take():
            if self._intake.overhear(stray) and self._knowledge.ready:
                now = self._knowledge.now
                if self._search.is_sweeping(now):
                    now.policy.reconsider()

    def _take_pulls(self, resting: bool) -> None:
        sampler = self._inputs.sampler
        self._check_end()
        now = self._knowledge.now
        batches = sampler.batches(self._clock.now, now.patches.locate)
        if (pending := sampler.highest_pending()) and self._search.is_clear_despite(now, pending):
            batches += sampler.close()
        for batch in batches:
            if self._pilot.tasks.ended:
                sampler.pass_over(batch)
                continue
            if self._intake.take(batch, resting):
                self._progress.steps += 1
            else:
                sampler.refuse(batch, 'stuck')
            if self._on_a_large_floor:
                self._unreviewed = True
                self._check_end()
            else:
                self._review()

    def _review(self) -> None:
        self._unreviewed = False
        self._reviewer.review()
        self._check_end()

    def _check_end(self) -> None:
        why = self._rounds.ending(self._progress)
        ended = self._pilot.tasks.ended
        if why and not ended and why != OVEREXPOSED:
            # The readings that have not yet made a pull may hold one that calls for a look.
            self._inputs.sampler.discard(self._clock.now, keep_high=True)
            self._take_strays()
            # A fit lags behind the readings, so the reason must hold once it has seen them all.
            self._reviewer.conclude()
            why = self._rounds.ending(self._progress)
        # The dose counts after another end too, which may have left the robot at the very peak.
        if why == OVEREXPOSED and ended != why:
            self._reviewer.conclude()
            self._end(OVEREXPOSED, 'home')
        elif why and not ended:
            self._end(why, self._settings.end_action)

    def _end(self, why: Remark, action: str) -> None:
        now = self._knowledge.now
        place = None
        if action == 'best':
            place = self._search.resting_place(now, self._planner.mates(now), self._reviewer.best)
        self._pilot.end(why, place, homeward=action == 'home')

    def _plan(self) -> Course:
        assert self._inputs.robot is not None
        seconds_left = (self._settings.max_duration or math.inf) - self._progress.duration
        return self._planner.plan(self._knowledge.now, seconds_left * self._inputs.robot.speed())

    def _with_caveats(self, state: State, reasons: list[Remark]) -> Activity:
        if state in (State.DRIVING, State.SAMPLING):
            reasons = self._reviewer.caveats() or self._intake.note
        elif state is State.PAUSED and (halt := self._pilot.halt(listens=True)):
            reasons = [*reasons, Remark(Halt.NOT_READY, why=halt[1])]
        return state, reasons

    def _tell(self, activity: Activity) -> None:
        """Tell the log and the mates how things stand."""
        if activity[0] is State.HALTED and activity != self._activity:
            self._emit(Fault(remarks=activity[1]))
            self._reviewer.conclude()
        self._activity = activity
        self._reviewer.watch(self._clock.time)
        if self._team.on and self._knowledge.ready and (at := self._locator.position):
            goal = self._pilot.driver.goal
            self._team.speak(self._clock.time, self._role(), at,
                             at if goal is None else self._knowledge.now.patches.waypoint(goal))

    def _role(self) -> str:
        if self._intake.fault or self._team.fault:
            return 'fault'
        role = self._planner.role
        holding = role == 'hold' and self._pilot.tasks.ended and self._settings.end_action == 'best'
        return role if holding or self._state in (State.DRIVING, State.SAMPLING) else 'off'

    # Requests. One that cannot be met raises a ValueError that says why.

    def pause(self) -> None:
        self._pilot.tasks.pause()

    def resume(self) -> None:
        """Go on, also after a takeover, a silent battery or a sensor that seems stuck.

        A mission that has ended goes on only if its limit has been raised.
        """
        if self._pilot.tasks.ended and not self._rounds.ending(self._progress):
            self._pilot.tasks.begin()
            self._rounds.reopen()
        self._refuse_if_ended()
        self._pilot.tasks.resume()
        # Only this request overrules these. A program may call `restart` with nobody at the robot.
        self._halts.takeover.cut_short()
        self._intake.forgive()
        self._team.forgive()
        self._pilot.battery.forget()

    def restart(self) -> None:
        """Begin a new search, which all that was learnt only guides; the limits count from now."""
        self._progress = Progress()
        self._pilot.tasks.begin()
        self._rounds.restart()
        self._reviewer.catch_up()

    def acknowledge(self) -> None:
        """End the alarms. What is there now raises none again, unless it changes."""
        self._rounds.acknowledge()

    def configure(self, **parameters: Any) -> None:
        """Change parameters while it runs. A new polygon is a new search."""
        old = self._settings
        self._settings = self._settings.changed(parameters)
        self._inputs.configure(self._settings)
        self._knowledge.configure(self._settings)
        self._emit(Changed({name: getattr(self._settings, name) for name in parameters}))
        if self._settings.search_polygon != old.search_polygon:
            self._progress = Progress()
            self._pilot.failed.changed = True
            self._rounds.reopen()
            if self._pilot.tasks.ended:  # Setting a parameter never sets a standing robot off.
                self._pilot.tasks.begin(True, self._pilot.tasks.muted)
        self._reviewer.catch_up()

    def reset(self) -> None:
        """Forget all that was learnt, and start again on whatever map there is."""
        self._knowledge.forget()
        self._locator.forget()
        self._intake.forget()
        self._team.forget()
        self._pilot.failed.rename(lambda _: None)
        self._inputs.forget()
        self._pilot.driver.stop()
        tasks = self._pilot.tasks
        self._progress = Progress()
        tasks.begin(tasks.paused, tasks.muted)
        self._pilot.battery.forget()
        self._emit(Reset())
        self._rounds.reopen()
        self._reviewer.catch_up()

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
        floor = self._knowledge.floor
        patch = floor.patches.nearest(point) if floor else None
        if patch is None or not self._knowledge.now.floor.searched[patch]:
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
        floor = self._knowledge.floor
        claim = self._reviewer.claim
        sampler = self._inputs.sampler
        best = self._reviewer.best
        state, detail = self._activity
        if detail == [self._pilot.tasks.ended] and not self._search.names_the_best:
            detail = [Remark(Ending.WITH_CLAIM, ending=detail, claim=claim.remarks)]
        chosen_by = self._pilot.driver.chosen_by
        decided = self._planner.decided if chosen_by in ('ucl', 'policy') else None
        return {'state': state.value, 'detail': self._wording.as_remarks(detail),
                'chosen_by': chosen_by, 'decision': decided and deepcopy(decided.numbers),
                **vars(self._progress),
                'patches': floor.patches.count if floor else 0,
                'set_aside': len(self._pilot.failed.set_aside()),
                'readings': sampler.accepted, 'dropped': dict(sampler.dropped),
                'channels': {name: {'readings': each.accepted, 'dropped': dict(each.dropped)}
                             for name, each in self._inputs.others.items()},
                'best': best and dict(vars(best)),
                **self._wording.worded(claim).as_dict(),
                'oldest_reading': self._reviewer.oldest_reading(self._clock.now),
                'team': self._team.status(), 'inputs': self._inputs.heard.status()}

    def estimates(self, channel: str = '') -> np.ndarray:
        """A row for each patch: x, y, the estimated reading and its standard deviation."""
        one_of('channel', channel, ['', *self._inputs.others])
        if not self._knowledge.ready:
            return np.zeros((0, 4))
        patches = self._knowledge.now.patches
        field = self._knowledge.atlas.fresh(patches, channel)
        return np.column_stack([patches.waypoints, field.values, field.deviations])


def drawing_of(mission: Mission) -> Kriging | None:
    """The work of `estimates`, for another thread to do, once the map has been cut."""
    knowledge = mission._knowledge
    return knowledge.atlas.drawing(knowledge.now.patches) if knowledge.ready else None


def state_of(mission: Mission) -> str:
    """As in the status, without the cost of bringing the claim up to date."""
    return mission._state.value


def reasons_of(mission: Mission) -> list[Remark]:
    """What the status's `detail` puts into words."""
    return mission._activity[1]


def for_the_log(mission: Mission) -> dict[str, Any]:
    """What the log keeps beside each status: its reasons, the map of its areas, and what lets a
    report join this robot's evidence to its mates'."""
    log = mission._knowledge.log
    return {'grounds': mission._reviewer.claim.grounds, 'origin': log.ledger.origin,
            'round': log.ledger.round, 'pulls': log.pulls,
            'remarks': mission._reviewer.claim.remarks, 'reasons': reasons_of(mission)}


def name_sensor(mission: Mission, sensor: dict[str, str]) -> None:
    """For a node that learns the sensor's type only once it sees the publisher."""
    check_subject(mission._subject, sensor)
    mission._subject |= sensor
    mission._team.sensor |= sensor


def names_the_best(mission: Mission) -> bool:
    """Whether its answer is the best spot, and not a verdict or a source."""
    return mission._search.names_the_best


def sources_of(mission: Mission) -> SourcePosterior | None:
    return posterior_of(mission._search)


def _checked(grid: Grid) -> Grid:
    if not isinstance(grid, Grid):
        raise MapError(f'a map must be a Grid, such as load_map gives, not {type(grid).__name__}')
    return grid
