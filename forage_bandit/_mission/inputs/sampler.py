"""Puts each reading where the sensor was at its stamp, and gathers readings into pulls."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..._checks import MAX_REWARD, MAX_WIND, Point
from ..events import Pull
from ..settings import MissionSettings
from .clock import LONGEST_GAP
from .sensor_path import SensorPath
from .strays import HighReading, Strays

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
        heard = self.readings[~settings.is_bound(values)]
        shown = heard if len(heard) else self.readings[:1]
        _, top_x, top_y, top = shown[(settings.sign * shown[:, 3]).argmax()].tolist()
        return Pull(self.patch, (x, y), float(shown[:, 3].mean()), len(values), stamp,
                    len(values) - len(heard), (top_x, top_y, top), self.wind, self.readings)


class _Waiting(NamedTuple):
    stamp: float
    value: float
    sound: bool = True  # If not, it is of interest only for being high.


class Sampler:
    """Gathers readings into pulls. One ends after `sample_period`, or on leaving its patch."""

    def __init__(self, settings: MissionSettings, track: SensorPath | None = None) -> None:
        self.settings = settings
        self.accepted = 0
        self.over_range = 0  # The readings in a row that lay past the sought end of valid_range.
        self.dropped: Counter[str] = Counter()
        self.strays = Strays(settings)
        self.track = track or SensorPath()
        self._waiting: deque[_Waiting] = deque(maxlen=MOST_WAITING)
        self._open: list[tuple[float, float, float, float]] = []
        self._winds: deque[tuple[float, complex]] = deque(maxlen=_MOST_WINDS)
        self._patch: int | None = None
        self._point: Point | None = None
        self._entered = self._delay = 0.0

    def shift(self, seconds: float) -> None:
        """Carry the readings that have gathered over a jump of the clock."""
        self._waiting = deque((each._replace(stamp=each.stamp + seconds) for each in self._waiting),
                              MOST_WAITING)
        self._open = [(stamp + seconds, x, y, value) for stamp, x, y, value in self._open]
        self._entered += seconds

    def add(self, value: float, stamp: float, age: float) -> bool:
        """Queue a reading; return whether it is a sound one.

        One beyond the sought end of the range is a bound, and is kept as MAX_REWARD. It may be a
        driver's error code, so only a search that answers for every place takes it into a pull.
        """
        settings = self.settings
        low, high = settings.valid_range or (-MAX_REWARD, MAX_REWARD)
        stale = not age <= settings.max_reading_age
        in_range = (low <= value <= high or value in settings.no_signal
                    or value == settings.sign * MAX_REWARD)
        if in_range and not stale:
            self.over_range = 0
            self._waiting.append(_Waiting(stamp, value))
            return True
        self.dropped['not_finite' if not abs(value) <= MAX_REWARD
                     else 'stale' if stale else 'out_of_range'] += 1
        beyond = not in_range and settings.sign * value > settings.ceiling
        if stale:  # It was taken somewhere on the way, and the robot can go back and look.
            stamp = max(self.track.oldest(), min(self.track.newest(), stamp))
        elif beyond and (math.isfinite(value) or settings.avoid_above is not None):
            self.over_range += 1
        kept = settings.covers_floor
        if (beyond or in_range) if kept else (beyond and self.over_range > 1):
            self._waiting.append(_Waiting(stamp, self._bounded(value), sound=kept and not stale))
        return False

    def _bounded(self, value: float) -> float:
        settings = self.settings
        beyond = settings.sign * value > settings.ceiling and value not in settings.no_signal
        return settings.sign * MAX_REWARD if beyond else value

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
            if first - period <= stamp <= last:
                winds.append(wind)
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
                self.strays.keep_if_high(self.track.at(each.stamp), each.value, each.sound)
        self._waiting.clear()
        self._forget_track(now)

    def _pass_over_the_open_pull(self) -> None:
        for _, x, y, value in self._open:
            self.strays.keep_if_high((x, y), value)
        self._open = []

    def highest_pending(self, queued: Iterable[tuple[Point, float]] = ()) -> HighReading | None:
        """The highest of the readings that are yet to make a pull, if it is high.

        `queued` are the places and values of any that have not been added.
        """
        settings = self.settings
        if not settings.covers_floor:
            return None
        pending = [*queued, *(((x, y), value) for _, x, y, value in self._open),
                   *((self.track.at(each.stamp), each.value) for each in self._waiting)]
        strays = Strays(settings)
        for point, value in pending:
            strays.keep_if_high(point, self._bounded(value), sound=False)
        return max(strays.take(), key=lambda each: settings.sign * each.value, default=None)

    def pass_over(self, batch: Batch) -> None:
        """Keep as strays the high readings of a pull that came after the mission's end."""
        for _, x, y, value in batch.readings.tolist():
            self.strays.keep_if_high((x, y), value)

    def set_aside(self, point: Point, value: float, why: str) -> None:
        """Drop a reading whose place is only a guess, unless it is high."""
        self.dropped[why] += 1
        if self.settings.covers_floor:
            self.strays.keep_if_high(point, self._bounded(value), sound=False)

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
            stamp, value, sound = self._waiting.popleft()
            point = self.track.at(stamp)
            if not sound:
                self.strays.keep_if_high(point, value, sound)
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
                self.strays.keep_if_high(point, value)
            elif self.settings.settle_time and not self._settled(patch, stamp, locate):
                self.dropped['settling'] += 1
                self.strays.keep_if_high(point, value)
            else:
                self._open.append((stamp, *point, value))
                self.accepted += 1
                self.strays.end_run()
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
