"""Tells from the raw readings whether the parameters lack a line of the sensor's datasheet."""

from collections import Counter, deque

import numpy as np

from ..reasons import Advice, Remark
from ..settings import MissionSettings

_VALUES = 2000  # The most distinct values that are counted, which bounds the memory.
# The most and the fewest steps at rest from which a lag is judged. Fewer would give too rough an
# autocorrelation.
_MOST_STEPS = 200
_FEWEST_STEPS = 50
# The autocorrelation of those steps from which the sensor seems to lag. White noise gives -0.5.
_LAGGING = 0.2
# A value looks like an error code only if it lies over this many steps of the resolution from all
# others, and has come this many times, so that it is no lone glitch.
_FAR_STEPS = 9
_FAR_TIMES = 3


class Hints:
    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()  # How often the reading changed to each value.
        # The changes of the mean from one pull to the next, while the robot is at rest.
        self._steps: deque[float] = deque(maxlen=_MOST_STEPS)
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

    def hint(self, settings: MissionSettings) -> list[Remark]:
        """Advice on any parameter that the readings seem to call for."""
        if not settings.no_signal and not settings.valid_range and len(self._counts) > 5:
            values = sorted(self._counts)
            for end, others in ((values[0], values[1:]), (values[-1], values[:-1])):
                gap = min(abs(end - others[0]), abs(end - others[-1]))
                far = gap > max(others[-1] - others[0], _FAR_STEPS * self.resolution)
                if far and self._counts[end] >= _FAR_TIMES:
                    return [Remark(Advice.ERROR_CODE, value=end)]
        steps = np.array(self._steps)
        # The whiffs of a plume outlast a pull, so even a quick detector would seem to lag.
        quick = settings.seeks_gas and not settings.minimize
        if not (settings.declares_lag or quick) and len(steps) >= _FEWEST_STEPS:
            steps /= abs(steps).max() or 1.0
            # This compares the lag-1 autocorrelation without dividing, since all steps may be 0.
            if steps[1:] @ steps[:-1] > _LAGGING * (steps @ steps) > 0:
                return [Remark(Advice.SET_RESPONSE_TIME)]
        return []
