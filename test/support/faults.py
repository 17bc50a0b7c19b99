"""A mission in memory, among robots, sensors and maps that misbehave on request."""

import math

import numpy as np
from scipy import ndimage

from forage_bandit import Grid
from forage_bandit._maps.grid import cell_at
from forage_bandit._mission.events import Goal, Outcome, State
from forage_bandit._mission.mission import Mission
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.rehearsal import Rehearsal

from .floors import two_rooms

START, PEAK = (1.5, 1.5), (8.5, 4.5)
FIELD = FieldSettings(sources=(*PEAK, 1.0, 2.5), walls=False, sensor_noise=0.1)
FORAGING = (State.DRIVING, State.SAMPLING)
FAULTS = ('nav_down', 'goals_lost', 'aborts', 'stops_short', 'stuck', 'silent', 'nan', 'stale',
          'spikes', 'no_pose', 'slow_builds')


def clearance(grid):
    """Gives the metres from a point to the nearest cell that is not free."""
    free = np.pad((grid.data >= 0) & (grid.data < 50), 1)
    metres = ndimage.distance_transform_edt(free)[1:-1, 1:-1] * grid.resolution
    return lambda point: metres[cell] if (cell := cell_at(grid, *point)) else 0.0


def shifted(grid, by):
    """The same floor on a larger grid whose origin has moved by part of a cell."""
    return Grid(np.pad(grid.data, 4, constant_values=-1), grid.resolution,
                (grid.origin[0] - 0.4 + by, grid.origin[1] - 0.4 - by, 0))


def seen_from(grid, point, reach):
    rows, columns = np.indices(grid.data.shape) - np.reshape(cell_at(grid, *point), (2, 1, 1))
    return Grid(np.where(np.hypot(rows, columns) * grid.resolution < reach, grid.data, -1),
                grid.resolution, grid.origin)


class Trial(Rehearsal):
    """`faults` holds those in force. Every goal is checked against the newest map."""

    def __init__(self, grid=None, field=FIELD, start=START, tick=0.25, **settings):
        self.faults, self.events, self.person_driving, self._built = set(), [], False, None
        grid = grid or two_rooms()
        super().__init__(Mission(MissionSettings(**settings)), grid, field, start, tick)
        self.show_map(grid)

    def show_map(self, grid):
        self.grid, self._clearance = grid, clearance(grid)
        self.mission.on_map(grid)

    def restart(self, snapshot):
        self.mission, self._built, self.goal = Mission(self.mission.settings, snapshot), None, None
        self.mission.on_map(self.grid)
        if self.person_driving:
            self.mission.on_other_goal(running=True)

    def person_sends(self, point):
        if self.goal:
            self.mission.on_outcome(self.goal.id, Outcome.ABORTED)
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
        self.until(lambda: self.mission.state in states, seconds)

    def at(self, point, within=0.6):
        return math.dist(self.robot.pose.point, point) < within

    def of(self, kind, events=None):
        return [each for each in (self.events if events is None else events) if type(each) is kind]

    def _end_goal(self, outcome):
        self.mission.on_outcome(self.goal.id, outcome)
        self.halt()

    def move(self):
        if self.goal and 'nav_down' in self.faults:
            self._end_goal(Outcome.UNAVAILABLE)
        elif self.goal and 'aborts' in self.faults:
            self._end_goal(Outcome.ABORTED)
        elif self.goal and 'stops_short' in self.faults and self.at(self.goal.pose.point, 1.0):
            self._end_goal(Outcome.SUCCEEDED)
        elif 'stuck' not in self.faults:
            super().move()
        if self.person_driving and not self.robot.moving:
            self.person_driving = False
            self.mission.on_other_goal(running=False)

    def localise(self):
        if 'no_pose' not in self.faults:
            super().localise()

    def sense(self):
        if 'nan' in self.faults:
            self.mission.on_reading(self.rng.choice([math.nan, math.inf]), self.time, self.time)
        elif 'stale' in self.faults:
            self.mission.on_reading(1e6, self.time - 100, self.time)
        elif 'spikes' in self.faults and self.rng.random() < 0.02:
            self.mission.on_reading(50.0, self.time, self.time)
        elif 'silent' not in self.faults:
            super().sense()

    def build(self):
        self._built = self._built or self.mission.next_build()
        if self._built and 'slow_builds' not in self.faults:
            self.mission.adopt(self._built())
            self._built = None

    def navigate(self, goal: Goal):
        assert self._clearance(goal.pose.point) > self.mission.settings.robot_radius, 'unsafe goal'
        assert not self.person_driving, "a goal replaced a person's"
        if 'nav_down' in self.faults:
            self.mission.on_outcome(goal.id, Outcome.UNAVAILABLE)
        elif 'goals_lost' in self.faults:
            self.mission.on_outcome(goal.id, Outcome.SENT)
        else:
            replaced = self.goal
            super().navigate(goal)
            if replaced and replaced.id != goal.id:  # as Nav2 ends a preempted goal
                self.mission.on_outcome(replaced.id, Outcome.ABORTED)

    def halt(self):
        assert not self.person_driving, "a person's goal was cancelled"
        super().halt()
