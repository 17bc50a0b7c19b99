"""The floor that `avoid_above` or a silent sensor closes, and the least harmful ways across it."""

import numpy as np
from scipy.sparse import csgraph

from ..._bandits.policies.goals import NEARBY
from ..._checks import Point
from ..arrays import greatest, parts_of, places
from ..belief.situation import Situation
from ..cache import cached_by
from ..floor.patch_map import PatchMap
from ..records import AtReading, BadSensor, Hazard, Silent, of_kind
from ..searches.search import Search

_CAUTION = 0.75  # This quantile of what the sources may give is the reading to expect.


class ClosedFloor:
    def __init__(self, search: Search) -> None:
        self._search = search

    def _version(self, now: Situation) -> object:
        return now.patches, now.field.version, now.log.records_version, self._search.model_version

    @cached_by(_version)
    def expected(self, now: Situation) -> np.ndarray:
        """The reward to expect at each patch: the highest of what was read there and is forecast.

        Readings count though the belief has dropped them, since a doubt makes no floor safe.
        """
        sign = now.settings.sign
        own = now.log.rows()
        shared = now.field.shared.rows()
        rewards = np.maximum(_last_read(now.patches, own, sign * now.field.model.values(own)),
                             _last_read(now.patches, shared, shared['value']))
        for patch, record in self._marked(now, Hazard):
            rewards[patch] = max(rewards[patch], sign * record.value)
        forecast = self._search.forecast(now, _CAUTION)
        if forecast is None:
            return _with_unread(rewards, now.patches.arms.steps)
        return np.maximum(rewards, forecast)

    def _marked(self, now: Situation, kind: type[AtReading]) -> list[tuple[int, AtReading]]:
        """The team's records of a kind, each with its patch. A faulty sensor closes no floor."""
        records = now.log.records()
        faulty = {each.about for each in of_kind(BadSensor, records)}
        marked = [(now.patches.nearest(each.point), each) for each in of_kind(kind, records)
                  if each.about not in faulty]
        return [(patch, record) for patch, record in marked if patch is not None]

    @cached_by(_version)
    def closed(self, now: Situation) -> np.ndarray:
        """A mask of the patches that are too high, or where the sensor falls silent."""
        levels = np.where(now.read, 0, -np.inf)
        if silent := [patch for patch, _ in self._marked(now, Silent)]:
            levels[silent] = 1
            levels = _with_unread(levels, now.patches.arms.steps)
        return (levels > 0) | self._too_high(now)

    def _too_high(self, now: Situation) -> np.ndarray:
        """A mask of the patches beyond `avoid_above`.

        It includes the small pockets among them, in which a robot would be trapped.
        """
        if now.settings.avoid_above is None:
            return np.zeros(now.patches.count, bool)
        assert now.patches.arms.links is not None
        high = self.expected(now) > now.settings.sign * now.settings.avoid_above
        low = np.flatnonzero(~high)
        parts = parts_of(now.patches.arms.links, low)
        sizes = np.bincount(parts)
        high[low] = (sizes[parts] <= NEARBY) & (sizes[parts] < sizes.max(initial=0))
        return high

    def short_of(self, now: Situation, point: Point) -> Point:
        """The point, or if that is closed, the nearest waypoint that is not."""
        patches = now.patches
        high = self.closed(now)
        if high.all() or not high[patches.closest(point)]:
            return point
        shut_off = now.floor.shut_off * len(high) * now.settings.patch_size
        return patches.waypoint(int(np.where(high, np.inf,
                                             patches.metres_to(point) + shut_off).argmin()))

    @cached_by(lambda self, now, *ends: (self._version(now), now.floor, ends))
    def way(self, now: Situation, here: int, goal: int | None = None) -> list[int]:
        """The patches to a goal, or else to the nearest floor that is open.

        It crosses as little closed floor as it can, and of that the lowest. Unread floor may be far
        higher than is expected, so a robot that backs out keeps to what has been read.
        """
        rewards = self.expected(now)
        high = self.closed(now)
        ranks = rewards.argsort().argsort() / len(rewards)
        unread = ~now.read & (high | (goal is None))
        tolls = 1 + len(high) * (high + len(high) * unread) * (1 + ranks)
        # A route to a goal may not cut the corner of a closed patch, so it has no diagonals.
        links = now.patches.ways if goal is None else now.patches.arms.links
        assert links is not None
        links = links.copy()
        links.data *= np.where(now.floor.walled_off, np.inf, tolls)[links.indices]
        costs, previous = csgraph.dijkstra(links, indices=here, return_predecessors=True)
        if goal is None:
            goal = int(np.where(high, np.inf, costs).argmin())
            if high[goal] or np.isinf(costs[goal]):
                goal = int(np.where(np.isfinite(costs), ranks, np.inf).argmin())
        path = []
        while goal != here and np.isfinite(costs[goal]):
            path.append(goal)
            goal = int(previous[goal])
        return path[::-1]


def _last_read(patches: PatchMap, rows: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """The mean reward of each patch's last pull, or -inf. The mates' rows all count as one pull."""
    at = patches.locate_all(places(rows)) + 1
    last = greatest(at, rows['pull'], patches.count + 1)
    weights = rows['count'] * (rows['pull'] == last[at])
    counts, totals = (np.bincount(at, each, patches.count + 1)[1:]
                      for each in (weights, weights * rewards))
    return np.where(counts > 0, totals / np.maximum(counts, 1e-9), -np.inf)


def _with_unread(rewards: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Fill in each unread patch with its highest neighbour's reward, for when no source is known.

    A smooth belief would not do, since it falls back toward the mean where a source lies ahead.
    """
    beside = greatest(steps[0], rewards[steps[1]], len(rewards))
    return np.where(np.isneginf(rewards), beside, rewards)
