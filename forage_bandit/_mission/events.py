"""The values that go into and come out of a mission."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from .._checks import Point
from .._maps.grid import Grid
from .._maps.patches import PatchCells
from .reasons import Conclusion, Reason, Remark
from .records import Record


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y


class Outcome(str, Enum):
    """What the navigation stack can say of a goal."""

    SENT = 'sent'  # It was published, but nobody may have heard it.
    ACCEPTED = 'accepted'
    # Navigation is absent, inactive or in trouble of its own. No patch is to blame.
    UNAVAILABLE = 'unavailable'
    SUCCEEDED = 'succeeded'
    ABORTED = 'aborted'  # The place cannot be reached.
    OBSTRUCTED = 'obstructed'  # The way failed, which says nothing of the place.
    CANCELED = 'canceled'  # Someone else has canceled it.


class State(str, Enum):
    WAITING = 'waiting'  # Some input has not come yet.
    HALTED = 'halted'  # An input has stopped coming.
    PAUSED = 'paused'
    TAKEN_OVER = 'taken_over'
    BLOCKED = 'all_blocked'
    DRIVING = 'driving'
    SAMPLING = 'sampling'
    RETURNING = 'returning'
    CHARGING = 'charging'
    FINISHED = 'finished'


@dataclass(frozen=True)
class Goal:
    """Drive here, in place of any earlier goal."""

    id: int
    pose: Pose
    chosen_by: str


@dataclass(frozen=True)
class Stop:
    """Withdraw the last goal. `pose` is where the robot is."""

    pose: Pose


@dataclass(frozen=True)
class Route:
    """A decision: the waypoints from the present patch to the chosen one."""

    points: list[Point]


@dataclass(frozen=True)
class Decided:
    """The numbers behind a goal that the policy chose by its limits, as in the status.

    `limits` has every patch's, in the sensor's units. The log does not hold those.
    """

    numbers: dict[str, Any]
    limits: np.ndarray = field(compare=False, repr=False)


@dataclass(frozen=True)
class TrackPoint:
    """The robot has come here, whoever drove it."""

    point: Point


@dataclass(frozen=True)
class Pull:
    """`count` readings in one patch, and where and when on average they were taken.

    `value` is their mean, without the `unheard` ones that were only bounds unless all were. `top`
    is the x, y and value of the one that lies farthest toward what is sought. `wind` is the
    air's mean velocity meanwhile, if that was measured. `readings` has the stamp, x, y and value
    of each.
    """

    patch: int
    point: Point
    value: float
    count: int
    stamp: float
    unheard: int
    top: tuple[float, float, float]
    wind: Point | None
    readings: np.ndarray = field(compare=False, repr=False)


@dataclass(frozen=True)
class ChannelPull:
    """A pull of a further channel. `readings` has the stamp, x, y and value of each."""

    channel: str
    stamp: float
    readings: np.ndarray = field(compare=False, repr=False)


@dataclass(frozen=True)
class Fault:
    """The rooms give the `remarks`, and `Wording` fills in the `text`."""

    text: str = ''
    remarks: Sequence[Remark] = ()

    @classmethod
    def of(cls, reason: Reason, **facts: Any) -> 'Fault':
        return cls(remarks=[Remark(reason, **facts)])


@dataclass(frozen=True)
class _Placed:
    x: float
    y: float

    @property
    def point(self) -> Point:
        return self.x, self.y


@dataclass(frozen=True)
class Spot(_Placed):
    """A peak. `probability` is that it passes the threshold, or with none that it is distinct.

    `bound` is `range` if the value is the end of the sensor's range, and `no_signal` if it only
    stands for that.
    """

    value: float
    low: float
    high: float
    probability: float
    bound: str = field(default='', kw_only=True)


@dataclass(frozen=True)
class BestSpot(Spot):
    """In the sensor's units. `probability` is that no patch beats it by more than `tolerance`."""

    tolerance: float


@dataclass(frozen=True)
class Change(Spot):
    """Where a channel differs most from what it read `before`, of the floor within `radius`."""

    before: float
    radius: float
    channel: str


@dataclass(frozen=True)
class ChannelMap:
    """The share `known` of the floor is mapped as was asked, and 95% of it is to within `accuracy`
    or `relative_accuracy`. The share `beyond` is estimated to pass the channel's limit."""

    channel: str
    known: float
    accuracy: float | None
    relative_accuracy: float | None
    beyond: float | None


@dataclass(frozen=True)
class Exceedance(_Placed):
    """The highest of some readings over the threshold that noise does not explain, and its place.

    Its `state` is `open` until a longer look makes it a `hot_spot`, or shows it to be `refuted`.
    """

    value: float
    state: str
    bound: str = ''  # As for a Spot.


@dataclass(frozen=True)
class Source(_Placed):
    """It exists with the `probability`, and then lies within `radius` with a chance of 95%.

    `strength` is the reading that it would give at 1 m in the open, from `low` to `high`.
    """

    radius: float
    probability: float
    strength: float
    low: float
    high: float


SPOT_LISTS = {'hotspots': Spot, 'undecided': Spot, 'alarms': Spot, 'exceedances': Exceedance,
              'refuted': Exceedance, 'sources': Source, 'changes': Change}
VERDICTS = 'found', 'clear', 'mapped', 'incomplete'
_NEW_PLACE = 0.25  # Metres by which a spot must move before that is news.


@dataclass(frozen=True)
class Claim:
    """What a search says of the floor; docs/reference.md describes the fields.

    A search gives the `remarks`, and `Wording` makes the `summary` of them.
    """

    verdict: str = 'incomplete'
    remarks: Sequence[Remark] = (Remark(Conclusion.NOTHING_READ),)
    hotspots: list[Spot] = field(default_factory=list)
    undecided: list[Spot] = field(default_factory=list)
    cleared: float = 0.0
    areas: dict[str, float] = field(default_factory=dict)
    alarms: list[Spot] = field(default_factory=list)
    flat: bool = False
    exceedances: list[Exceedance] = field(default_factory=list)
    refuted: list[Exceedance] = field(default_factory=list)
    grounds: str = ''  # For each patch, the digit of its kind of area. Only the log holds it.
    sources: list[Source] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    maps: list[ChannelMap] = field(default_factory=list)
    summary: str = ''

    def __post_init__(self) -> None:
        assert self.verdict in VERDICTS, 'a log holds no other verdict'

    def as_dict(self) -> dict[str, Any]:
        """The fields of the status."""
        status = {'verdict': self.verdict, 'summary': self.summary} | vars(self)
        del status['grounds'], status['remarks']
        status['areas'] = dict(self.areas)
        for name in (*SPOT_LISTS, 'maps'):
            status[name] = [dict(vars(spot)) for spot in status[name]]
        return status

    def differs_from(self, other: 'Claim') -> bool:
        """By more than a slight change of the numbers."""
        return (self.verdict, self.flat) != (other.verdict, other.flat) or (
            abs(self.cleared - other.cleared) >= 0.05
            or any(_moved(getattr(self, name), getattr(other, name)) for name in SPOT_LISTS)
            or any(abs(new.radius - old.radius) > old.radius / 4
                   for new, old in zip(self.sources, other.sources, strict=True)))


def _moved(spots: list[Any], others: list[Any]) -> bool:
    return len(spots) != len(others) or any(
        math.dist(spot.point, other.point) > _NEW_PLACE
        for spot, other in zip(spots, others, strict=True))


@dataclass(frozen=True)
class NoBest:
    """The last best spot no longer holds, and there is no other."""


@dataclass(frozen=True)
class Reset:
    """All that was learnt has been forgotten."""


@dataclass(frozen=True)
class Noted:
    """A record has entered the evidence log, at a time when the next pull had this number."""

    record: Record
    pulls: int


@dataclass(frozen=True)
class Changed:
    parameters: dict[str, Any]


@dataclass(frozen=True)
class NewPatches:
    cells: PatchCells
    keepout: Grid | None


@dataclass(frozen=True)
class SetAside:
    """The waypoints of the patches that were set aside, and have not been reached since."""

    points: list[Point]


@dataclass(frozen=True)
class WrongBuilding:
    """The first map is not the one on which the saved state was recorded."""


Event = (Goal | Stop | Route | Pull | Fault | BestSpot | NoBest | Reset | Changed | NewPatches
         | SetAside | Noted | WrongBuilding | Claim | TrackPoint | Decided | ChannelPull)
Emit = Callable[[Event], None]


@dataclass
class Progress:
    """The totals of one search, which outlive a restart of the node."""

    steps: int = 0
    duration: float = 0.0
    distance: float = 0.0
    exposure: float = 0.0
