"""A tour of few stops from which a set of doubts can be cleared."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

_MEND_EVERY = 6  # Decisions between two repairs of a tour whose next stop is still needed.
_LEAST_SAVING = 0.5  # Hops that a change of the order must save.
# This bounds stops times patches, so a large floor is planned a part at a time.
_MOST_DISTANCES = 500_000
_MOST_STOPS = 400


@dataclass(frozen=True)
class SetCover:
    """`covers[patch, doubt]` is 1 if a reading at the patch should clear that doubt."""

    covers: sparse.csr_matrix
    doubts: np.ndarray  # How much each doubt weighs.
    slack: float = 0.0  # The weight that may be left.
    stops: np.ndarray | bool = True  # The patches that may be a stop.

    def with_visits(self, patches: list[int]) -> 'SetCover':
        """This problem with more doubts, each of which only a visit to its own patch clears."""
        visits = sparse.csr_matrix((np.ones(len(patches)), (patches, range(len(patches)))),
                                   (self.covers.shape[0], len(patches)))
        return self.with_more(visits, np.ones(len(patches)))

    def with_more(self, covers: sparse.csr_matrix, doubts: np.ndarray) -> 'SetCover':
        if not len(doubts):
            return self
        return SetCover(sparse.hstack([self.covers, covers], 'csr'), np.r_[self.doubts, doubts],
                        self.slack, self.stops | (np.diff(covers.indptr) > 0))


@dataclass(frozen=True)
class Drivers:
    """Who drives a tour. An array has the hops to each patch, or infinity where none may stop."""

    robot: np.ndarray
    path: Callable[[int], list[int]]  # It gives the robot's way to a patch.
    end: np.ndarray | None = None  # The distances to where the robot goes afterwards.
    # Each mate's distances, by way of its present goal.
    mates: Callable[[], list[np.ndarray]] = list
    hasty: bool = False  # The map grows and more stops will turn up, so the nearest goes first.

    def stopping_at(self, stops: np.ndarray | bool) -> 'Drivers':
        return replace(self, robot=np.where(stops, self.robot, np.inf))


class Tour:
    """A greedy set cover of the doubts, ordered as a travelling salesman's path.

    It is mended as doubts come and go, and not made afresh, so that the robot keeps to it.
    """

    def __init__(self, ways: sparse.csr_matrix, stops: list[int],
                 tightness: np.ndarray | None = None) -> None:
        self._ways = ways
        self.stops = stops
        # A tighter patch is a stop only for doubts that no roomier one can clear.
        self._tightness = np.zeros(ways.shape[0], int) if tightness is None else tightness
        self._own: list[int] = []  # This robot's share of the stops, in order.
        self._distances: dict[int, np.ndarray] = {}
        self._most = int(np.clip(_MOST_DISTANCES // ways.shape[0], 8, _MOST_STOPS))
        self._asked = self._fewest = 0

    def next_stop(self, problem: SetCover, drivers: Drivers) -> int | None:
        if problem.doubts.sum() <= problem.slack:
            return None
        self._asked += 1
        head = self._own[0] if self._own else None
        left = int(np.count_nonzero(problem.doubts))
        done = (head is None or np.isinf(drivers.robot[head])
                or not problem.doubts[_covered(problem, head)].any())
        # Only progress allows a change of mind, so the robot cannot dither between two plans.
        if not done and left >= self._fewest:
            return head
        self._fewest = left
        if done or self._asked >= _MEND_EVERY:
            self._asked = 0
            self._mend(problem, drivers)
        # A stop is skipped if the way to the next one does its work.
        while (len(self._own) > 1 and np.isfinite(drivers.robot[self._own[1]])
               and self._missed(problem, drivers, 1) <= self._missed(problem, drivers, 0)):
            self.stops.remove(self._own.pop(0))
        return self._own[0] if self._own else None

    def _missed(self, problem: SetCover, drivers: Drivers, skipped: int) -> float:
        passed = np.zeros(problem.covers.shape[0])
        passed[self.stops[skipped:] + drivers.path(self._own[skipped])] = 1
        return float(problem.doubts[problem.covers.T @ passed == 0].sum().round(6))

    def _mend(self, problem: SetCover, drivers: Drivers) -> None:
        stops, kept = self._choose(problem, drivers)
        self._distances = {stop: self.distances_from(stop) for stop in stops}
        between = np.reshape([self._distances[stop][stops] for stop in stops], (len(stops),) * 2)
        mates = drivers.mates()
        starts = drivers.robot[stops]
        if not (mates or drivers.hasty) and 2 * kept > len(stops):
            # The order is kept, and the new stops are then moved into place.
            own = list(range(len(stops)))
        else:
            # The mates take it that this robot keeps its first stop.
            going = bool(mates and kept and self._own[:1] == stops[:1])
            own = _share(between, [starts, *(each[stops] for each in mates)], going)
        ends = np.zeros(len(stops)) if drivers.end is None else drivers.end[stops]
        own = own if drivers.hasty else shortened(own, between, starts, ends)
        others = [stops[each] for each in sorted(set(range(len(stops))) - set(own))]
        self._own = [stops[each] for each in own]
        self.stops = self._own + others

    def distances_from(self, patch: int) -> np.ndarray:
        if patch not in self._distances:
            self._distances[patch] = csgraph.dijkstra(self._ways, indices=patch).astype(np.float32)
        return self._distances[patch]

    def _choose(self, problem: SetCover, drivers: Drivers) -> tuple[list[int], int]:
        """The old stops that still serve, then each that clears most; and how many are old."""
        left = problem.doubts.copy()
        stops = []
        from_robot = drivers.robot
        for stop in self.stops:
            covered = _covered(problem, stop)
            if np.isfinite(from_robot[stop]) and left[covered].any():
                stops.append(stop)
                left[covered] = 0
        kept = len(stops)
        for patch in drivers.path(stops[0]) if stops else ():
            left[_covered(problem, patch)] = 0
        useful = np.flatnonzero((problem.covers @ problem.doubts > 0) & np.isfinite(from_robot))
        useful = useful[np.argsort(from_robot[useful], kind='stable')][:6 * self._most]
        covers = problem.covers[useful]
        tightness = self._tightness[useful]
        while len(useful) and len(stops) < self._most and left.sum() > problem.slack:
            gains = (covers @ left).round(6)
            if not gains.any():
                break
            gains[tightness > tightness[gains > 0].min()] = 0
            stops.append(int(useful[gains.argmax()]))
            left[_covered(problem, stops[-1])] = 0
        return stops, kept


def _covered(problem: SetCover, patch: int) -> np.ndarray:
    return problem.covers.indices[problem.covers.indptr[patch]:problem.covers.indptr[patch + 1]]


def _share(between: np.ndarray, starts: list[np.ndarray], first_is_ours: bool) -> list[int]:
    """The first driver's stops, if whoever can reach one soonest takes it, again and again."""
    arrivals = np.array(starts, float)
    own = []
    taken = np.zeros(len(between))
    for turn in range(len(between)):
        driver, stop = (0, 0) if first_is_ours and not turn else divmod(
            int((arrivals + taken).argmin()), len(between))
        arrivals[driver] = arrivals[driver, stop] + between[stop]
        taken[stop] = np.inf
        own += [] if driver else [stop]
    return own


def shortened(order: list[int], between: np.ndarray, starts: np.ndarray,
              ends: np.ndarray) -> list[int]:
    """2-opt and Or-opt: reverse a stretch or move a stop, for as long as that saves something."""
    count = len(between)
    table = np.zeros((count + 2, count + 2), np.float32)
    table[:count, :count] = between
    table[count, :count] = table[:count, count] = starts
    table[count + 1, :count] = table[:count, count + 1] = ends
    path = [count, *order, count + 1]
    while len(order) > 1:
        gaps = table[np.ix_(path, path)]
        legs = gaps.diagonal(1)
        reversals = np.triu(legs[:, None] + legs - gaps[:-1, :-1] - gaps[1:, 1:], 2)
        moves = ((legs[:-1] + legs[1:] - gaps.diagonal(2))[:, None]
                 + legs - gaps[1:-1, :-1] - gaps[1:-1, 1:])
        stops = np.arange(len(moves))
        moves[stops, stops] = moves[stops, stops + 1] = 0
        if max(reversals.max(), moves.max()) < _LEAST_SAVING:
            break
        if reversals.max() >= moves.max():
            first, last = divmod(int(reversals.argmax()), len(legs))
            path[first + 1:last + 1] = path[last:first:-1]
        else:
            stop, leg = divmod(int(moves.argmax()), len(legs))
            path.insert(leg + 1 if leg <= stop else leg, path.pop(stop + 1))
    return path[1:-1]
