"""Poses and readings, from when they come until the next step takes them in."""

import math
import numbers
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._checks import MAX_REWARD, InputError, Point
from ..._maps.grid import MAX_METRES
from ..channels import MOST_CHANNELS
from ..events import Pose
from ..settings import MissionSettings
from .clock import Clock
from .robot_state import RobotState
from .sampler import MOST_WAITING, Sampler
from .strays import HighReading, Strays


def real(name: str, value: Any) -> float:
    """A measurement as a float. Unlike a setting, it may be a bool, infinite or NaN."""
    if type(value) is float:
        return value
    if not isinstance(value, numbers.Real | np.bool_):
        raise InputError(f'{name} must be a number, not {value!r}')
    try:
        return float(value)
    except OverflowError:
        return math.inf


def reals(name: str, values: Any, count: int) -> tuple[float, ...]:
    if not hasattr(values, '__len__') or len(values) != count:
        raise InputError(f'{name} must be {count} numbers, not {values!r}')
    return tuple(real(name, value) for value in values)


class Heard:
    """When each input last came and what it said, whether or not that could be used."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last: dict[str, tuple[float | None, Any]] = {}

    def note(self, name: str, value: Any) -> None:
        self._last[name] = None, value

    def take_in(self) -> None:
        """Give this step's time to the inputs that have come since the last step."""
        for name, (time, value) in self._last.items():
            if time is None:
                self._last[name] = self._clock.time, value

    def status(self) -> dict[str, dict[str, Any] | None]:
        now = self._clock.time
        return dict.fromkeys(('map', 'pose', 'reward')) | {
            name: {'age': 0.0 if time is None else round(now - time, 3),
                   'value': value if np.isfinite(value).all() else None}
            for name, (time, value) in self._last.items()}


class Inputs:
    """Queues poses and readings until the next step.

    `robot` is None until a pose has come, and `read_at` until a sound reading has. `just_read` says
    whether one came at the last step. `level` is the reading that counts toward the exposure. It
    holds until the next one, however long the sensor is silent. All that is of the first channel,
    and each of the `others` has a sampler of its own.
    """

    def __init__(self, settings: MissionSettings, clock: Clock, channels: Iterable[str]) -> None:
        self.sampler = Sampler(settings)
        self.others: dict[str, Sampler] = {}
        self._open_channels(channels)
        self.heard = Heard(clock)
        self.robot: RobotState | None = None
        self.first_pose: Pose | None = None
        self.read_at: float | None = None
        self.clock = clock
        self._lost = False
        self.just_read = False
        self.level = 0.0
        self._highest = -math.inf
        self._poses: deque[tuple[Pose, Point, float, bool, Pose | None]] = deque(
            maxlen=MOST_WAITING)
        self._readings: deque[tuple[float, float]] = deque(maxlen=MOST_WAITING)
        self._other_readings: deque[tuple[Sampler, float, float]] = deque(maxlen=MOST_WAITING)

    def on_pose(self, pose: Pose, sensor: Point, stamp: float, lasting: bool,
                odometry: Pose | None) -> None:
        self.heard.note('pose', list(pose))
        if math.isfinite(stamp) and all(abs(each) <= MAX_METRES
                                        for each in (*pose, *sensor, *(odometry or ()))):
            self._poses.append((pose, sensor, stamp, lasting, odometry))
            self._lost = False
            self.first_pose = self.first_pose or pose

    def on_pose_lost(self) -> None:
        self._lost = True

    def on_reading(self, value: float, stamp: float, channel: str) -> None:
        if not channel:
            self.heard.note('reward', value)
            self._readings.append((value, stamp))
        elif sampler := self._sampler_of(channel):
            self._other_readings.append((sampler, value, stamp))
        else:
            self.sampler.dropped['too_many_channels'] += 1

    @property
    def samplers(self) -> list[Sampler]:
        return [self.sampler, *self.others.values()]

    def forget(self) -> None:
        self.sampler.discard(self.clock.now)
        self.sampler.strays.take()
        self.others = {}
        self._open_channels(())

    def begin_job(self, settings: MissionSettings) -> None:
        """What is high depends on the job, so the readings that make no pull yet are dropped."""
        self.configure(settings)
        for sampler in self.samplers:
            sampler.discard(self.clock.now)
            sampler.strays = Strays(sampler.settings)

    def _open_channels(self, stored: Iterable[str]) -> None:
        """Those that are declared come first, so that no scan can crowd them out."""
        for channel in (*(self.sampler.settings.channels or ()), *stored):
            self._sampler_of(channel)

    def _sampler_of(self, channel: str) -> Sampler | None:
        if channel not in self.others and len(self.others) < MOST_CHANNELS:
            self.others[channel] = Sampler(self.sampler.settings.of_channel(channel),
                                           self.sampler.track)
        return self.others.get(channel)

    def configure(self, settings: MissionSettings) -> None:
        self.sampler.settings = settings
        for channel, sampler in self.others.items():
            sampler.settings = settings.of_channel(channel)

    def take_in(self) -> float:
        """Process the queued poses and readings; return the metres that the robot has moved."""
        clock = self.clock
        sampler = self.sampler
        metres = 0.0
        self.heard.take_in()
        if clock.now < clock.before:
            sampler.track.shift(clock.now - clock.before)
            for each in self.samplers:
                each.shift(clock.now - clock.before)
        while self._poses:
            pose, sensor, stamp, lasting, odometry = self._poses.popleft()
            robot = self.robot = self.robot or RobotState(pose, clock.time)
            metres += robot.update(pose, sensor, stamp, clock.time, odometry)
            robot.seen_at = clock.time - clock.age(stamp)
            robot.lasting = lasting
            sampler.track.add(min(stamp, clock.now), sensor)
        if self.robot:
            self.robot.lost = self._lost
        self.just_read = False
        levels = []
        while self._readings:
            value, stamp = self._readings.popleft()
            if (level := self._level_of(value)) is not None:
                levels.append(level)
            if sampler.add(value, stamp, clock.age(stamp)):
                self.read_at = clock.time
                self.just_read = True
        if levels:
            self.level = sum(levels) / len(levels)
        while self._other_readings:
            other, value, stamp = self._other_readings.popleft()
            other.add(value, stamp, clock.age(stamp))
        return metres

    def highest_pending(self) -> HighReading | None:
        """As the sampler's, but with the readings that have come since the last step."""
        place = self._poses[-1][1] if self._poses else self.robot and self.robot.sensor
        return self.sampler.highest_pending((place, value) for value, _ in self._readings if place)

    def _level_of(self, value: float) -> float | None:
        """What a reading adds to the exposure in a second, whether or not it is learnt from."""
        settings = self.sampler.settings
        if value == math.inf:  # It is off the scale, and so at least as high as it has ever been.
            value = settings.valid_range[1] if settings.valid_range else self._highest
        if not abs(value) <= MAX_REWARD:
            return None
        if value in settings.no_signal:
            return 0.0
        self._highest = max(self._highest, value)
        low, high = settings.valid_range or (value, value)
        return min(max(value, low), high)
