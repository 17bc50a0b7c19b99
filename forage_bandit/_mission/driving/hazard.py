"""The floor that `avoid_above` closes to the robot, and the least harmful ways across it."""

import numpy as np
from scipy.sparse import csgraph

from ..belief.search import Search
from ..evidence.records import Kind
from ..sources.tracker import SourceTracker

_CAUTION = 0.75  # This quantile of what the sources may give is the reading to expect.


class Hazard:
    def __init__(self, search: Search, sources: SourceTracker) -> None:
        self._search, self._sources = search, sources
        self._expected: tuple[object, np.ndarray] = None, np.zeros(0)
        self._way: tuple[object, list[int]] = None, []

    def expected(self) -> np.ndarray:
        """The reward at each patch: the higher of its readings' mean and what is foretold."""
        search, posterior = self._search, self._sources.posterior
        made_from = search.patches, search.belief.steps, posterior, search.log.records()
        if self._expected[0] != made_from:
            patches, rows = search.patches, search.believed().rewards()
            at = patches.cells.locate_all(np.column_stack([rows['x'], rows['y']])) + 1
            counts, totals = (np.bincount(at, each, patches.count + 1)[1:]
                              for each in (rows['count'], rows['count'] * rows['value']))
            rewards = np.where(counts > 0, totals / np.maximum(counts, 1e-9), -np.inf)
            if posterior and posterior.found:
                rewards = np.maximum(rewards, self._sources.expected(_CAUTION))
            for record in search.log.own(Kind.OVER_RANGE):
                rewards[patches.closest((record.x, record.y))] = np.inf
            if not (posterior and posterior.found):
                rewards = _with_unread(rewards, patches.arms.steps)
            self._expected = made_from, rewards
        return self._expected[1]

    def too_high(self) -> np.ndarray:
        settings = self._search.settings
        if settings.avoid_above is None:
            return np.zeros(self._search.patches.count, bool)
        return self.expected() > settings.sign * settings.avoid_above

    def way(self, here: int, goal: int | None = None) -> list[int]:
        """The patches to a goal, or else to the nearest floor that is not too high.

        It crosses as little high floor as it can, and of that the lowest.
        """
        search, rewards, high = self._search, self.expected(), self.too_high()
        if self._way[0] != (made_from := (self._expected[0], search.floor, here, goal)):
            ranks = rewards.argsort().argsort() / len(rewards)
            assert search.patches.arms.links is not None
            links = search.patches.arms.links.copy()
            links.data *= np.where(search.floor.walled_off, np.inf,
                                   1 + len(high) * high * (1 + ranks))[links.indices]
            costs, previous = csgraph.dijkstra(links, indices=here, return_predecessors=True)
            if goal is None:
                # Floor that was read is known to be low, so it is worth a few more steps.
                unread = 3 * search.settings.patch_size * (search.belief.weights == 0)
                goal = int(np.where(high, np.inf, costs + unread).argmin())
                if high[goal] or np.isinf(costs[goal]):
                    goal = int(np.where(np.isfinite(costs), ranks, np.inf).argmin())
            path = []
            while goal != here and np.isfinite(costs[goal]):
                path.append(goal)
                goal = int(previous[goal])
            self._way = made_from, path[::-1]
        return self._way[1]


def _with_unread(rewards: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """With no physics to go by, an unread patch is expected to be as high as its highest neighbour.

    A smooth belief would not do, since it falls back toward the mean where a source lies ahead.
    """
    beside = np.full(len(rewards), -np.inf)
    np.maximum.at(beside, steps[0], rewards[steps[1]])
    return np.where(np.isneginf(rewards), beside, rewards)
