"""What stored readings say of the field, by what the sensor's datasheet tells."""

import math
from dataclasses import dataclass

import numpy as np

from ..._checks import MAX_REWARD
from ..settings import MissionSettings


@dataclass(frozen=True)
class SensorModel:
    """Turns stored readings into values of the field.

    A bound gets a stand-in, which is a reward: `weakest` for "no signal", and `strongest` beyond
    the sensor's range. Each is None until it is needed and there is something to set it by.
    """

    settings: MissionSettings
    weakest: float | None = None
    strongest: float | None = None
    heard: bool = False  # Some reading was more than "no signal".

    @classmethod
    def of(cls, settings: MissionSettings, rows: np.ndarray, others: np.ndarray) -> 'SensorModel':
        """The model for these rows. `others` are rewards that the rest of the team has read."""
        bounds = settings.is_bound(rows['value'])
        rewards = settings.sign * rows['value'][~bounds]
        heard = not settings.no_signal or len(rewards) + len(others) > 0
        if not bounds.any():
            return cls(settings, heard=heard)
        # The team's rows hold stand-ins of their own, so they count only if nothing else does.
        weakest = no_signal_level(settings,
                                  rewards if len(rewards) or settings.covers_floor else others)
        over_range = (abs(rows['value']) >= MAX_REWARD).any()
        return cls(settings, weakest, over_range_level(settings, rewards) if over_range else None,
                   heard)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The field at each row, in the sensor's units. Lag and averaging are undone."""
        toward, back = self.settings.lag_compensation
        rising, falling = (back, toward) if self.settings.minimize else (toward, back)
        values = rows['value'] + rows['correction'] + rising * rows['rise'] - falling * rows['fall']
        if self.weakest is not None:
            values[self.settings.is_bound(rows['value'])] = self.settings.sign * self.weakest
        if self.strongest is not None:
            values[abs(rows['value']) >= MAX_REWARD] = self.settings.sign * self.strongest
        return np.clip(values, -MAX_REWARD, MAX_REWARD)


def over_range_level(settings: MissionSettings, rewards: np.ndarray) -> float:
    """The reward that the field is known to pass where it is off the scale, beside these values."""
    if settings.valid_range:
        return settings.ceiling
    if settings.weak_side > 0 or not len(rewards):
        return no_signal_level(settings, rewards) or 0.0
    return float(rewards.max())


def no_signal_level(settings: MissionSettings, rewards: np.ndarray) -> float | None:
    """A reward that is somewhat weaker than all of these, and than the level that is sought.

    It is rounded so that it seldom changes, since each change outdates the belief and the squares
    that were sent.
    """
    if settings.sought_level is not None:
        rewards = np.r_[rewards, settings.sign * settings.sought_level]
    if not len(rewards):
        return None
    strengths = -settings.weak_side * rewards
    margin = float(np.ptp(strengths)) / 10 or max(1.0, 1e-6 * abs(strengths[0]))
    step = 2.0 ** math.floor(math.log2(margin))
    return -settings.weak_side * ((float(strengths.min()) - margin) // step * step)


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
