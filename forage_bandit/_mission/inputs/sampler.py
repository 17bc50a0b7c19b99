"""Puts each reading where the sensor was at its stamp, and gathers readings into pulls."""

import math
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..._checks import MAX_REWARD, MAX_WIND, Point
from ..events import Pull
from ..records import LoneStray, OverRange, Stray
from ..settings import MissionSettings
from .clock import LONGEST_GAP
from .robot_state import LEAP

_POSE_WAIT = 0.5  # Seconds that a reading waits for a later pose. AMCL sends none at rest.
MOST_WAITING = 100_000  # The most poses or readings in a queue, which bounds the memory.
_MOST_WINDS = 5000  # The most wind readings that are queued. They pile up while no pull is taken.

Locate = Callable[[Point], int | None]


class Batch(NamedTuple):
    """The readings of one pull."""

    patch: int
    readings: np.ndarray  # Rows of stamp, x, y, value.
    wind: Point | None = None

    def summary(self, settings: MissionSettings) -> Pull:
        stamp, x, y, _ = self.readings.mean(axis=0).tolist()
        values = self.readings[:, 3]
        heard = self.readings[~np.isin(values, settings.no_signal)]
        shown = heard if len(heard) else self.readings[:1]
        _, top_x, top_y, top = shown[(settings.sign * shown[:, 3]).argmax()].tolist()
        return Pull(self.patch, (x, y), float(shown[:, 3].mean()), len(values), stamp,
                    len(values) - len(heard), (top_x, top_y, top), self.wind, self.readings)


class HighReading(NamedTuple):
    """A reading that is over the threshold or the sensor's range, and is part of no pull.

    It is the last of `run` readings outside any pull, whose mean `run_mean` is over the threshold.
    """

    point: Point
    value: float
    over_range: bool
    run: int = 0
    run_mean: float = 0.0

    def record(self, pull: int) -> Stray:
        """The record of this reading, which came just before the pull with this number."""
        kind = OverRange if self.over_range else LoneStray
        return kind(pull, pull, *self.point, self.value, count=1)


class _Waiting(NamedTuple):
    stamp: float
    value: float
    sound: bool = True  # If not, it is of interest only for being high.
    over_range: bool = False


class SensorPath:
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

    def shift(self, seconds: float) -> None:
        self._stamps = [stamp + seconds for stamp in self._stamps]

    def forget_before(self, stamp: float) -> None:
        old = bisect_right(self._stamps, stamp) - 1
        if old > 0:
            del self._stamps[:old], self._points[:old]

    def oldest(self) -> float:
        return self._stamps[0] if self._stamps else -math.inf

    def newest(self) -> float:
        return self._stamps[-1] if self._stamps else -math.inf

    def at(self, stamp: float) -> Point | None:
        after = bisect_right(self._stamps, stamp)
        if after in (0, len(self._stamps)):
            return self._points[-1] if after else None
        (x0, y0), (x1, y1) = self._points[after - 1:after + 1]
        end = self._stamps[after]
        share = max(0.0, 1 - (end - stamp) / min(end - self._stamps[after - 1], LONGEST_GAP))
        if math.hypot(x1 - x0, y1 - y0) > LEAP:
            share = 0.0
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


class Sampler:
    """Gathers readings into pulls. One ends after `sample_period`, or on leaving its patch."""

    def __init__(self, settings: MissionSettings) -> None:
        self.settings = settings
        self.accepted = 0
        self.over_range = 0  # The readings in a row that lay past the sought end of valid_range.
        self.dropped: Counter[str] = Counter()
        self._strays: list[HighReading] = []
        # See `_keep_if_high`.
        self._run = 0
        self._excess = 0.0
        self._passed: list[tuple[float, float, float]] = []  # See `take_passed`.
        self._passed_at = -math.inf
        self.track = SensorPath()
        self._waiting: deque[_Waiting] = deque(maxlen=MOST_WAITING)
        self._open: list[tuple[float, float, float, float]] = []
        self._winds: deque[tuple[float, complex]] = deque(maxlen=_MOST_WINDS)
        self._patch: int | None = None
        self._point: Point | None = None
        self._entered = self._delay = 0.0

    def shift(self, seconds: float) -> None:
        """Carry what has gathered over a jump of the clock."""
        self.track.shift(seconds)
        self._waiting = deque((each._replace(stamp=each.stamp + seconds) for each in self._waiting),
                              MOST_WAITING)
        self._open = [(stamp + seconds, x, y, value) for stamp, x, y, value in self._open]
        self._entered += seconds

    def add(self, value: float, stamp: float, age: float) -> bool:
        """Queue a reading; return whether it is sound."""
        settings = self.settings
        low, high = settings.valid_range or (value, value)
        stale = not age <= settings.max_reading_age
        in_range = low <= value <= high or value in settings.no_signal
        if not abs(value) <= MAX_REWARD:
            self.dropped['not_finite'] += 1
            # Some drivers say so when the reading is off their scale.
            beyond = settings.sign * value > 0 and (settings.sweeps
                                                    or settings.avoid_above is not None)
            self.over_range += beyond and not (stale or settings.sweeps)
        elif stale or not in_range:
            self.dropped['stale' if stale else 'out_of_range'] += 1
            beyond = self._is_over_range(value)
            self.over_range += beyond and not stale
        else:
            self.over_range = 0
            self._waiting.append(_Waiting(stamp, value))
            return True
        if stale:  # It was taken somewhere on the way, and the robot can go back and look.
            stamp = max(self.track.oldest(), min(self.track.newest(), stamp))
        if not settings.sweeps:
            # A search for the peak passes over a lone one, which may be a driver's error code.
            kept = beyond and not stale and self.over_range > 1
        else:
            kept = beyond or (in_range and settings.sign * value > settings.never_dropped)
        if kept:
            self._waiting.append(_Waiting(stamp, _clipped(value), False, beyond))
        return False

    def _is_over_range(self, value: float) -> bool:
        """Whether a reading lies past the sought end of the sensor's range."""
        settings = self.settings
        low, high = settings.valid_range or (-MAX_REWARD, MAX_REWARD)
        beyond = value < low if settings.minimize else value > high
        return beyond and value not in settings.no_signal

    def add_wind(self, east: float, north: float, stamp: float) -> None:
        if math.hypot(east, north) <= MAX_WIND and math.isfinite(stamp):
            self._winds.append((stamp, complex(east, north)))
        else:
            self.dropped['bad_wind'] += 1

    def _wind_during(self, first: float, last: float) -> Point | None:
        """The mean of what the anemometer read since the last pull, if that was just before."""
        period = self.settings.sample_period
        winds = []
        # A stamp far ahead is of another clock, and must not hold up those behind it.
        while self._winds and not last < self._winds[0][0] <= last + period + LONGEST_GAP + (
                self.settings.max_reading_age):
            stamp, wind = self._winds.popleft()
            winds += [wind] * (first - period <= stamp <= last)
        if not winds:
            return None
        mean = sum(winds) / len(winds)
        return round(mean.real, 3), round(mean.imag, 3)

    def discard(self, now: float, keep_high: bool = False) -> None:
        """Drop what has gathered while the mission took no pulls.

        The high readings of the open pull are kept as strays, and with `keep_high` the others too.
        """
        self._pass_over_the_open_pull()
        if keep_high:
            for each in self._waiting:
                self._keep_if_high(self.track.at(each.stamp), each.value, each.over_range,
                                   each.sound)
        self._waiting.clear()
        self._forget_track(now)

    def _pass_over_the_open_pull(self) -> None:
        for _, x, y, value in self._open:
            self._keep_if_high((x, y), value)
        self._open = []

    def _keep_if_high(self, point: Point | None, value: float, over_range: bool = False,
                      sound: bool = True) -> None:
        """Keep a reading that is part of no pull as a stray, if it is high.

        A steady leak may give no single reading that stands out from the noise. So this also keeps
        a one-sided cumulative sum (CUSUM) of the excess over the threshold, and the length of its
        run.
        """
        settings = self.settings
        excess = -math.inf if value in settings.no_signal else (settings.sign * value
                                                                - settings.never_dropped)
        if sound:
            self._excess = max(0.0, self._excess + excess)
            self._run = (self._run + 1) * (self._excess > 0)
        if point and sound and settings.avoid_above is not None and value not in settings.no_signal:
            self._passed.append((*point, settings.sign * value))
        if point and excess > 0 and sound:
            self._strays.append(HighReading(point, value, False, self._run,
                                      settings.never_dropped + self._excess / self._run))
        elif point and (over_range or excess > 0):
            self._strays.append(HighReading(point, value, over_range))

    def highest_pending(self, queued: Iterable[tuple[Point, float]] = ()) -> HighReading | None:
        """The highest of the readings that are yet to make a pull, if it is high.

        `queued` are the places and values of any that have not been added.
        """
        settings = self.settings
        if not settings.sweeps:
            return None
        pending = [*queued, *(((x, y), value) for _, x, y, value in self._open),
                   *((self.track.at(each.stamp), each.value) for each in self._waiting)]
        high = [HighReading(point, _clipped(value), self._is_over_range(value))
                for point, value in pending if point and value not in settings.no_signal
                and (settings.sign * value > settings.never_dropped or self._is_over_range(value))]
        return max(high, key=lambda each: settings.sign * each.value, default=None)

    def take_strays(self) -> list[HighReading]:
        strays = self._strays
        self._strays = []
        return strays

    def take_passed(self, now: float) -> tuple[Point, float] | None:
        """Once a period, the mean place and reward of the readings that were part of no pull.

        A sensor that lags or averages gives none, since only in a pull can that be undone.
        """
        settings = self.settings
        if abs(now - self._passed_at) < settings.sample_period:
            return None
        passed = self._passed
        self._passed = []
        self._passed_at = now
        if not passed or settings.lags or settings.averaging_time:
            return None
        x, y, reward = np.mean(passed, axis=0).tolist()
        return (x, y), reward

    def pass_over(self, batch: Batch) -> None:
        """Keep as strays the high readings of a pull that came after the mission's end."""
        for _, x, y, value in batch.readings.tolist():
            self._keep_if_high((x, y), value)

    def set_aside(self, point: Point, value: float, why: str) -> None:
        """Drop a reading whose place is only a guess, unless it is high."""
        self.dropped[why] += 1
        if not math.isnan(value):
            self._keep_if_high(point, _clipped(value),
                               self.settings.sweeps and self._is_over_range(value), sound=False)

    def refuse(self, batch: Batch, why: str) -> None:
        self.accepted -= len(batch.readings)
        self.dropped[why] += len(batch.readings)

    def relocate(self, locate: Locate) -> None:
        """Name the open pull's patch anew, for a new map."""
        self._patch = None if self._point is None else locate(self._point)
        if self._patch is None:
            self._pass_over_the_open_pull()

    def batches(self, now: float, locate: Locate) -> list[Batch]:
        batches: list[Batch] = []
        period = self.settings.sample_period * (1 - 1e-6)
        placeable = max(self.track.newest(), now - min(_POSE_WAIT, period))
        while self._waiting and self._waiting[0][0] <= placeable:
            stamp, value, sound, over_range = self._waiting.popleft()
            point = self.track.at(stamp)
            if not sound:
                self._keep_if_high(point, value, over_range, sound)
                continue
            patch = None if point is None else locate(point)
            if patch != self._patch or (self._open and stamp - self._open[0][0] >= period):
                batches += self.close()
            if patch != self._patch:
                self._patch = patch
                self._entered = stamp
            self._point = point
            self._delay = now - stamp
            if point is None or patch is None:
                self.dropped['off_map'] += 1
                self._keep_if_high(point, value)
            elif self.settings.settle_time and not self._settled(patch, stamp, locate):
                self.dropped['settling'] += 1
                self._keep_if_high(point, value)
            else:
                self._open.append((stamp, *point, value))
                self.accepted += 1
                self._run = 0
                self._excess = 0.0
        # Close a pull by the clock too, since a slow sensor sends no next reading to do it. The
        # wait allows for the delay with which the last reading came.
        if self._open and now - self._delay - self._open[0][0] >= period + _POSE_WAIT:
            batches += self.close()
        self._forget_track(now)
        return batches

    def _forget_track(self, now: float) -> None:
        self.track.forget_before(now - self.settings.max_reading_age - LONGEST_GAP)

    def _settled(self, patch: int, stamp: float, locate: Locate) -> bool:
        since = stamp - self.settings.settle_time
        earlier = self.track.at(since)
        return self._entered <= since or (earlier is not None and locate(earlier) == patch)

    def close(self) -> list[Batch]:
        """End the open pull, if there is one."""
        readings = self._open
        self._open = []
        if not readings or self._patch is None:
            return []
        return [Batch(self._patch, np.array(readings),
                      self._wind_during(readings[0][0], readings[-1][0]))]


def _clipped(value: float) -> float:
    return min(max(value, -MAX_REWARD), MAX_REWARD)
