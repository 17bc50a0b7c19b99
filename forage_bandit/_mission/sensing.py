"""Puts each reading where the sensor was at its stamp, and gathers readings into pulls."""

import math
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable

from .._bandits.policy import MAX_REWARD
from .._checks import Point
from .events import Pull
from .settings import MissionSettings

JUMP = 2.0  # metres between two poses that mean relocalisation rather than driving
_POSE_WAIT = 0.5  # seconds that a reading waits for a later pose; AMCL sends none at rest
_LONGEST_GAP = 2.0  # seconds between two poses over which the robot is taken to move evenly
_MOST_WAITING = 100_000

Locate = Callable[[Point], int | None]


class Track:
    """The sensor's recent positions."""

    def __init__(self, keep: float) -> None:
        self._keep = keep
        self._stamps: list[float] = []
        self._points: list[Point] = []

    def add(self, stamp: float, point: Point) -> None:
        old = bisect_right(self._stamps, stamp - self._keep) - 1
        if old > 0:
            del self._stamps[:old], self._points[:old]
        at = bisect_right(self._stamps, stamp)
        if at and self._stamps[at - 1] == stamp:
            self._points[at - 1] = point
        else:
            self._stamps.insert(at, stamp)
            self._points.insert(at, point)

    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def at(self, stamp: float) -> Point | None:
        after = bisect_right(self._stamps, stamp)
        if after in (0, len(self._stamps)):
            return self._points[-1] if after else None
        (x0, y0), (x1, y1) = self._points[after - 1:after + 1]
        end = self._stamps[after]
        share = max(0.0, 1 - (end - stamp) / min(end - self._stamps[after - 1], _LONGEST_GAP))
        if math.hypot(x1 - x0, y1 - y0) > JUMP:
            share = 0.0
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


class Sampler:
    """A pull ends after `sample_period`, or when the sensor leaves its patch."""

    def __init__(self, settings: MissionSettings) -> None:
        self._settings = settings
        self.accepted = 0
        self.dropped: Counter[str] = Counter()
        self.restart()

    def restart(self) -> None:
        """Forget all that carries a stamp, as when time jumps back."""
        self.track = Track(self._settings.max_reading_age + _LONGEST_GAP)
        self._waiting: deque[tuple[float, float]] = deque(maxlen=_MOST_WAITING)
        self._patch: int | None = None
        self._point: Point | None = None
        self._entered = self._opened = -math.inf
        self._count, self._sums = 0, (0.0, 0.0, 0.0)

    def add(self, value: float, stamp: float, now: float) -> bool:
        """Queue a reading; return whether it is sound."""
        if not abs(value) <= MAX_REWARD:
            self.dropped['not_finite'] += 1
        elif not abs(now - stamp) <= self._settings.max_reading_age:
            self.dropped['stale'] += 1
        else:
            self._waiting.append((stamp, value))
            return True
        return False

    def discard(self) -> None:
        """Drop what has gathered while the mission was not listening."""
        self._waiting.clear()
        self._count, self._sums = 0, (0.0, 0.0, 0.0)

    def relocate(self, locate: Locate) -> None:
        """Name the open pull's patch anew, for a new map."""
        self._patch = None if self._point is None else locate(self._point)

    def pulls(self, now: float, locate: Locate) -> list[Pull]:
        pulls: list[Pull] = []
        period = self._settings.sample_period * (1 - 1e-9)
        placeable = max(self.track.newest(), now - min(_POSE_WAIT, period))
        while self._waiting and self._waiting[0][0] <= placeable:
            stamp, value = self._waiting.popleft()
            point = self.track.at(stamp)
            patch = None if point is None else locate(point)
            if patch != self._patch or stamp - self._opened >= period:
                pulls += self._close()
            if patch != self._patch:
                self._patch, self._entered = patch, stamp
            self._point = point
            if point is None or patch is None:
                self.dropped['off_map'] += 1
            elif self._settings.settle_time and not self._settled(patch, stamp, locate):
                self.dropped['settling'] += 1
            else:
                self._take(stamp, point, value)
        if placeable - self._opened >= period + _POSE_WAIT:  # a slow sensor sends no next reading
            pulls += self._close()
        return pulls

    def _settled(self, patch: int, stamp: float, locate: Locate) -> bool:
        since = stamp - self._settings.settle_time
        earlier = self.track.at(since)
        return self._entered <= since or (earlier is not None and locate(earlier) == patch)

    def _take(self, stamp: float, point: Point, value: float) -> None:
        if not self._count:
            self._opened = stamp
        x, y, total = self._sums
        self._sums = x + point[0], y + point[1], total + value
        self._count += 1
        self.accepted += 1

    def _close(self) -> list[Pull]:
        count, (x, y, total) = self._count, self._sums
        self._count, self._sums = 0, (0.0, 0.0, 0.0)
        if not count or self._patch is None:
            return []
        return [Pull(self._patch, (x / count, y / count), total / count, count)]
