"""What stored readings say of the field, by what the sensor's datasheet tells."""

import math
from dataclasses import dataclass

import numpy as np

from ..._checks import MAX_REWARD
from ..settings import MissionSettings


@dataclass(frozen=True)
class SensorModel:
    """`weakest` stands in for "no signal"; it is None until it is needed and can be set."""

    settings: MissionSettings
    weakest: float | None = None
    heard: bool = False  # more than "no signal"
    deaf: bool = False  # at some time

    @classmethod
    def of(cls, settings: MissionSettings, rows: np.ndarray, others: np.ndarray,
           rounded: bool = False) -> 'SensorModel':
        """`others` are rewards that the rest of the team has read.

        A `rounded` stand-in changes seldom, so that the squares that hold it are seldom sent again.
        """
        unheard = np.isin(rows['value'], settings.no_signal)
        heard, deaf = not unheard.all() or len(others) > 0, bool(unheard.any())
        known = [] if settings.threshold is None else [settings.threshold]
        rewards = settings.sign * np.r_[rows['value'][~unheard], known]
        # The team's rows hold stand-ins of their own, so they count only if nothing else does.
        rewards = rewards if len(rewards) else others
        if not deaf or not len(rewards):
            return cls(settings, None, heard, deaf)
        margin = float(np.ptp(rewards)) / 10 or max(1.0, 1e-6 * abs(rewards[0]))
        weakest = float(rewards.min()) - margin
        if rounded:
            step = 2.0 ** math.floor(math.log2(margin))
            weakest = weakest // step * step
        return cls(settings, settings.sign * weakest, heard, deaf)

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
        """The field at each row, in the sensor's units. Lag and averaging are undone."""
        toward, back = self.settings.leads
        rising, falling = (back, toward) if self.settings.minimize else (toward, back)
        values = rows['value'] + rows['correction'] + rising * rows['rise'] - falling * rows['fall']
        if self.weakest is not None:
            values[np.isin(rows['value'], self.settings.no_signal)] = self.weakest
        return np.clip(values, -MAX_REWARD, MAX_REWARD)
