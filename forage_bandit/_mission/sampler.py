"""Puts each reading where the sensor was at its stamp, and gathers readings into pulls."""

import math
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._checks import MAX_REWARD, Point
from .._tuning import TUNING
from .events import Pull
from .settings import MissionSettings

MOST_WAITING = 100_000

Locate = Callable[[Point], int | None]


class Batch(NamedTuple):
    """The readings of one pull."""

    patch: int
    readings: np.ndarray  # rows of stamp, x, y, value

    def summary(self, no_signal: tuple) -> Pull:
        stamp, x, y, _ = self.readings.mean(axis=0).tolist()
        values = self.readings[:, 3]
        heard = values[~np.isin(values, no_signal)]
        return Pull(self.patch, (x, y), float(heard.mean() if len(heard) else values[0]),
                    len(values), stamp, len(values) - len(heard))


class Track:
    """The sensor's recent positions."""

    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._points: list[Point] = []

    def add(self, stamp: float, point: Point) -> None:
        at = bisect_right(self._stamps, stamp)
        if at and self._stamps[at - 1] == stamp:
            self._points[at - 1] = point
        else:
            self._stamps.insert(at, stamp)
            self._points.insert(at, point)

    def forget_before(self, stamp: float) -> None:
        old = bisect_right(self._stamps, stamp) - 1
        if old > 0:
            del self._stamps[:old], self._points[:old]

    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def at(self, stamp: float) -> Point | None:
        after = bisect_right(self._stamps, stamp)
        if after in (0, len(self._stamps)):
            return self._points[-1] if after else None
        (x0, y0), (x1, y1) = self._points[after - 1:after + 1]
        end = self._stamps[after]
        share = max(0.0, 1 - (end - stamp) / min(end - self._stamps[after - 1], TUNING.longest_gap))
        if math.hypot(x1 - x0, y1 - y0) > TUNING.jump:
            share = 0.0
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


class Sampler:
    """A pull ends after `sample_period`, or when the sensor leaves its patch."""

    def __init__(self, settings: MissionSettings) -> None:
        self.settings = settings
        self.accepted = 0
        self.over_range = 0  # readings in a row past the sought end of valid_range
        self.dropped: Counter[str] = Counter()
        self.restart()

    def restart(self) -> None:
        """Forget all that carries a stamp, as when time jumps back."""
        self.track = Track()
        self._waiting: deque[tuple[float, float]] = deque(maxlen=MOST_WAITING)
        self._open: list[tuple[float, float, float, float]] = []
        self._patch: int | None = None
        self._point: Point | None = None
        self._entered = self._delay = 0.0

    def add(self, value: float, stamp: float, age: float) -> bool:
        """Queue a reading; return whether it is sound."""
        settings = self.settings
        low, high = settings.valid_range or (value, value)
        if not abs(value) <= MAX_REWARD:
            self.dropped['not_finite'] += 1
        elif not age <= settings.max_reading_age:
            self.dropped['stale'] += 1
        elif not low <= value <= high and value not in settings.no_signal:
            self.dropped['out_of_range'] += 1
            self.over_range += value < low if settings.minimize else value > high
        else:
            self.over_range = 0
            self._waiting.append((stamp, value))
            return True
        return False

    def discard(self, now: float) -> None:
        """Drop what has gathered while the mission was not listening."""
        self._waiting.clear()
        self._open = []
        self._forget_track(now)

    def refuse(self, batch: Batch, why: str) -> None:
        self.accepted -= len(batch.readings)
        self.dropped[why] += len(batch.readings)

    def relocate(self, locate: Locate) -> None:
        """Name the open pull's patch anew, for a new map."""
        self._patch = None if self._point is None else locate(self._point)

    def batches(self, now: float, locate: Locate) -> list[Batch]:
        batches: list[Batch] = []
        period = self.settings.sample_period * (1 - 1e-6)
        placeable = max(self.track.newest(), now - min(TUNING.pose_wait, period))
        while self._waiting and self._waiting[0][0] <= placeable:
            stamp, value = self._waiting.popleft()
            point = self.track.at(stamp)
            patch = None if point is None else locate(point)
            if patch != self._patch or (self._open and stamp - self._open[0][0] >= period):
                batches += self._close()
            if patch != self._patch:
                self._patch, self._entered = patch, stamp
            self._point, self._delay = point, now - stamp
            if point is None or patch is None:
                self.dropped['off_map'] += 1
            elif self.settings.settle_time and not self._settled(patch, stamp, locate):
                self.dropped['settling'] += 1
            else:
                self._open.append((stamp, *point, value))
                self.accepted += 1
        # A slow sensor sends no next reading. A late one's would come as late as its last.
        if self._open and now - self._delay - self._open[0][0] >= period + TUNING.pose_wait:
            batches += self._close()
        self._forget_track(now)
        return batches

    def _forget_track(self, now: float) -> None:
        self.track.forget_before(now - self.settings.max_reading_age - TUNING.longest_gap)

    def _settled(self, patch: int, stamp: float, locate: Locate) -> bool:
        since = stamp - self.settings.settle_time
        earlier = self.track.at(since)
        return self._entered <= since or (earlier is not None and locate(earlier) == patch)

    def _close(self) -> list[Batch]:
        readings, self._open = self._open, []
        if not readings or self._patch is None:
            return []
        return [Batch(self._patch, np.array(readings))]
