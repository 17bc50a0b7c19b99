"""The records that stand beside the readings. docs/formats.md lists what each kind says."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import Enum, IntEnum
from typing import Any

import numpy as np

from .._checks import MAX_REWARD, Point, number, whole
from .._maps.grid import MAX_METRES
from .stored import MOST, flag, origin_id

# A reading that lies this many times as far out as all others is an outlier: no slope within a
# patch explains it.
WILD = 10.0
WITNESSES = 3  # So many pulls at one place outlast a glitch, and can belie or prove a reading.
SAME_SPOT = 0.5  # Metres within which two readings should agree, though no robot stops exactly.
STUCK_AFTER = 30.0  # Seconds of one value from a noisy sensor, after which it counts as stuck.
STUCK_PULLS = 5  # It also takes at least so many pulls, since a pause may last as long.


class Standing(IntEnum):
    """What a reading may be used for. Each allows less than the one before."""

    SOUND = 0  # It clears the floor round it, in its own round.
    STALE = 1  # It clears nothing, but still shows a hot spot until that is read again.
    SUSPECT = 2  # It proves nothing, but if it is over the threshold it must be followed up.
    REFUTED = 3  # A longer look at its place found nothing.


class Kind(str, Enum):
    # These lower the standing of a stretch of readings.
    FROZEN = 'frozen'
    GLITCH = 'glitch'
    DRIFT = 'drift'
    SMEARED = 'smeared'
    MISPLACED = 'misplaced'
    THINNED = 'thinned'
    OUTDATED = 'outdated'
    RECHECK = 'recheck'
    REFUTED = 'refuted'
    GONE = 'gone'
    # While one of these is open, none of the robot's readings clears any floor.
    CONSTANT = 'constant'
    LAG = 'lag'
    JUMP = 'jump'
    STUCK = 'stuck'
    WILD = 'wild'
    # The anemometer was misread in this stretch, so its wind is left out.
    WIND = 'wind'
    # These hold a high reading that is part of no pull.
    OVER_RANGE = 'over_range'
    STRAY = 'stray'
    SUSTAINED = 'sustained'
    # These say something of the mission or of a place.
    ROUND = 'round'
    MOVED = 'moved'
    DELAY = 'delay'
    RECURRED = 'recurred'
    BASELINE = 'baseline'
    KNOWN = 'known'
    DEAD_END = 'dead_end'
    HAZARD = 'hazard'
    SILENT = 'silent'
    WITHDRAWN = 'withdrawn'


STANDINGS = {
    Kind.FROZEN: Standing.SUSPECT, Kind.GLITCH: Standing.SUSPECT, Kind.DRIFT: Standing.SUSPECT,
    Kind.SMEARED: Standing.SUSPECT, Kind.MISPLACED: Standing.STALE, Kind.THINNED: Standing.STALE,
    Kind.OUTDATED: Standing.STALE, Kind.RECHECK: Standing.STALE, Kind.REFUTED: Standing.REFUTED,
    Kind.GONE: Standing.REFUTED}
BAD_SENSOR = (Kind.STUCK, Kind.WILD)
HOLDING_BACK = (Kind.CONSTANT, Kind.LAG, Kind.JUMP, *BAD_SENSOR)
STRAYS = (Kind.STRAY, Kind.OVER_RANGE, Kind.SUSTAINED)
OF_A_READING = (*STRAYS, Kind.HAZARD, Kind.SILENT)  # These move when the map does.


@dataclass(frozen=True)
class Record:
    """A statement about one robot's pulls from `first` to `last`.

    With a `radius` it is only about those within that distance of `x`, `y`. The log fills in
    `round` and `id` when it takes a new record.
    """

    kind: Kind
    first: int = 0
    last: int = 0
    x: float = 0.0
    y: float = 0.0
    radius: float = 0.0
    value: float = 0.0
    count: int = 0
    open: bool = False  # What it says still goes on.
    about: int | None = None  # The origin of another robot, if it is not about its author.
    round: int = 0
    id: int = 0
    turn: float = 0.0  # The radians that go with a jump or a move.

    def covers(self, x: np.ndarray | float, y: np.ndarray | float) -> Any:
        return np.hypot(x - self.x, y - self.y) <= (self.radius or np.inf)

    def as_dict(self) -> dict[str, Any]:
        """The record as a dict for JSON, without the fields that have their default."""
        return {field.name: value for field in fields(self)
                if (value := getattr(self, field.name)) != field.default
                } | {'kind': self.kind.value}

    @classmethod
    def parse(cls, stored: dict[str, Any]) -> 'Record':
        """Check and read a record from a state file, a log or a message, which may be damaged."""
        first, last, count, round_, id_ = (whole(name, stored.get(name, 0), 0, MOST)
                                           for name in ('first', 'last', 'count', 'round', 'id'))
        x, y = (number(name, stored.get(name, 0), -2 * MAX_METRES, 2 * MAX_METRES) for name in 'xy')
        about = stored.get('about')
        return cls(Kind(stored['kind']), first, last, x, y,
                   number('radius', stored.get('radius', 0), 0, MAX_METRES),
                   number('value', stored.get('value', 0), -2 * MAX_REWARD, 2 * MAX_REWARD), count,
                   flag('open', stored.get('open', False)),
                   None if about is None else origin_id(about), round_, id_,
                   number('turn', stored.get('turn', 0), -1e6, 1e6))


def silent_places(records: Iterable[Record]) -> list[Point]:
    return [(each.x, each.y) for each in records if each.kind is Kind.SILENT]
