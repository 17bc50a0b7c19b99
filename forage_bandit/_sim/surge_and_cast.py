"""What a user would write to find a leak: surge upwind in a whiff, and cast across when it ends."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from .._checks import Point
from .in_memory import InMemoryRun

_SURGE = 1.0  # Metres upwind after each whiff.
_CASTS = 0.75, -1.5, 2.25, -3.0  # Metres across the wind. After the last it takes up its sweep.
_SWEPT = 1.5  # Metres from its track, within which the floor counts as swept.
_NOISES = 8.0  # A whiff is a rise by so many times the usual change between two readings.


class SurgeAndCast:
    """It sweeps the floor, nearest first, until it meets gas. Its `answer` is where it met most.

    It looks at rises and not at levels, so that a slow or drifting sensor does not mislead it.
    """

    def __init__(self, run: InMemoryRun, waypoints: np.ndarray) -> None:
        self._run = run
        self._waypoints = waypoints
        self._tree = cKDTree(waypoints)
        self._unswept = np.ones(len(waypoints), bool)
        self._readings: deque[float] = deque(maxlen=200)
        self._wind = 0j
        self._most = 0.0
        self._goals: Iterator[complex] = iter(())
        self.answer: Point | None = None
        self.distance = 0.0

    def step(self) -> None:
        run = self._run
        robot = run.robot
        before = complex(*robot.pose.point)
        run.time += run.tick
        robot.advance(run.tick)
        point = robot.pose.point
        here = complex(*robot.pose.point)
        self.distance += abs(here - before)
        self._unswept[self._tree.query_ball_point(point, _SWEPT)] = False
        assert run.anemometer is not None
        self._wind += (run.anemometer(point, run.time) - self._wind) / 3
        if rise := self._whiff(run.field.expert(run.sensor(point, run.time))):
            if rise > self._most:
                self._most = rise
                self.answer = point
            upwind = -self._wind / abs(self._wind)
            self._goals = iter(here + upwind * np.r_[_SURGE, _SURGE / 2 + 1j * np.array(_CASTS)])
            robot.stop()
        if not robot.moving:
            self._head_for(next(self._goals, None), here)

    def _whiff(self, reading: float) -> float:
        """By how much it rose, if that is no noise."""
        self._readings.append(reading)
        steps = np.diff(self._readings)
        if len(steps) < 10:
            return 0.0
        return float(steps[-1]) if steps[-1] > _NOISES * np.quantile(abs(steps), 0.4) else 0.0

    def _head_for(self, goal: complex | None, here: complex) -> None:
        if goal is not None and self._run.robot.go_to((goal.real, goal.imag)):
            return
        if goal is None:
            self._unswept |= not self._unswept.any()
            metres = abs(self._waypoints @ np.array([1, 1j]) - here)
            nearest = np.where(self._unswept, metres, np.inf).argmin()
            self._unswept[nearest] = False
        else:
            nearest = self._tree.query((goal.real, goal.imag))[1]
        self._run.robot.go_to(tuple(self._waypoints[nearest].tolist()))
