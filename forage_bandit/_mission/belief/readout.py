"""What is believed, in the sensor's own units."""

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.beliefs.outlook import TOLERANCE
from ..events import BestSpot, Spot
from ..inputs.robot_state import NEAR
from ..records import Jump, silent_places
from ..searches.ridge import ridge_length, share_of_one_spot
from .search import Search

INTERVAL = 1.959964  # A 95% interval reaches so many standard deviations to each side.


def estimates(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's estimated reading and its standard deviation; nan where nothing is known."""
    means = search.estimates()
    deviations = search.belief.moments()[1]
    transform = search.transform
    known = np.isfinite(deviations)
    return (np.where(known, _as_readings(search, means), np.nan),
            np.where(known, deviations * transform.stretch(transform.undo(means)), np.nan))


def intervals(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high end of each patch's 95% interval."""
    reach = INTERVAL * search.belief.misfit ** 2 * search.belief.moments()[1]
    reach = np.where(np.isfinite(reach), reach, np.nan)
    ends = [_as_readings(search, search.estimates() + side * reach) for side in (-1, 1)]
    return np.minimum(*ends), np.maximum(*ends)


def best_spot(search: Search, unsettled: bool = False) -> BestSpot | None:
    """The best patch, with the probability that no other beats it.

    No reading rules out a higher peak while the team's sensors are `unsettled`, the pose has
    jumped, the map may go on without end, or the sensor may have been swamped.
    """
    if (patch := search.best_patch()) is None:
        return None
    edges = search.floor.edges * (search.searched & search.settings.explore)
    unseen = float(edges.sum() / (search.patches.areas[search.searched].sum() or np.inf))
    if (unsettled or search.log.still_open(Jump) or edges[search.patches.endless].any()
            or _may_be_swamped(search)):
        unseen = max(unseen, 1.0)
    share = share_of_one_spot(search, ridge_length(search))
    return BestSpot(**vars(spot_at(search, patch, share * search.outlook().probability(unseen))),
                    tolerance=search.tolerance())


def _may_be_swamped(search: Search) -> bool:
    """Whether the sensor falls silent at some place toward which the field has not faded."""
    silent = silent_places(search.log.records())
    if not silent:
        return False
    read = search.belief.weights > 0
    means = search.estimates()[read]
    beside = means[cKDTree(search.patches.waypoints[read]).query(silent)[1]]
    usual = np.median(means)
    return bool(beside.max() > usual - TOLERANCE * (means.max() - usual))


def spot_at(search: Search, patch: int, probability: float) -> Spot:
    belief = search.belief
    means = search.estimates()
    deviations = search.belief.moments()[1]
    # The misfit counts twice, since readings that were taken in one pass share a whiff or an echo.
    reach = INTERVAL * belief.misfit ** 2 * belief.excess_at_top() * deviations[patch]
    shift = _shift_at_waypoint(search, patch)
    value, *ends = _as_readings(search, means[patch] + np.array(
        [0, min(shift, 0) - reach, max(shift, 0) + reach])).tolist()
    return Spot(*search.patches.waypoint(patch), value, min(ends), max(ends), probability)


def _shift_at_waypoint(search: Search, patch: int) -> float:
    """A patch's estimate includes what was read in passing, but a sharp peak is claimed at a point.

    The slope to the neighbours bounds the difference, so that a wild reading does not count.
    """
    rows = search.believed().near(search.patches.waypoint(patch), NEAR).rewards()
    if not len(rows) or not search.settings.learns_sensor:
        return 0.0
    means = search.estimates()
    slope = abs(means[search.patches.arms.neighbours(patch)] - means[patch]).max(initial=0)
    there = np.average(search.transform(rows['value']), weights=rows['count'])
    return float(np.clip(there - means[patch], -slope, slope))


def _as_readings(search: Search, transformed: np.ndarray) -> np.ndarray:
    """In the sensor's units and range: counts are not negative, nor detections above one."""
    low, high = search.settings.valid_range or (-np.inf, np.inf)
    read = (rows := search.log.store.rows())['value']
    if len(read) and read.min() >= 0 and (read.min() == 0 or search.transform.knee):
        low = max(low, 0.0)
        high = min(high, 1.0) if read.max() == 1 and np.isin(rows['top'], (0, 1)).all() else high
    return np.clip(search.settings.sign * search.transform.undo(transformed), low, high)
