"""The records that stand beside the readings. docs/formats.md gives their stored form."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._checks import MAX_REWARD, Point, number, whole
from .._maps.grid import MAX_METRES
from .channels import checked_name
from .stored import MOST, counter, flag, origin_id

# A reading that lies this many times as far out as all others is an outlier: no slope within a
# patch explains it.
WILD = 10.0
WITNESSES = 3  # So many pulls at one place outlast a glitch, and can belie or prove a reading.
SAME_SPOT = 0.5  # Metres within which two readings should agree, though no robot stops exactly.
SPOT = 0.35  # Metres within which a robot is at the very spot. Nav2 stops up to 0.25 m off.
# Seconds for which a place must stay unlike an earlier reading to belie it. Whiffs that come more
# seldom than this are missed.
LOOK = 30.0
STUCK_AFTER = 30.0  # Seconds of one value from a noisy sensor, after which it counts as stuck.
STUCK_PULLS = 5  # It also takes at least so many pulls, since a pause may last as long.


class Standing(IntEnum):
    """What a reading may be used for. Each allows less than the one before."""

    SOUND = 0  # It clears the floor round it, in its own round.
    STALE = 1  # It clears nothing, but still shows a hot spot until that is read again.
    SUSPECT = 2  # It proves nothing, but if it is over the threshold it must be followed up.
    REFUTED = 3  # A longer look at its place found nothing.


def is_sound(rows: np.ndarray) -> np.ndarray:
    return rows['standing'] == Standing.SOUND


# The stored form has the same few keys for every kind. These fields go under another name there.
_STORED_AS = {'shift_x': 'x', 'shift_y': 'y', 'share_along': 'x', 'share_across': 'y',
              'side': 'value', 'seconds': 'value', 'stamp': 'value', 'gradual': 'value',
              'blamed': 'count', 'mirrored': 'count', 'listed': 'count'}
_LARGEST = {'x': 2 * MAX_METRES, 'y': 2 * MAX_METRES, 'turn': 1e6, 'probability': 1.0,
            **dict.fromkeys(('value', 'low', 'high', 'before'), 2 * MAX_REWARD)}
KINDS: dict[str, type['Record']] = {}  # By the name under which each is stored.


@dataclass(frozen=True, kw_only=True)
class Record:
    """A statement by one robot. The log fills in `round` and `id` when it takes a new one."""

    kind: ClassVar[str]
    open: bool = False  # What it says still goes on.
    about: int | None = None  # The origin of another robot, if it is not about its author.
    channel: str = ''
    round: int = 0
    id: int = 0

    def __init_subclass__(cls, kind: str = '') -> None:
        if kind:
            cls.kind = kind
            KINDS[kind] = cls

    def as_dict(self) -> dict[str, Any]:
        """The record as a dict for JSON, without the fields that have their default."""
        stored: dict[str, Any] = {'kind': self.kind}
        for field in fields(self):
            value = getattr(self, field.name)
            if value != field.default:
                key = _STORED_AS.get(field.name, field.name)
                stored[key] = 1 if value is True and key != 'open' else value
        return stored

    @staticmethod
    def parse(stored: dict[str, Any]) -> 'Record':
        """Check and read a record from a state file, a log or a message, which may be damaged."""
        checked: dict[str, Any] = {'open': flag('open', stored.get('open', False))}
        for key in ('first', 'last', 'count', 'round', 'id'):
            checked[key] = counter(key, stored.get(key, 0))
        for key, most in _LARGEST.items():
            checked[key] = number(key, stored.get(key, 0), -most, most)
        checked['channel'] = checked_name(stored.get('channel', ''))
        checked['radius'] = number('radius', stored.get('radius', 0), 0, MAX_METRES)
        checked['about'] = None if stored.get('about') is None else origin_id(stored['about'])
        kind = KINDS[stored['kind']]
        given: dict[str, Any] = {}
        for field in fields(kind):
            value = checked[_STORED_AS.get(field.name, field.name)]
            given[field.name] = bool(value) if field.type is bool else value
        return kind(**given)


@dataclass(frozen=True)
class Stretch(Record):
    """It is about one robot's pulls from `first` to `last`."""

    first: int = 0
    last: int = 0


@dataclass(frozen=True)
class Place(Record):
    x: float = 0.0
    y: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y


@dataclass(frozen=True)
class Disc(Place):
    radius: float = 0.0  # With none, it covers the whole floor.

    def covers(self, x: np.ndarray | float, y: np.ndarray | float) -> Any:
        return np.hypot(x - self.x, y - self.y) <= (self.radius or np.inf)


class Withdrawn(Record, kind='withdrawn'):
    """The record with this id no longer holds."""


# Doubts about some readings.

@dataclass(frozen=True)
class Doubt(Disc, Stretch):
    """It lowers the standing of the readings of its stretch that lie in its disc."""

    standing: ClassVar[Standing] = Standing.STALE


@dataclass(frozen=True)
class Frozen(Doubt, kind='frozen'):
    """The sensor repeated `value` for `count` readings."""

    standing = Standing.SUSPECT
    value: float = 0.0
    count: int = 0


class Glitch(Doubt, kind='glitch'):
    """A later visit has belied the readings."""

    standing = Standing.SUSPECT


class Drift(Doubt, kind='drift'):
    """The sensor was warming up."""

    standing = Standing.SUSPECT


class Smeared(Doubt, kind='smeared'):
    """The sensor's lag was not declared."""

    standing = Standing.SUSPECT


class Misplaced(Doubt, kind='misplaced'):
    """The pose was wrong."""


class Outdated(Doubt, kind='outdated'):
    """The field has changed."""


@dataclass(frozen=True)
class Differs(Outdated, kind='differs'):
    """The place reads `value`, where it read `before` in the round before.

    While the record is open, it is an alarm.
    """

    value: float = 0.0
    low: float = 0.0
    high: float = 0.0
    before: float = 0.0
    probability: float = 0.0


class Superseded(Doubt, kind='superseded'):
    """A new search has begun. The readings guide it as a prior does, and prove nothing in it."""


class Recheck(Doubt, kind='recheck'):
    """The floor must be read again, though the readings are still the best guess of the field."""


@dataclass(frozen=True)
class Thinned(Doubt, kind='thinned'):
    """Only the last pull in each square of this side still counts."""

    side: float = 0.0


@dataclass(frozen=True)
class Refutation(Doubt):
    """A longer look found nothing where the sensor had read up to `value`."""

    standing = Standing.REFUTED
    value: float = 0.0
    listed: bool = False  # One look may make several records, of which the status lists one.


class Refuted(Refutation, kind='refuted'):
    """It is about an exceedance of this round."""


class Gone(Refutation, kind='gone'):
    """It is about the stale readings of an earlier hot spot."""


# Suspicions about a robot.

class Suspicion(Record):
    """While it is open, none of the robot's readings clears any floor."""


@dataclass(frozen=True)
class Constant(Suspicion, kind='constant'):
    """The sensor has read this value throughout."""

    value: float = 0.0


@dataclass(frozen=True)
class Lag(Suspicion, kind='lag'):
    """A lag of so many seconds is not ruled out. The sensor is `blamed` once it shows one."""

    seconds: float = 0.0
    blamed: bool = False


class Unrepeated(Place, Suspicion, kind='unrepeated'):
    """The sensor no longer reads this place as it did earlier in the round."""


class BadSensor(Suspicion):
    """The mates' readings belie the sensor."""


class Stuck(BadSensor, kind='stuck'):
    """It keeps to one value where theirs vary."""


class Wild(BadSensor, kind='wild'):
    """Its noise or its gain is far from theirs."""


@dataclass(frozen=True)
class Displacement(Stretch):
    shift_x: float = 0.0
    shift_y: float = 0.0
    turn: float = 0.0  # In radians.

    @property
    def shift(self) -> complex:
        return complex(self.shift_x, self.shift_y)


class Jump(Displacement, Suspicion, kind='jump'):
    """The pose has jumped by so much in sum.

    `first` is the first pull that is placed by the new pose, and `last` is the same for the latest
    jump.
    """


@dataclass(frozen=True)
class Moved(Displacement, kind='moved'):
    """The stretch is turned about the map's origin, and then shifted.

    If it is `gradual`, as after a loop closure, only its end moves and turns by so much.
    """

    gradual: bool = False


@dataclass(frozen=True)
class Delay(Record, kind='delay'):
    """The readings seemed to be stamped late. Only files up to version 4 hold it."""

    seconds: float = 0.0


@dataclass(frozen=True)
class MisreadWind(Stretch, kind='wind'):
    """The stretch's wind is left out.

    Either these shares of the robot's own velocity remained in it, or it was `mirrored`.
    """

    share_along: float = 0.0
    share_across: float = 0.0
    mirrored: bool = False


# What the sensor gave at one place.

@dataclass(frozen=True)
class AtReading(Place, Stretch):
    """It came just before the pull `last`, and moves when the map does."""

    value: float = 0.0


@dataclass(frozen=True)
class Stray(AtReading):
    """The highest of `count` high readings that are part of no pull."""

    count: int = 0


class LoneStray(Stray, kind='stray'):
    """It stood alone."""


class OverRange(Stray, kind='over_range'):
    """It lay beyond the sensor's range."""


class Sustained(Stray, kind='sustained'):
    """It ended a run of readings whose mean noise does not explain."""


class Hazard(AtReading, kind='hazard'):
    """The reading was beyond `avoid_above`."""


class OverLimit(AtReading, kind='over_limit'):
    """The round's farthest reading beyond the limit of a channel that is not being swept."""


class Silent(AtReading, kind='silent'):
    """The sensor fell silent here, and was heard again when the robot had gone back."""


@dataclass(frozen=True)
class Recurred(Disc, kind='recurred'):
    """A high reading came again here. Only files up to version 4 hold it."""

    value: float = 0.0


# The course of the mission.

class Round(Stretch, kind='round'):
    """A round begins at the pull `first`."""


@dataclass(frozen=True)
class Began(Record, kind='began'):
    """The robot took its first reading of the round at this time.

    While it is open, the sensor is yet to repeat itself, and no all-clear may rest on it.
    """

    stamp: float = 0.0


class BaselineSet(Record, kind='baseline'):
    """A patrol's first round is over."""


class Known(Place, kind='known'):
    """This hot spot raises no alarm."""


class DeadEnd(Place, kind='dead_end'):
    """This edge of the map did not open."""


# These say where or when a robot was, and so are about the readings of all its channels.
OF_THE_TRACK = Moved, Misplaced, Superseded, Recheck, Thinned
AnyRecord = TypeVar('AnyRecord', bound=Record)


def of_kind(kind: type[AnyRecord], records: Iterable[Record]) -> list[AnyRecord]:
    return [record for record in records if isinstance(record, kind)]


def silent_places(records: Iterable[Record]) -> list[Point]:
    return [each.point for each in of_kind(Silent, records)]


def parse_entries(stored: Any) -> list[tuple[int, Record]]:
    """Check and read records that each come with their version."""
    return [(whole('a version', version, 1, MOST), Record.parse(each)) for version, each in stored]
