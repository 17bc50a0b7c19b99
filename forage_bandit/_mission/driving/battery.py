"""When to go home to charge, and when to go on."""

from collections import deque

from ..settings import MissionSettings

# The drop in the share of charge over which the drain is measured. Many drivers report whole per
# cents.
_STEP = 0.03
# The charge kept for the trip home is this multiple of the estimate. It allows for a detour, and
# for a drain that was measured at rest.
_MARGIN = 2.0
# The share of the charge that is used in a second, until that is measured. A full battery would
# last an hour.
_FIRST_DRAIN = 1 / 3600
# The least rise in the share of charge that counts. Many drivers report whole per cents.
_RISE = 0.01
_SLOWING = 4.0  # A charge is no longer rising once a step takes so many times as long as the last.
_NEW_BATTERY = 10  # A rise by this many steps at once is a change of battery, and not charging.


class Battery:
    """`share` is the charge, from 0 to 1, and None until it is known."""

    def __init__(self) -> None:
        # Each holds the share at the end of a drop, and the rate of that drop.
        self._drains: deque[tuple[float, float]] = deque(maxlen=16)
        self.forget()

    def forget(self) -> None:
        """Treat the charge as unknown until the next report. The measured drains are kept."""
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
        self.charging = charging
        mark = self._mark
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
        """Infer `rising` from the charge itself, since some drivers never say that they charge.

        A new battery makes one great jump, which does not count as rising.
        """
        self._says_charging |= self.charging
        at, level, seconds = self._step or (time, share, 0.0)
        if (steps := (share - level) / _RISE) > 0.99:
            seconds = (time - at) / steps if steps < _NEW_BATTERY else 0.0
            at = time
            level = share
        elif steps < -1.5:
            at = time
            level = share
            seconds = 0.0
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
