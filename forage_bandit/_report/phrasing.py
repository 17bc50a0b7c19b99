"""Readings, places and the claim's remarks, as one report writes them throughout."""

import math
import re
from collections.abc import Iterable

import numpy as np

from .._checks import MAX_REWARD, Point
from .._maps.earth import in_words
from .._mission.channels import sensor_of
from .._mission.events import Spot
from .._mission.reasons import Conclusion, Remark, Reservation
from .._mission.wording.sentences import SENTENCES
from .._mission.wording.wording import Wording
from .replay import Replay
from .wording import plain


def value_range(*values: np.ndarray | None) -> tuple[float, float]:
    """The ends of a scale, which are never equal."""
    known = np.concatenate([each[np.isfinite(each)] for each in values if each is not None])
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return low, high if high > low else low + max(1.0, abs(low) * 1e-3)


def rounded(value: float, scale: tuple[float, float]) -> str:
    """To about a hundredth of the scale's length, whatever its offset."""
    decimals = 2 - math.floor(math.log10(scale[1] - scale[0]) + 0.3)
    if -9 < decimals < 9 and abs(value) < 1e15:
        return f'{round(value, max(decimals, 0)) + 0:,.{max(decimals, 0)}f}'
    digits = decimals + 1 + (math.floor(math.log10(abs(value))) if value else 0)
    return f'{value:.{min(max(digits, 1), 15)}g}'


class Phrasing(Wording):
    """For the readings of one channel. `scale` is the range that all its pictures use."""

    sentences = SENTENCES | {
        Conclusion.ALARMS: 'there is an alarm at {places:places}',
        Conclusion.CHANGES: '{count} {count:place has/places have} changed',
        Conclusion.COMPARED: '{area:.0f} m2 could be compared with the earlier survey'
                             '{changed:unchanged}',
        Conclusion.NO_OTHER_SOURCE: 'no other source gives {strength:reading} or more at 1 m',
        Reservation.OTHER_NOT_RULED_OUT:
            'another source of {strength:reading} or more at 1 m is not ruled out in '
            '{area:area} m2',
        Conclusion.CLEAR_OF_HOT_SPOTS:
            '{area:.0f} m2 are clear of any hot spot of {radius:g} m radius or more, at '
            '{confidence:percent} confidence',
        Conclusion.CLEAR_OF_SOURCES:
            '{area:.0f} m2 are clear of a source of that strength, with the first metre of the '
            'obstacles beside them, at {confidence:percent} confidence'}
    area_names = Wording.area_names | {'unchecked': 'not checked enough',
                                       'too_high': 'avoided as too high'}

    def __init__(self, replay: Replay, channel: str = '') -> None:
        settings = replay.settings_of(channel) if channel else replay.settings
        super().__init__(settings.minimize)
        self._log = replay.main.log
        self._settings = settings
        self.sensor = (channel if channel != sensor_of(channel)
                       else settings.sensor_name or channel or 'reading')
        self.unit = settings.sensor_unit
        self.label = f'{self.sensor} ({self.unit})' if self.unit else self.sensor
        self.reader = 'the sensor' if replay.is_recording else 'the robot'
        self.scale = value_range(replay.field(channel).values, None if channel else replay.truth,
                                 np.array([settings.threshold], float))

    def plain(self, text: str) -> str:
        """A recording with no map may well be of the open air, where there is no floor, and
        says nothing of where else a person could stand."""
        if not self._log.mapped:
            text = re.sub(r'\b(the|all|on|no|that|free) floor', r'\1 ground', text)
            text = text.replace('place to stand', 'surveyed place')
        return plain(text, self._settings.minimize)

    def clauses(self, remarks: Iterable[Remark]) -> list[str]:
        return list(map(self.plain, super().clauses(remarks)))

    def number(self, value: float) -> str:
        return rounded(value, self.scale)

    def interval(self, value: float, low: float, high: float) -> str:
        """One that reaches the end of the sensor's range is open on that side."""
        settings = self._settings
        near, far = (high, low) if settings.minimize else (low, high)
        if settings.sign * far >= settings.ceiling:
            return (f'{self.as_reading(value)} ({self.number(near)} or '
                    f'{"less" if settings.minimize else "more"})')
        return f'{self.as_reading(value)} ({self.number(low)} to {self.number(high)})'

    def single(self, value: float) -> str:
        """A reading as it was logged, which may be only a bound."""
        settings = self._settings
        if value in settings.no_signal:
            return self.bounded(value, 'no_signal')
        if settings.sign * value >= MAX_REWARD and settings.valid_range:
            return self.bounded(settings.sign * settings.ceiling, 'range')
        return self.as_reading(value)

    def of_spot(self, spot: Spot) -> str:
        if spot.bound:
            return self.bounded(spot.value, spot.bound)
        return self.interval(spot.value, spot.low, spot.high)

    def about(self, spot: Spot) -> str:
        if spot.bound or self._settings.sign * spot.value >= self._settings.ceiling:
            return self.bounded(spot.value, spot.bound or 'range')
        return f'about {self.as_reading(spot.value)}'

    def as_level(self, level: float) -> str:
        return f'{super().as_level(level)} {self.unit}'.rstrip()

    def as_reading(self, value: float) -> str:
        return ('off the scale' if abs(value) >= MAX_REWARD
                else f'{self.number(value)} {self.unit}'.rstrip())

    def as_place(self, place: Point) -> str:
        if earth := self._log.earth:
            return f'({in_words(*earth.to_degrees(*place))})'
        return '({:.2f}, {:.2f})'.format(*(round(each, 2) + 0 for each in place))

    def as_radius(self, metres: float) -> str:
        """It is rounded up, so that it still holds what it is said to."""
        digits = 2 if metres < 1 else 1 if metres < 10 else 0
        return f'{math.ceil(round(metres * 10 ** digits, 6)) / 10 ** digits:,.{digits}f}'
