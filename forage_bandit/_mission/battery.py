"""When to go home to charge, and when to go on."""

from .._tuning import TUNING
from .settings import MissionSettings


class Battery:
    """`share` is the charge, from 0 to 1, and None until it is known."""

    def __init__(self) -> None:
        self.share: float | None = None
        self.charging = False
        self._drain = 0.0  # the share a second, at its fastest so far
        self._mark: tuple[float, float] | None = None  # a time, and the share then

    def update(self, share: float, charging: bool, time: float) -> None:
        self.share, self.charging = share, charging
        if charging or self._mark is None or share > self._mark[1] + TUNING.battery_step:
            self._mark = time, share
        elif self._mark[1] - share >= TUNING.battery_step and time > self._mark[0]:
            # One wild reading must not rule for good, so the fastest rate slowly gives way.
            self._drain = max(0.9 * self._drain, (self._mark[1] - share) / (time - self._mark[0]))
            self._mark = time, share

    def low(self, seconds_home: float, settings: MissionSettings) -> bool:
        needed = TUNING.battery_margin * seconds_home * (self._drain or TUNING.first_drain)
        return self.share is not None and self.share <= settings.battery_reserve + needed

    def filling(self, settings: MissionSettings) -> bool:
        return self.charging and not self.full(settings)

    def full(self, settings: MissionSettings) -> bool:
        return self.share is not None and self.share >= settings.battery_full
