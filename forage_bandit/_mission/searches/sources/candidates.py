"""What the posteriors of all kinds of source have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from scipy.special import ndtr

from ...._checks import Point
from ...arrays import distances, weighted_quantile
from ...reasons import Remark
from .physics import squared_metres

_POSE_ERROR = 0.15  # Metres by which the robot's own position may be off. No radius is smaller.
_NO_DISTANCE = 0.2  # A distance is not known if it is in doubt by this share.
# A direction is given with the degrees to either side that hold this chance, up to a right angle.
_DIRECTION_CHANCE = 0.8
_NO_DIRECTION = 90.0
_WORTH_NAMING = 0.1  # The chance that a source is on the floor, from which its place is named.


@dataclass(frozen=True, eq=False)
class Whereabouts(ABC):
    """The posterior of one source's position: squares of the plane, with chances that sum to 1."""

    places: np.ndarray
    sides: np.ndarray
    chances: np.ndarray

    @property
    @abstractmethod
    def misfit(self) -> float:
        """How many times farther than is usual the readings stray from the physics."""

    @property
    @abstractmethod
    def strength(self) -> tuple[float, float, float]:
        """The reading that the source would give at 1 m, and the 95% interval of that."""

    @cached_property
    def place(self) -> Point:
        """The best guess: the densest mode, since the mean of two modes would be neither."""
        top = np.argsort(-self.chances, kind='stable')[:200]
        squared = squared_metres(self.places[top], self.places)
        width = max(0.5, float(self.chances[top] @ np.sqrt(squared) @ self.chances) / 4)
        place = self.places[top[(np.exp(-squared / 2 / width ** 2) @ self.chances).argmax()]]
        for _ in range(3):
            near = np.exp(-squared_metres(place[None], self.places)[0] / 2 / width ** 2)
            place = np.average(self.places, axis=0, weights=self.chances * near + 1e-300)
        return float(place[0]), float(place[1])

    @cached_property
    def radius(self) -> float:
        """The radius in metres round `place` that holds the source with a chance of 95%."""
        metres = distances(self.places, self.place) + self.sides / 4
        return float(np.hypot(weighted_quantile(metres, self.chances, 0.95), self.least_radius))

    @property
    def extent(self) -> float:
        """The radius over which the source itself is spread, or 0 for a point."""
        return 0.0

    @property
    def least_radius(self) -> float:
        return _POSE_ERROR

    def direction_only(self, points: np.ndarray) -> tuple[Point, float] | None:
        """The middle of some readings, and the degrees to either side of the line from there to
        `place` that likely hold it. It is None unless they tell no more than that direction."""
        middle = points.mean(axis=0)
        way = complex(*(self.place - middle))
        if not way:
            return None
        beyond = abs(way) - ((points - middle) @ [1, 1j] * abs(way) / way).real.max()
        angles = abs(np.angle((self.places - middle) @ [1, 1j] / way, deg=True))
        degrees = weighted_quantile(angles, self.chances, _DIRECTION_CHANCE)
        if beyond > 0 and self.radius > _NO_DISTANCE * abs(way) and degrees < _NO_DIRECTION:
            return (float(middle[0]), float(middle[1])), degrees
        return None

    def draws(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A systematic sample of the squares, and the share of each. It uses no random numbers."""
        order = np.lexsort(self.places.T)
        at = self.chances[order].cumsum().searchsorted((np.arange(count) + 0.5) / count)
        squares, counts = np.unique(order[at], return_counts=True)
        return squares, counts / count


def mixture_quantiles(means: np.ndarray, errors: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The median and the ends of the 95% interval of a mixture of Gaussians, by bisection."""
    kept = chances > 1e-5
    shares = np.array([0.5, 0.025, 0.975])
    means = means[kept]
    errors = errors[kept]
    chances = chances[kept] / chances[kept].sum()
    low, high = (np.full(len(shares), end) for end in ((means - 4 * errors).min(),
                                                       (means + 4 * errors).max()))
    for _ in range(16):
        middle = (low + high) / 2
        below = ndtr((middle[:, None] - means) / errors) @ chances < shares
        low = np.where(below, middle, low)
        high = np.where(below, high, middle)
    return (low + high) / 2


Where = TypeVar('Where', bound=Whereabouts)


@dataclass(frozen=True, eq=False)
class Candidate(Generic[Where]):
    """A source that may exist."""

    where: Where
    probability: float
    unsettled: bool = False  # It may yet prove to be two sources, or to have another form.


@dataclass(frozen=True, eq=False)
class Forecast:
    """What the sensor may read at some places, under draws from one candidate's posterior.

    `levels[draw, place]` is each draw's prediction, and `shares` weigh the draws. The last draw is
    that the candidate does not exist. Each includes the misfit of nearby readings. `variances` are
    those of the level that a visit would find, given the draw. `bonus` is what a visit would tell
    beyond its level, in nats.
    """

    shares: np.ndarray
    levels: np.ndarray
    variances: np.ndarray
    as_rewards: Callable[[np.ndarray], np.ndarray]
    bonus: np.ndarray | float = 0.0

    def information(self) -> np.ndarray:
        """The mutual information, in nats, between the candidate and a visit to each place.

        This is a lower bound for a mixture, by the Bhattacharyya distances between its draws. A
        plain variance would make far too much of one unlikely draw that foretells a high reading.
        """
        scaled = (self.levels / np.sqrt(8 * self.variances)).astype('f4')
        shares = self.shares.astype('f4')
        overlaps = np.array([shares @ np.exp(-(scaled - draw) ** 2) for draw in scaled])
        return -shares @ np.log(overlaps + 1e-12) + self.bonus

    def rewards(self, share: float) -> np.ndarray:
        """The reward at each place, as the `share` quantile over the draws."""
        order = np.argsort(self.levels, axis=0)
        at = (self.shares[order].cumsum(axis=0) >= share).argmax(axis=0)
        columns = np.arange(len(at))
        return self.as_rewards(self.levels[order[at, columns], columns])


class SourcePosterior(ABC):
    """The posterior of the sources. It is ready once `work` has run out, and then never changes.

    `found` are the sources that are more likely than not, and `further` is one more that may exist.
    """

    harmful: bool  # Nobody wants the robot to rest beside such a source.
    patience = 1.0  # A visit is still worth making for this many times less information than usual.
    negligible = 0.001  # The chance under which a source that has not shown earns no visit.
    # The radius in metres at which the search stops narrowing a source down, unless `source_radius`
    # is set. A smaller one is not worth a further dose.
    near_enough = 0.3

    def __init__(self, squares: np.ndarray) -> None:
        self.squares = squares
        self.sensor_doubts: list[Remark] = []  # Why the readings may not be in proportion.
        self.found: list[Candidate] = []
        self.further: Candidate | None = None
        self.is_whole = True  # The readings that there are suggest no source beyond those found.
        # The list must be complete down to this strength, unless no search of the floor is due.
        self.least_strength: float | None = None
        # The scans of the floor that it took. A dearer posterior is renewed less often.
        self.scans = 0

    @abstractmethod
    def work(self) -> Iterator[None]:
        """Compute the posterior, yielding between parts that each fit into a mission's step."""

    @abstractmethod
    def forecast(self, candidate: Candidate, places: np.ndarray) -> Forecast:
        """What the sensor would read at these places, by the draws of one candidate."""

    @abstractmethod
    def caveats(self) -> list[Remark]:
        """What the summary must say beside the sources."""

    def chance_on_the_floor(self, candidate: Candidate) -> float:
        return candidate.probability

    @property
    def candidates(self) -> list[Candidate]:
        return [*self.found, *filter(None, [self.further])]

    @property
    def named(self) -> list[Candidate]:
        """The sources to report: those found, or else a candidate that is likely enough."""
        return self.found or [each for each in self.candidates
                              if self.chance_on_the_floor(each) >= _WORTH_NAMING]
