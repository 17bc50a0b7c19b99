"""Recovers a sensor's signal from a driver that sends only its moving average.

What has newly entered the mean is its change, plus what has left at the far end of the window. So
the window's content is kept, starting from the guess that it was level.
"""

import numpy as np


class Unaveraging:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._times = self._totals = np.zeros(0)  # The integral of the signal over the window.

    def latest(self, stamp: float, mean: float) -> float:
        """The signal since the last call, given the mean that the driver sends now."""
        passed = stamp - self._times[-1] if len(self._times) else np.inf
        began = stamp - self._seconds
        if not 0 < passed < self._seconds:
            self._times, self._totals = np.array([[began, stamp], [0, mean * self._seconds]])
            return mean
        times = np.r_[began, self._times[self._times > began]]
        parts = np.diff(np.interp(times, self._times, self._totals))
        parts = np.r_[parts, mean * self._seconds - parts.sum()]
        signal = float(parts[-1] / passed)
        # An error would come round again with every window. Counts cannot be negative, which
        # bounds each error by the mean, so the echo of a strong source dies as the mean falls.
        if mean >= 0 and parts.min() < 0:
            parts = parts.clip(0)
            parts *= mean * self._seconds / (parts.sum() or 1.0)
        self._times = np.r_[times, stamp]
        self._totals = np.r_[0, parts.cumsum()]
        return signal
