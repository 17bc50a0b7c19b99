"""What stored readings say of the field, by what the sensor's datasheet tells."""

import math
from dataclasses import dataclass

import numpy as np

from .._checks import MAX_REWARD
from .settings import MissionSettings


@dataclass(frozen=True)
class SensorModel:
    """`weakest` stands in for "no signal"; it is None until it is needed and can be set."""

    settings: MissionSettings
    weakest: float | None = None
    heard: bool = False  # more than "no signal"
    deaf: bool = False  # at some time

    @classmethod
    def of(cls, settings: MissionSettings, rows: np.ndarray,
           shared: np.ndarray | None = None) -> 'SensorModel':
        unheard = np.isin(rows['value'], settings.no_signal)
        others = np.zeros(0) if shared is None else shared['value']
        heard, deaf = not unheard.all() or len(others) > 0, bool(unheard.any())
        known = [] if settings.threshold is None else [settings.threshold]
        rewards = settings.sign * np.r_[rows['value'][~unheard], known]
        # The team's rows hold stand-ins of their own, so they count only if nothing else does.
        rewards = rewards if len(rewards) else others
        if not deaf or not len(rewards):
            return cls(settings, None, heard, deaf)
        margin = float(np.ptp(rewards)) / 10 or max(1.0, 1e-6 * abs(rewards[0]))
        return cls(settings, settings.sign * (float(rewards.min()) - margin), heard, deaf)

    def covers(self, new: np.ndarray) -> bool:
        """Whether it still holds for a new pull."""
        no_signal, sign = self.settings.no_signal, self.settings.sign
        if not no_signal:
            return True
        unheard = np.isin(new['value'], no_signal)
        if (unheard.any() and not self.deaf) or (not unheard.all() and not self.heard):
            return False
        return self.weakest is None or bool(
            (sign * new['value'][~unheard] > sign * self.weakest).all())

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
