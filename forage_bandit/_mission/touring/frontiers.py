"""The open edges of the map, behind which there may be more floor."""

import numpy as np

from ..._bandits.arms import Routes
from ..._bandits.policies.tour import SetCover
from ..arrays import distances
from ..belief.situation import Situation
from .decision import Decision


def with_frontiers(now: Situation, problem: SetCover, hops: np.ndarray) -> SetCover:
    """Add the open edges of the map to a set cover, each weighted by the patches behind it.

    An edge with no known walls round it weighs so much that a tour never skips it.

    A look from the next patch may open it. If that does not, the robot goes closer.
    """
    beyond = now.floor.unexplored * np.isfinite(hops)
    edges = np.flatnonzero(beyond)
    if not len(edges):
        return problem
    covers = now.patches.arms.footprints.covers(~now.read,
                                                np.where(beyond, 1, -1))
    doubts = beyond / now.settings.patch_size ** 2 + now.patches.endless * problem.slack
    return problem.with_more(covers[:, edges], doubts[edges])


def goes_on_without_end(now: Situation, hops: np.ndarray) -> bool:
    """Whether some edge that can be reached has no known walls round what lies behind it."""
    return bool((now.patches.endless & (now.floor.unexplored > 0)
                 & np.isfinite(hops)).any())


def nearest_frontier(now: Situation, among: np.ndarray, hops: np.ndarray,
                     routes: Routes) -> Decision | None:
    edges = np.where(among & (now.floor.unexplored > 0), hops, np.inf)
    if np.isinf(edges.min()):
        return None
    return Decision(kept_moving(now, int(edges.argmin()), hops), routes, 'frontier')


def kept_moving(now: Situation, stop: int, hops: np.ndarray) -> int:
    """The stop, or its least-read neighbour if the robot already stands there at an open edge.

    SLAM takes scans only while the robot moves, so the robot steps aside and back.
    """
    if stop != now.policy.position or not now.floor.unexplored[stop]:
        return stop
    return min((patch for patch in now.patches.neighbours(stop)
                if np.isfinite(hops[patch])), key=now.belief.weights.item, default=stop)


def toward_polygon(now: Situation) -> Decision | None:
    """If the polygon lies wholly beyond the map, the edge that leads most nearly there."""
    if now.floor.searched.any():
        return None
    corners = np.reshape(now.settings.search_polygon, (-1, 2))
    routes = now.policy.routes()
    metres = distances(now.patches.waypoints, corners.mean(axis=0))
    costs = np.where(now.floor.edges > 0,
                     routes.hops + 2 * metres / now.settings.patch_size, np.inf)
    return Decision(int(costs.argmin()) if np.isfinite(costs.min()) else now.policy.position,
                    routes, 'frontier')
