"""Tells from the raw readings whether the parameters lack a line of the sensor's datasheet."""

from collections import Counter, deque

import numpy as np

from ..settings import MissionSettings

_VALUES = 2000


class Hints:
    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()  # How often it came to each of its first values.
        self._steps: deque[float] = deque(maxlen=200)  # From one pull to the next, at rest.
        self._last: float | None = None
        self._resting_at: float | None = None
        self.resolution = 0.0  # The least step between two readings.

    def add(self, values: np.ndarray, resting: bool) -> None:
        """Take the readings of one pull."""
        for value in values.tolist():
            if value != self._last:
                self._note_change(value)
        mean = float(values.mean())
        if resting and self._resting_at is not None:
            self._steps.append(mean - self._resting_at)
        self._resting_at = mean if resting else None

    def _note_change(self, value: float) -> None:
        if self._last is not None:
            step = abs(value - self._last)
            self.resolution = min(self.resolution or step, step)
        self._last = value
        if len(self._counts) < _VALUES or value in self._counts:
            self._counts[value] += 1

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
        # The whiffs of a plume outlast a pull, so even a quick detector would seem to lag.
        quick = settings.seeks_gas and not settings.minimize
        if not (settings.declares_lag or quick) and len(steps) >= 50:
            steps /= abs(steps).max() or 1.0
            # White noise would give -0.5 in place of the 0.2.
            if steps[1:] @ steps[:-1] > 0.2 * (steps @ steps) > 0:
                return 'the sensor seems to lag: set response_time'
        return ''
