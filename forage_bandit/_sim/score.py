"""Scores a simulated mission against the true field."""

import math

import numpy as np

from .._checks import Point
from .fields import Field


class Scorer:
    """Regret counts pulls: one spent on an average patch costs 1, and one at the peak nothing."""

    def __init__(self, field: Field, waypoints: np.ndarray, sample_period: float,
                 sign: float, time: float = 0.0) -> None:
        self._field = field
        self.waypoints = waypoints
        self._period = sample_period
        self._sign = sign
        self.regret = 0.0
        self._time = time
        self._epoch = 0
        self.truth = field.means(waypoints)

    def follow(self, point: Point, time: float) -> None:
        """Charge the time since the last call to a robot at this point."""
        if self._field.epoch(time) != self._epoch:
            self._epoch = self._field.epoch(time)
            self.truth = self._field.means(self.waypoints, time)
        passed = max(0.0, time - self._time)
        self._time = time
        self.regret += self.shortfall(point) * passed / self._period

    def shortfall(self, point: Point) -> float:
        """How far a point is below the peak, as a share of the peak's height above the average."""
        rewards = self._sign * self.truth
        reward = self._sign * self._field.means(np.array([point]), self._time)[0]
        return float(max(0.0, rewards.max() - reward) / (rewards.max() - rewards.mean() or 1.0))

    @property
    def peak(self) -> Point:
        x, y = self.waypoints[(self._sign * self.truth).argmax()].tolist()
        return x, y

    def summary(self, best: Point | None, robot: Point, steps: int, distance: float) -> list[str]:
        x, y = self.peak
        found = ['best spot: none, since too little was read'] if best is None else [
            f'best spot: ({best[0]:.2f}, {best[1]:.2f})',
            f'error: {math.dist(best, self.peak):.2f} m from the true peak ({x:.2f}, {y:.2f}), '
            f'{self.shortfall(best):.0%} below it']
        return [*found, f'robot: {math.dist(robot, self.peak):.2f} m from the peak',
                f'regret: {self.regret:.0f} in {steps} steps',
                f'distance driven: {distance:.1f} m']
