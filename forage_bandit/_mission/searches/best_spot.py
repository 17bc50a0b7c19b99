"""The best spot, which the status of every search names."""

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.beliefs.outlook import TOLERANCE
from ..belief.readout import spot_at
from ..belief.situation import Situation
from ..events import BestSpot
from ..records import Jump, silent_places
from ..sensor.contradictions import WARM_UP


def best_spot(now: Situation, unsettled: bool = False) -> BestSpot | None:
    """The best patch, with the probability that no other beats it.

    No reading rules out a higher peak while the team's sensors are `unsettled`, the pose has
    jumped, the map may go on without end, or the sensor may have been swamped.
    """
    if (patch := now.best_patch) is None:
        return None
    edges = now.floor.edges * (now.floor.searched & now.settings.explore)
    unseen = float(edges.sum() / (now.patches.areas[now.floor.searched].sum() or np.inf))
    if (unsettled or now.log.still_open(Jump) or edges[now.patches.endless].any()
            or now.best_is_a_bound or _may_be_swamped(now)):
        unseen = max(unseen, 1.0)
    return BestSpot(**vars(spot_at(now, patch, now.outlook.probability(unseen))),
                    tolerance=now.tolerance)


def may_be_warm_up(now: Situation) -> bool:
    """Whether the best patch was mostly read at the start, when a cold sensor may read too high.

    A robot is on its way back there in any case. A survey cannot go back, and is not asked this.
    """
    if now.best_patch is None or not now.settings.learns_sensor:
        return False
    there = now.field.believed().near(now.patches.waypoint(now.best_patch), now.settings.patch_size)
    early = there.rows['pull'] < min(WARM_UP, now.pulls / 2)
    return bool(not len(there.shared) and 2 * np.count_nonzero(early) > len(early))


def _may_be_swamped(now: Situation) -> bool:
    """Whether the sensor falls silent at some place toward which the field has not faded."""
    silent = silent_places(now.log.records())
    if not silent:
        return False
    read = now.read
    means = now.estimates[read]
    beside = means[cKDTree(now.patches.waypoints[read]).query(silent)[1]]
    usual = np.median(means)
    return bool(beside.max() > usual - TOLERANCE * (means.max() - usual))
