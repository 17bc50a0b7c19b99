"""The route that leaves the least error in a map, of all that have a given length.

Each patch has an *information*, which every piece of track adds to, and the more the nearer it
passes. Its error's variance is its weight over the root of that, and so grows with the square of
the distance to the track. The route is improved a little at each decision. Lengths are in hops.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph

from ...._bandits.policies.tour import shortened
from ...arrays import distances
from ...floor.patch_map import PatchMap

MOST_PATCHES = 3000  # The route keeps the distances between all of them.
_ON_TRACK = 0.3  # The track itself has the error that this square of a distance adds.
_LEAST_INFORMATION = 1e-4  # The error stops growing some ten hops from all readings.
_OCTILE = 1.085  # A way along links and diagonals is at most this many times the straight line.
_APART = 1.5  # The least length of a leg. With shorter ones, the robot would do little but turn.
_SHIFT = 2.3  # The farthest that a stop moves at once.
_MOVES = 8000  # The stops that are added or moved at one decision, times the patches.


class MapRoute:
    """It is planned on one map. `left` is the length that it may still have."""

    def __init__(self, patches: PatchMap) -> None:
        self._patches = patches
        self.left = 0.0
        self._here: int | None = None
        self._stops: list[int] = []  # The first is the goal that the robot is driving to.
        self._rows: dict[int, np.ndarray] = {}
        self._turn = 0  # The index of the stop that was last tried elsewhere.
        self._driven = np.zeros(patches.count)
        self._read = np.full(patches.count, _LEAST_INFORMATION, np.float32)
        self._information = self._weights = self._read
        self._open = np.zeros(patches.count, bool)

    def next_stop(self, here: int, driven: np.ndarray, weights: np.ndarray,
                  open_: np.ndarray) -> int | None:
        """`driven` is the track in each patch so far. Only the `open_` patches may be stops."""
        self._open = open_
        self._weights = weights.astype(np.float32)
        new = np.flatnonzero(driven != self._driven).tolist()
        self._read += (driven - self._driven)[new] @ (self._hops(new) ** 2 + _ON_TRACK) ** -2.5
        self._driven = driven
        from_here = self._hops([here])[0]
        self.left -= 0.0 if self._here is None else from_here.item(self._here)
        self._here = here
        # The robot keeps to its goal, or it would zigzag. The plan is of what comes after that.
        stops = [stop for stop in self._stops if open_[stop]] or [here]
        if from_here[stops[0]] > self.left:
            stops[0] = here
        self._stops = self._reordered(stops)
        self._information = self._read + self._along([here, *self._stops[:-1]], self._stops).sum(0)
        self._improve(max(self.left - from_here.item(stops[0]), 0) + 1)
        self._stops = self._reordered(self._stops)
        while self._stops[:1] == [here]:
            del self._stops[0]
        return next(iter(self._stops), None)

    def _improve(self, budget: float) -> None:
        moves = _MOVES // self._patches.count
        for _ in range(moves):
            if not self._insert(budget):
                break
        length = sum(self._hops([start]).item(end) for start, end in pairwise(self._stops))
        # What a hop is worth in error. It rises steeply once the route is too long.
        price = float(self._error(self._information)) / (2 * budget) * (length / budget) ** 4
        for _ in range(moves):
            if len(self._stops) > 1:
                self._turn = self._turn % (len(self._stops) - 1) + 1
                self._shift(self._turn, price)

    def _error(self, information: np.ndarray) -> np.ndarray:
        return np.asarray(information.clip(_LEAST_INFORMATION) ** -0.5 @ self._weights)

    def _insert(self, budget: float) -> bool:
        """Add the stop that takes most off the error for its detour; return whether any fits."""
        stops = self._stops
        hops = self._hops(stops)
        legs = hops[range(len(stops) - 1), stops[1:]]
        detours = np.r_[hops[:-1] + hops[1:] - legs[:, None], hops[-1:]]
        least = detours.min(axis=0)
        fitting = self._open & (legs.sum() + least <= budget) & (hops.min(axis=0) > _APART) & (
            least > _ON_TRACK)
        if not fitting.any():
            return False
        footprints = self._patches.arms.footprints
        before = self._information.clip(_LEAST_INFORMATION)[:, None]
        after = before + 4 / 3 / (np.arange(footprints.rings) ** 2 + _ON_TRACK) ** 2
        gains = footprints.summed(self._weights[:, None] * (before ** -0.5 - after ** -0.5))
        stop = int(np.where(fitting, gains / (least + _APART), -1).argmax())
        at = int(detours[:, stop].argmin()) + 1
        without, with_it = self._by_way_of(stops[at - 1], [stops[at - 1], stop], stops[at:at + 1])
        self._information = self._information + with_it - without
        stops.insert(at, stop)
        return True

    def _shift(self, at: int, price: float) -> None:
        """Move a stop to where it serves best for the way, or drop it."""
        start, stop, *end = self._stops[at - 1:at + 2]
        beside = self._hops([start, *end])
        near = self._open & (self._hops([stop])[0] <= _SHIFT) & (beside.min(axis=0) > _APART)
        # To go by way of the stop before is to have no stop.
        options = [stop, start, *np.flatnonzero(near).tolist()]
        added = self._by_way_of(start, options, end)
        information = self._information - added[0] + added
        best = int((self._error(information) + price * beside[:, options].sum(axis=0)).argmin())
        self._information = information[best]
        self._stops[at:at + 1] = [] if options[best] == start else [options[best]]

    def _reordered(self, stops: list[int]) -> list[int]:
        first, *rest = stops
        hops = self._hops(stops)[:, rest]
        order = shortened(list(range(len(rest))), hops[1:], hops[0], np.zeros(len(rest)))
        return [first, *(rest[each] for each in order)]

    def _by_way_of(self, start: int, stops: list[int], end: list[int]) -> np.ndarray:
        """For [stop, patch], the information from the legs to it and on. The last has no `end`."""
        information = self._along([start] * len(stops), stops)
        return information + self._along(stops, end * len(stops)) if end else information

    def _along(self, starts: list[int], ends: list[int]) -> np.ndarray:
        """For [leg, patch], the integral along the leg of the distance to the power of -5."""
        from_start = self._hops(starts)
        lengths = np.maximum(from_start[range(len(starts)), ends], 1e-3)[:, None]
        foot = (from_start ** 2 - self._hops(ends) ** 2 + lengths ** 2) / (2 * lengths)
        across = np.maximum(from_start ** 2 - foot ** 2, 0) + _ON_TRACK
        first, last = (each / np.sqrt(across + each ** 2) for each in (foot, lengths - foot))
        return (first * (3 - first ** 2) + last * (3 - last ** 2)) / (3 * across ** 2)

    def _hops(self, sources: list[int]) -> np.ndarray:
        """For [source, patch], the length of the way, which is a straight line in the open."""
        patches = self._patches
        for source in sources:
            if source not in self._rows:
                straight = distances(patches.waypoints, patches.waypoints[source])
                ways = csgraph.dijkstra(patches.ways, indices=source)
                self._rows[source] = np.maximum(straight / patches.cells.patch_size,
                                                ways / _OCTILE).astype(np.float32)
        return np.reshape([self._rows[each] for each in sources], (-1, patches.count))
