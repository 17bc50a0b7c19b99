"""How well one channel is mapped, beside what was asked of it."""

from functools import cached_property

import numpy as np

from ...arrays import weighted_quantile
from ...events import ChannelMap
from ...floor.floor import Floor
from ...kriging.field_map import INTERVAL, FieldMap
from ...settings import MissionSettings

MAPPED_SHARE = 0.95
_TELLING_SHARE = 0.5  # With less of the floor near a reading, no accuracy is stated.


class Accuracy:
    """Arrays have an entry for each patch."""

    def __init__(self, channel: str, field: FieldMap, settings: MissionSettings) -> None:
        self.channel = channel
        self.field = field
        self.settings = settings
        self.allowed = np.maximum(settings.map_accuracy,
                                  settings.map_relative_accuracy * abs(field.values)).clip(1e-200)

    @cached_property
    def errors(self) -> np.ndarray:
        """Half of the 95% interval, over what is allowed."""
        return np.nan_to_num(INTERVAL * self.field.deviations / self.allowed, nan=1e100)

    @cached_property
    def near(self) -> np.ndarray:
        """No interval is trusted far from the readings, where a peak may stand unseen."""
        return self.field.near_readings(reach_in_hops(self.settings))

    @cached_property
    def known(self) -> np.ndarray:
        return self.near & (self.errors <= 1)

    def summary(self, floor: Floor) -> ChannelMap:
        settings = self.settings
        areas = floor.patches.areas * floor.searched
        shares = areas / (areas.sum() or 1.0)
        if shares @ self.near < _TELLING_SHARE or shares @ np.isnan(self.field.values) > (
                1 - MAPPED_SHARE):
            return ChannelMap(self.channel, float(shares @ self.known), None, None, None)
        beyond = None if settings.threshold is None else float(
            shares @ (settings.sign * self.field.values > settings.limit))
        if not settings.has_accuracy:
            error = _quantile(INTERVAL * self.field.deviations, shares)
            return ChannelMap(self.channel, 0.0, error, 0.0, beyond)
        error = _quantile(self.errors, shares)
        return ChannelMap(self.channel, float(shares @ self.known), error * settings.map_accuracy,
                          error * settings.map_relative_accuracy, beyond)


def reach_in_hops(settings: MissionSettings) -> int:
    return int(settings.map_reach / settings.patch_size + 1e-9)


def _quantile(errors: np.ndarray, shares: np.ndarray) -> float:
    return weighted_quantile(errors, shares, MAPPED_SHARE - 1e-9)
