"""The records that go into and come out of a mission."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from .._checks import Point


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y


class Outcome(Enum):
    """What the navigation stack can say of a goal."""

    SENT = 'sent'  # to someone, who may not have heard
    ACCEPTED = 'accepted'
    UNAVAILABLE = 'unavailable'  # rejected, unanswered or the server has gone: no patch's fault
    SUCCEEDED = 'succeeded'
    ABORTED = 'aborted'
    CANCELED = 'canceled'  # by someone else


class State(str, Enum):
    WAITING = 'waiting'  # for an input that has not come yet
    HALTED = 'halted'  # an input has stopped coming
    PAUSED = 'paused'
    TAKEN_OVER = 'taken_over'
    BLOCKED = 'all_blocked'
    DRIVING = 'driving'
    SAMPLING = 'sampling'
    RETURNING = 'returning'
    FINISHED = 'finished'


@dataclass(frozen=True)
class Goal:
    """Drive here, in place of any earlier goal."""

    id: int
    pose: Pose


@dataclass(frozen=True)
class Stop:
    """Withdraw the last goal."""


@dataclass(frozen=True)
class Route:
    """A decision: the waypoints from the present patch to the chosen one."""

    points: list[Point]


@dataclass(frozen=True)
class Pull:
    """The mean of `count` readings in one patch, and where on average they were taken."""

    patch: int
    point: Point
    value: float
    count: int


@dataclass(frozen=True)
class Fault:
    text: str


@dataclass(frozen=True)
class BestSpot:
    """In the sensor's units. `probability` is that no patch beats it by more than `tolerance`."""

    x: float
    y: float
    value: float
    low: float
    high: float
    probability: float
    tolerance: float


Event = Goal | Stop | Route | Pull | Fault | BestSpot


@dataclass
class Progress:
    """The running totals, which outlive a restart."""

    steps: int = 0
    duration: float = 0.0
    distance: float = 0.0


@dataclass(frozen=True)
class Status:
    state: State
    detail: str
    steps: int
    duration: float
    distance: float
    patches: int
    set_aside: int
    readings: int
    dropped: dict[str, int]
    best: BestSpot | None
