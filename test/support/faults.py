"""A mission in memory, among robots, sensors and maps that misbehave on request."""

import io
import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from forage_bandit import Grid
from forage_bandit._maps.grid import cell_at, to_cells, to_world
from forage_bandit._mission.events import Goal, Noted, Outcome, State
from forage_bandit._mission.mission import state_of
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._sim.robot import SimRobot

from .floors import two_rooms

START, PEAK = (1.5, 1.5), (8.5, 4.5)
FIELD = FieldSettings(sources=(*PEAK, 1.0, 2.5), walls=False, sensor_noise=0.1)
FORAGING = (State.DRIVING, State.SAMPLING)
FAULTS = ('nav_down', 'goals_lost', 'aborts', 'stops_short', 'stuck', 'silent', 'nan', 'stale',
          'spikes', 'no_pose', 'slow_builds', 'pose_noise', 'late', 'needs_leeway', 'slow_turns')
RECOVERIES = 25  # Seconds that Nav2 spends on them before it gives a goal up.


def clearance(grid):
    """Gives the metres from a point to the nearest cell that is not free."""
    free = np.pad((grid.data >= 0) & (grid.data < 50), 1)
    metres = ndimage.distance_transform_edt(free)[1:-1, 1:-1] * grid.resolution
    return lambda point: metres[cell] if (cell := cell_at(grid, *point)) else 0.0


def shifted(grid, by):
    """The same floor on a larger grid whose origin has moved by part of a cell."""
    return Grid(np.pad(grid.data, 4, constant_values=-1), grid.resolution,
                (grid.origin[0] - 0.4 + by, grid.origin[1] - 0.4 - by, 0))


def redrawn(grid, source_of):
    """A wider grid, each of whose places shows what was at `source_of(place)`."""
    new = Grid(np.pad(grid.data, 40, constant_values=-1), grid.resolution,
               (*to_world(grid, -40.5, -40.5), 0))
    x, y = to_world(new, *np.indices(new.data.shape))
    old = source_of(x + 1j * y)
    rows, columns = np.floor(to_cells(new, old.real, old.imag)).astype(int)
    return Grid(new.data[rows.clip(0, len(new.data) - 1), columns.clip(0, new.data.shape[1] - 1)],
                new.resolution, new.origin)


def seen_from(grid, point, reach):
    rows, columns = np.indices(grid.data.shape) - np.reshape(cell_at(grid, *point), (2, 1, 1))
    return Grid(np.where(np.hypot(rows, columns) * grid.resolution < reach, grid.data, -1),
                grid.resolution, grid.origin)


class SlowJob:
    """The cutting of a map, which does not end while the fault lasts."""

    def __init__(self, job, faults):
        self.result, self.done = job, lambda: 'slow_builds' not in faults()


class Trial(InMemoryRun):
    """`faults` holds those in force. Every goal is checked against the newest map."""

    def __init__(self, grid=None, field=FIELD, start=START, tick=0.25, **settings):
        self.faults, self.events, self.person_driving = set(), [], False
        self.keepout, self._gives_up_at, self._wider = None, math.inf, None
        self.believed_pose, self._late = None, []  # a pose in place of the true one
        super().__init__(MissionSettings(**settings), grid or two_rooms(), field, start, tick,
                         submit=lambda job: SlowJob(job, lambda: self.faults))
        self.show_map(self.grid)

    @property
    def status(self):
        return self.mission.status()

    @property
    def state(self):
        return State(state_of(self.mission))

    @property
    def best(self):
        return self.status['best']['x'], self.status['best']['y']

    def stored(self):
        """The readings in the saved state, as the format's page describes them."""
        arrays = np.load(io.BytesIO(self.mission.save()))
        return {name[8:]: arrays[name] for name in arrays if name.startswith('reading:')}

    def show_map(self, grid):
        self.grid, self._clearance = grid, clearance(grid)
        self.mission.on_map(grid)

    def fence_off(self, mask):
        self.keepout = mask
        self.mission.on_keepout(mask)

    def restart(self, saved=None, **changes):
        self.settings = replace(self.settings, **changes)
        self.start(saved or self.mission.save())
        if self.keepout:
            self.mission.on_keepout(self.keepout)
        if self.person_driving:
            self.mission.on_other_goal(running=True)

    def person_sends(self, point):
        if self.goal:
            self.mission.on_outcome(self.goal.pose, Outcome.ABORTED)
        self.goal, self.person_driving = None, True
        self.robot.go_to(point)
        self.mission.on_other_goal(running=True)

    def run(self, seconds):
        """Return the events of that time."""
        before = len(self.events)
        for _ in range(round(seconds / self.tick)):
            self.events += self.step()
        return self.events[before:]

    def until(self, condition, seconds=600):
        for _ in range(round(seconds / self.tick)):
            self.run(self.tick)
            if condition():
                return
        raise AssertionError(f'not within {seconds} s: {self.mission.status()}')

    def until_in(self, *states, seconds=600):
        self.until(lambda: self.state in states, seconds)

    def at(self, point, within=0.6):
        return math.dist(self.robot.pose.point, point) < within

    def of(self, kind, events=None):
        return [each for each in (self.events if events is None else events) if type(each) is kind]

    def noted(self):
        """The kinds of the records that have entered the evidence log."""
        return [event.record.kind for event in self.of(Noted)]

    def _end_goal(self, outcome):
        self.mission.on_outcome(self.goal.pose, outcome)
        self.halt()

    def _has_leeway(self, goal):
        """Whether a robot that is 8 cm wider gets to within Nav2's tolerance of a goal."""
        if self._wider is None or self._wider[0] is not self.grid:
            self._wider = self.grid, SimRobot(self.grid, self.settings.robot_radius + 0.08, 1,
                                              self.robot.pose)
        wider = self._wider[1]
        wider.pose = self.robot.pose
        return any(wider.go_to((goal.x + x, goal.y + y)) for x in (0, -0.17, 0.17)
                   for y in (0, -0.17, 0.17))

    def move(self):
        self.robot.turn_rate = self.robot.acceleration = 0.8 * ('slow_turns' in self.faults)
        if self.goal and self._gives_up_at < math.inf:
            if self.time >= self._gives_up_at or 'needs_leeway' not in self.faults:
                self._end_goal(Outcome.OBSTRUCTED)
        elif self.goal and 'nav_down' in self.faults:
            self._end_goal(Outcome.UNAVAILABLE)
        elif self.goal and 'aborts' in self.faults:
            self._end_goal(Outcome.ABORTED)
        elif self.goal and any(fault in self.faults and self.at(self.goal.pose.point, metres)
                               for fault, metres in (('stops_short', 1), ('goal_tolerance', 0.25))):
            self._end_goal(Outcome.SUCCEEDED)
        elif 'stuck' not in self.faults:
            super().move()
        if self.person_driving and not self.robot.moving:
            self.person_driving = False
            self.mission.on_other_goal(running=False)

    def localise(self):
        x, y, yaw = self.believed_pose or self.robot.pose
        if 'pose_noise' in self.faults:
            x, y = self.rng.normal((x, y), 0.05)
        if 'no_pose' not in self.faults:
            self.mission.on_pose(x, y, yaw, self.time)

    def sense(self):
        if 'nan' in self.faults:
            self.mission.on_reading(self.rng.choice([math.nan, math.inf]), self.time)
        elif 'stale' in self.faults:
            self.mission.on_reading(1e6, self.time - 100)
        elif 'spikes' in self.faults and self.rng.random() < 0.02:
            self.mission.on_reading(50.0, self.time)
        elif 'late' in self.faults:
            self._late.append((self.field.read(self.robot.pose.point, 0, self.rng), self.time))
            while self._late[0][1] <= self.time - 2:
                self.mission.on_reading(*self._late.pop(0))
        elif 'silent' not in self.faults:
            super().sense()

    def navigate(self, goal: Goal):
        assert self._clearance(goal.pose.point) > self.settings.robot_radius, 'unsafe goal'
        assert not self.person_driving, "a goal replaced a person's"
        if 'nav_down' in self.faults:
            self.mission.on_outcome(goal.pose, Outcome.UNAVAILABLE)
        elif 'goals_lost' in self.faults:
            self.mission.on_outcome(goal.pose, Outcome.SENT)
        else:
            replaced = self.goal
            super().navigate(goal)
            tight = 'needs_leeway' in self.faults and not self._has_leeway(goal.pose)
            self._gives_up_at = self.time + RECOVERIES if tight else math.inf
            if replaced and replaced.pose != goal.pose:  # as Nav2 ends a preempted goal
                self.mission.on_outcome(replaced.pose, Outcome.ABORTED)

    def halt(self):
        assert not self.person_driving, "a person's goal was cancelled"
        super().halt()
