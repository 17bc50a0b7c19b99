"""What stored readings say of the field, by what the sensor's datasheet tells."""

import math
from dataclasses import dataclass

import numpy as np

from ..._checks import MAX_REWARD
from ..settings import MissionSettings


@dataclass(frozen=True)
class SensorModel:
    """Turns stored readings into values of the field.

    `weakest` is the value that stands in for "no signal". It is None until it is needed and there
    is some reading or limit to set it by.
    """

    settings: MissionSettings
    weakest: float | None = None
    heard: bool = False  # Some reading was more than "no signal".

    @classmethod
    def of(cls, settings: MissionSettings, rows: np.ndarray, others: np.ndarray) -> 'SensorModel':
        """The model for these rows. `others` are rewards that the rest of the team has read.

        The stand-in is rounded so that it seldom changes, since each change outdates the belief and
        the squares that were sent.
        """
        if not settings.no_signal:
            return cls(settings)
        unheard = settings.unheard(rows['value'])
        heard = not unheard.all() or len(others) > 0
        deaf = bool(unheard.any())
        known = [] if settings.sought_level is None else [settings.sought_level]
        rewards = settings.sign * np.r_[rows['value'][~unheard], known]
        # The team's rows hold stand-ins of their own, so they count only if nothing else does.
        rewards = rewards if len(rewards) else others
        if not deaf or not len(rewards):
            return cls(settings, None, heard)
        margin = float(np.ptp(rewards)) / 10 or max(1.0, 1e-6 * abs(rewards[0]))
        step = 2.0 ** math.floor(math.log2(margin))
        weakest = (float(rewards.min()) - margin) // step * step
        return cls(settings, settings.sign * weakest, heard)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The field at each row, in the sensor's units. Lag and averaging are undone."""
        toward, back = self.settings.lag_compensation
        rising, falling = (back, toward) if self.settings.minimize else (toward, back)
        values = rows['value'] + rows['correction'] + rising * rows['rise'] - falling * rows['fall']
        if self.weakest is not None:
            values[self.settings.unheard(rows['value'])] = self.weakest
        return np.clip(values, -MAX_REWARD, MAX_REWARD)


class Unaveraging:
    """Recovers a sensor's signal from a driver that sends only its moving average.

    What has newly entered the mean is its change, plus what has left at the far end of the window.
    So the window's content is kept, starting from the guess that it was level.
    """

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
