"""When to go home to charge, and when to go on."""

from collections import deque

from ..settings import MissionSettings

_STEP = 0.03  # The drop over which the drain is measured. Many drivers report whole per cents.
_MARGIN = 2.0  # Times the trip home. It allows for a detour, and for a drain measured at rest.
# The share that is used in a second until that is measured. It lasts an hour.
_FIRST_DRAIN = 1 / 3600
_RISE = 0.01  # A step of a driver that reports whole per cents.
_SLOWING = 4.0  # A charge is no longer rising once a step takes so many times as long as the last.


class Battery:
    """`share` is the charge, from 0 to 1, and None until it is known."""

    def __init__(self) -> None:
        # Each holds the share at the end of a drop, and the rate of that drop.
        self._drains: deque[tuple[float, float]] = deque(maxlen=16)
        self.forget()

    def forget(self) -> None:
        """Until the next news."""
        self.share: float | None = None
        self.charging = False
        self._says_charging = False  # The driver has said so at some time.
        # The time and the share of the charge's latest step up or down, and how long it took.
        self._step: tuple[float, float, float] | None = None
        self.rising = False
        self._recent: deque[float] = deque(maxlen=3)
        # The time and the share at which the present drop began.
        self._mark: tuple[float, float] | None = None

    def update(self, reported: float, charging: bool, time: float) -> None:
        self._recent.append(reported)
        # A median is not moved by one wild sample.
        self.share = share = sorted(self._recent)[len(self._recent) // 2]
        self.charging, mark = charging, self._mark
        self._follow_rise(share, time)
        rebound = mark is not None and share > mark[1] + _STEP
        while rebound and not charging and self._drains and self._drains[-1][0] < share:
            # The charge has come back, so that drop was only a sag of the voltage.
            self._drains.pop()
        if charging or mark is None or rebound:
            self._mark = time, share
        elif mark[1] - share >= _STEP and time > mark[0]:
            self._drains.append((share, (mark[1] - share) / (time - mark[0])))
            self._mark = time, share

    def _follow_rise(self, share: float, time: float) -> None:
        """Some drivers never say that they charge. A new battery rises at once, and so no more."""
        self._says_charging |= self.charging
        at, level, seconds = self._step or (time, share, 0.0)
        if (steps := (share - level) / _RISE) > 0.99:
            at, level, seconds = time, share, (time - at) / steps * (steps < 10)
        elif steps < -1.5:
            at, level, seconds = time, share, 0.0
        self._step = at, level, seconds
        self.rising = not self._says_charging and time - at < _SLOWING * seconds

    def low(self, seconds_home: float, settings: MissionSettings) -> bool:
        drain = max((rate for _, rate in self._drains), default=_FIRST_DRAIN)
        needed = _MARGIN * seconds_home * drain
        return self.share is not None and self.share <= settings.battery_reserve + needed

    def filling(self, settings: MissionSettings) -> bool:
        return self.charging and not self.full(settings)

    def full(self, settings: MissionSettings) -> bool:
        return self.share is not None and self.share >= settings.battery_full
