"""The mission's own time, which never goes back and skips over stalls."""

import math
from collections import deque

LONGEST_GAP = 2.0  # Seconds between two steps or two poses. A longer gap is a stall.


class Clock:
    """`time` is the mission's, in seconds from 0. `now` and `before` are the caller's last two."""

    def __init__(self) -> None:
        self.time = self.now = self.before = 0.0
        self._gaps: deque[float] = deque(maxlen=3)
        self._started = False

    def advance(self, now: float) -> float:
        """Return the seconds that count as having passed."""
        self.before = self.now if self._started else now
        self.now = now
        self._started = True
        gap = now - self.before
        if gap <= 0:
            return 0.0
        # One long gap is a stall, which must not time out the inputs. Several in a row are the
        # caller's slow pace, and count in full.
        usual = sorted(self._gaps)[(len(self._gaps) - 1) // 2] if len(self._gaps) > 1 else 0.0
        self._gaps.append(gap)
        passed = min(gap, max(LONGEST_GAP, 2 * usual))
        self.time += passed
        return passed

    def age(self, stamp: float) -> float:
        """The age of a message that came at some time since the last step, at its least.

        A stamp in the future counts by how far ahead it is.
        """
        if not math.isfinite(stamp):
            return math.inf
        return max(min(self.before, self.now) - stamp, stamp - self.now, 0.0)
