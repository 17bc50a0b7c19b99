"""The mission's own time, which never goes back and skips over stalls."""

from collections import deque

LONGEST_GAP = 2.0  # Seconds between two steps or two poses. A longer gap is a stall.


class Clock:
    """`now` and `before` are the caller's last two times; `time` is ours, from 0."""

    def __init__(self) -> None:
        self.time = self.now = self.before = 0.0
        self._gaps: deque[float] = deque(maxlen=3)
        self._started = False

    def advance(self, now: float) -> float:
        """Return the seconds that count as having passed."""
        self.before, self.now, self._started = self.now if self._started else now, now, True
        gap = now - self.before
        if gap <= 0:
            return 0.0
        # One long gap is a stall, in which nothing was silent; several are a caller's slow pace.
        usual = sorted(self._gaps)[(len(self._gaps) - 1) // 2] if len(self._gaps) > 1 else 0.0
        self._gaps.append(gap)
        passed = min(gap, max(LONGEST_GAP, 2 * usual))
        self.time += passed
        return passed

    def age(self, stamp: float) -> float:
        """How far from its stamp a message came, which was at some time since the last step."""
        return max(min(self.before, self.now) - stamp, stamp - self.now, 0.0)
