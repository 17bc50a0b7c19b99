"""The open edges of the map, behind which there may be more floor."""

import numpy as np

from ..._bandits.arms import Routes
from ..._bandits.papers.graphical import Decision
from ..belief.search import Search
from .tour import Errand


class Frontiers:
    def __init__(self, search: Search) -> None:
        self._search = search

    def added_to(self, errand: Errand, hops: np.ndarray) -> Errand:
        """Add the open edges of the map to an errand, each weighted by the patches behind it.

        An edge with no known walls round it weighs so much that a tour never skips it.

        A look from the next patch may open it. If that does not, the robot goes closer.
        """
        search = self._search
        beyond = search.floor.unexplored * np.isfinite(hops)
        if not len(edges := np.flatnonzero(beyond)):
            return errand
        covers = search.patches.arms.footprints.covers(search.belief.weights == 0,
                                                       np.where(beyond, 1, -1))
        doubts = beyond / search.settings.patch_size ** 2 + search.patches.endless * errand.slack
        return errand.with_more(covers[:, edges], doubts[edges])

    def endless(self, hops: np.ndarray) -> bool:
        """Whether some edge that can be reached has no known walls round what lies behind it."""
        search = self._search
        return bool((search.patches.endless & (search.floor.unexplored > 0)
                     & np.isfinite(hops)).any())

    def nearest(self, among: np.ndarray, hops: np.ndarray, routes: Routes) -> Decision | None:
        edges = np.where(among & (self._search.floor.unexplored > 0), hops, np.inf)
        if np.isinf(edges.min()):
            return None
        return Decision(self.kept_moving(int(edges.argmin()), hops), routes, 'frontier')

    def kept_moving(self, stop: int, hops: np.ndarray) -> int:
        """The stop, or its least-read neighbour if the robot already stands there at an open edge.

        SLAM takes scans only while the robot moves, so the robot steps aside and back.
        """
        search = self._search
        if stop != search.policy.position or not search.floor.unexplored[stop]:
            return stop
        return min((patch for patch in search.patches.arms.neighbours(stop).tolist()
                    if np.isfinite(hops[patch])), key=search.belief.weights.item, default=stop)

    def toward_polygon(self) -> Decision | None:
        """If the polygon lies wholly beyond the map, the edge that leads most nearly there."""
        search = self._search
        policy = self._search.policy
        if search.searched.any():
            return None
        corners = np.reshape(search.settings.search_polygon, (-1, 2))
        routes = policy.routes()
        metres = np.hypot(*(search.patches.waypoints - corners.mean(axis=0)).T)
        costs = np.where(search.floor.edges > 0,
                         routes.hops + 2 * metres / search.settings.patch_size, np.inf)
        return Decision(int(costs.argmin()) if np.isfinite(costs.min()) else policy.position,
                        routes, 'frontier')
