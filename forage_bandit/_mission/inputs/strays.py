"""The readings that are part of no pull. A high one must not be lost for that."""

import math
from typing import NamedTuple

import numpy as np

from ..._checks import MAX_REWARD, Point
from ..records import LoneStray, OverRange, Stray
from ..settings import OFF_SCALE, MissionSettings


class HighReading(NamedTuple):
    """A reading that is over the threshold or the sensor's range, and is part of no pull.

    It is the last of `run` readings outside any pull, whose mean `run_mean` is over the threshold.
    """

    point: Point
    value: float
    run: int = 0
    run_mean: float = 0.0

    @property
    def over_range(self) -> bool:
        return abs(self.value) >= MAX_REWARD

    def record(self, pull: int) -> Stray:
        """The record of this reading, which came just before the pull with this number."""
        kind = OverRange if self.over_range else LoneStray
        return kind(pull, pull, *self.point, self.value, count=1)


class Strays:
    def __init__(self, settings: MissionSettings) -> None:
        self._settings = settings
        self._strays: list[HighReading] = []
        self._run = 0
        self._excess = 0.0
        self._passed: list[tuple[float, float, float]] = []  # The x, y and reward of each.
        self._passed_at = -math.inf

    def keep_if_high(self, point: Point | None, value: float, sound: bool = True) -> None:
        """Keep a reading that is part of no pull as a stray, if it is high.

        A steady leak may give no single reading that stands out from the noise. So this also keeps
        a one-sided cumulative sum (CUSUM) of the excess over the threshold, and the length of its
        run.
        """
        settings = self._settings
        reward = settings.rewards(np.array([value])).item()
        if reward == OFF_SCALE:
            if point and (settings.covers_floor or value not in settings.no_signal):
                self._strays.append(HighReading(point, settings.sign * MAX_REWARD))
            return
        excess = reward - settings.never_dropped
        if sound:
            self._excess = max(0.0, self._excess + excess)
            self._run = self._run + 1 if self._excess else 0
        if point and sound and settings.avoid_above is not None and reward > -OFF_SCALE:
            self._passed.append((*point, reward))
        if point and excess > 0 and sound:
            self._strays.append(HighReading(point, value, self._run,
                                            settings.never_dropped + self._excess / self._run))
        elif point and excess > 0:
            self._strays.append(HighReading(point, value))

    def take(self) -> list[HighReading]:
        strays = self._strays
        self._strays = []
        return strays

    def take_passed(self, now: float) -> tuple[Point, float] | None:
        """Once a period, the mean place and reward of the readings that were part of no pull.

        A sensor that lags or averages gives none, since only in a pull can that be undone.
        """
        if abs(now - self._passed_at) < self._settings.sample_period:
            return None
        passed = self._passed
        self._passed = []
        self._passed_at = now
        if not passed or self._settings.lags or self._settings.averaging_time:
            return None
        x, y, reward = np.mean(passed, axis=0).tolist()
        return (x, y), reward

    def end_run(self) -> None:
        """A reading has entered a pull."""
        self._run = 0
        self._excess = 0.0
