"""Tells from the raw readings whether some value is an error code that was not declared."""

from collections import Counter

import numpy as np

from ..reasons import Advice, Remark
from ..settings import MissionSettings

_VALUES = 2000  # The most distinct values that are counted, which bounds the memory.
# A value looks like an error code only if it lies over this many steps of the resolution from all
# others, and has come this many times, so that it is no lone glitch.
_FAR_STEPS = 9
_FAR_TIMES = 3


class Hints:
    def __init__(self) -> None:
        self._counts: Counter[float] = Counter()  # How often the reading changed to each value.
        self._last: float | None = None
        self.resolution = 0.0  # The least step between two readings.

    def add(self, values: np.ndarray) -> None:
        """Take the readings of one pull."""
        for value in values.tolist():
            if value != self._last:
                self._note_change(value)

    def _note_change(self, value: float) -> None:
        if self._last is not None:
            step = abs(value - self._last)
            self.resolution = min(self.resolution or step, step)
        self._last = value
        if len(self._counts) < _VALUES or value in self._counts:
            self._counts[value] += 1

    def hint(self, settings: MissionSettings) -> list[Remark]:
        """Advice on a value that lies far from all others."""
        if not settings.no_signal and not settings.valid_range and len(self._counts) > 5:
            values = sorted(self._counts)
            for end, others in ((values[0], values[1:]), (values[-1], values[:-1])):
                gap = min(abs(end - others[0]), abs(end - others[-1]))
                far = gap > max(others[-1] - others[0], _FAR_STEPS * self.resolution)
                if far and self._counts[end] >= _FAR_TIMES:
                    return [Remark(Advice.ERROR_CODE, value=end)]
        return []
