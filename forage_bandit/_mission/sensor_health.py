"""Tells from the raw readings whether the sensor is stuck, or lacks a line of its datasheet."""

import math
from collections import Counter, deque

import numpy as np

from .._tuning import TUNING
from .settings import MissionSettings

_CHANGES = 40  # that are looked at, before a run of equal readings
_VALUES = 2000


class SensorHealth:
    def __init__(self) -> None:
        self._changes: deque[tuple[float, float]] = deque(maxlen=_CHANGES)  # time, new value
        self._counts: Counter[float] = Counter()  # of the first distinct values
        self._time, self._range = 0.0, (math.inf, -math.inf)
        self._steps: deque[float] = deque(maxlen=200)  # between pulls, at rest
        self._resting_at: float | None = None
        self.resolution = 0.0  # the least step between two readings
        self.constant_for = 0  # pulls

    def add(self, values: np.ndarray, time: float, resting: bool, no_signal: tuple) -> None:
        """Take the readings of one pull."""
        self._time, self.constant_for = time, self.constant_for + 1
        for value in values.tolist():
            if not self._changes or value != self._changes[-1][1]:
                self._note_change(value)
        if values[-1] in no_signal:
            self._changes.clear()
        mean = float(values.mean())
        if resting and self._resting_at is not None:
            self._steps.append(mean - self._resting_at)
        self._resting_at = mean if resting else None

    def _note_change(self, value: float) -> None:
        if self._changes:
            step = abs(value - self._changes[-1][1])
            self.resolution = min(self.resolution or step, step)
        self._changes.append((self._time, value))
        self.constant_for, self._range = 0, (min(self._range[0], value), max(self._range[1], value))
        if len(self._counts) < _VALUES or value in self._counts:
            self._counts[value] += 1

    def forgive(self) -> None:
        self._changes.clear()

    @property
    def value(self) -> float:
        return self._changes[-1][1]

    def never_varied(self) -> bool:
        return len(self._counts) == 1 and len(self._changes) == 1

    def stuck(self) -> bool:
        """It was noisy by several steps, and has long repeated a value that is not its rail."""
        if (len(self._changes) < _CHANGES or self.constant_for < TUNING.stuck_pulls
                or self._time - self._changes[-1][0] < TUNING.stuck_after):
            return False
        times, values = np.transpose(self._changes)
        steps = np.diff(values)
        noisy = (np.mean(np.sign(steps[1:]) != np.sign(steps[:-1])) > 0.4
                 and np.median(abs(steps[-10:])) > 1.5 * self.resolution)
        # A saturating sensor comes to its rail by a step like the others.
        rail = values[-1] in self._range and abs(steps[-1]) <= 3 * abs(steps[:-1]).max()
        return bool(noisy and not rail and self._time - times[-1] > times[-1] - times[-10])

    def hint(self, settings: MissionSettings) -> str:
        """What the readings look like, that a parameter should say."""
        if not settings.no_signal and not settings.valid_range and len(self._counts) > 5:
            values = sorted(self._counts)
            for end, others in ((values[0], values[1:]), (values[-1], values[:-1])):
                gap = min(abs(end - others[0]), abs(end - others[-1]))
                far = gap > max(others[-1] - others[0], 9 * self.resolution)
                if far and self._counts[end] >= 3:
                    return (f'readings of {end:g} lie far from all others: if they are no '
                            'measurements, set no_signal or valid_range')
        steps = np.array(self._steps)
        if not settings.response_time and not settings.settle_time and len(steps) >= 50:
            steps /= abs(steps).max() or 1.0
            if steps[1:] @ steps[:-1] > 0.2 * (steps @ steps) > 0:  # white noise gives -0.5
                return 'the sensor seems to lag: set response_time'
        return ''
