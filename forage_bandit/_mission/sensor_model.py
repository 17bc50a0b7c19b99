"""What stored readings say of the field, by what the sensor's datasheet tells."""

import math
from dataclasses import dataclass

import numpy as np

from .._checks import MAX_REWARD
from .settings import MissionSettings


@dataclass(frozen=True)
class SensorModel:
    """`weakest` stands in for "no signal"; it is None until both kinds of reading have come."""

    settings: MissionSettings
    weakest: float | None = None

    @classmethod
    def of(cls, settings: MissionSettings, rows: np.ndarray) -> 'SensorModel':
        unheard = np.isin(rows['value'], settings.no_signal)
        if unheard.all() or not unheard.any():
            return cls(settings)
        rewards = settings.sign * rows['value'][~unheard]
        margin = float(np.ptp(rewards)) / 10 or max(1.0, 1e-6 * abs(rewards[0]))
        return cls(settings, settings.sign * (float(rewards.min()) - margin))

    def covers(self, new: np.ndarray, first: np.ndarray) -> bool:
        """Whether it still holds for a new pull, given the store's first row."""
        no_signal, sign = self.settings.no_signal, self.settings.sign
        if not no_signal:
            return True
        unheard = np.isin(new['value'], no_signal)
        if self.weakest is None:
            return bool((unheard == np.isin(first['value'], no_signal)).all())
        return bool((sign * new['value'][~unheard] > sign * self.weakest).all())

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The field at each row, in the sensor's units. A first-order lag is undone."""
        toward, back = self._leads()
        rising, falling = (back, toward) if self.settings.minimize else (toward, back)
        values = rows['value'] + rising * rows['rise'] - falling * rows['fall']
        if self.weakest is not None:
            values[np.isin(rows['value'], self.settings.no_signal)] = self.weakest
        return np.clip(values, -MAX_REWARD, MAX_REWARD)

    def noise_gain(self) -> float:
        """By how much undoing the lag raises the noise."""
        lead = max(self._leads()) / self.settings.sample_period
        return math.hypot(1 + lead, lead)

    def _leads(self) -> tuple[float, float]:
        """A slope is that of half a pull ago, so it leads by that much less than the constant."""
        settings = self.settings
        constants = settings.response_time, settings.recovery_time or settings.response_time
        toward, back = (max(0.0, each - settings.sample_period / 2) for each in constants)
        return toward, back
