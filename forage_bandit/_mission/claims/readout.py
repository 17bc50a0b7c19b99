"""What is believed, in the sensor's own units."""

import numpy as np

from ..._bandits.beliefs.best import assess
from ..._tuning import TUNING
from ..events import BestSpot, Spot
from ..evidence.records import Kind
from ..search import Search
from .leads import leads, loose_ends

INTERVAL = 1.959964  # standard deviations to each side, for 95%


def estimates(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's estimated reading and its standard deviation; nan where nothing is known."""
    means, deviations, warp = search.estimates(), search.belief.moments()[1], search.warp
    known = np.isfinite(deviations)
    return (np.where(known, _as_readings(search, means), np.nan),
            np.where(known, deviations * warp.stretch(warp.undo(means)), np.nan))


def best_spot(search: Search, unsettled: bool = False) -> tuple[BestSpot, float] | None:
    """With its tolerance on the belief's scale."""
    patch = search.best_patch()
    if patch is None:
        return None
    (means, deviations), warp = search.belief.moments(), search.warp
    top, rest = warp.undo(means[patch]), means[np.isfinite(deviations)]
    height = min(top - warp.undo(rest).mean(), (means[patch] - rest.mean()) * warp.stretch(top))
    share = TUNING.lagging_tolerance if search.settings.lags else TUNING.tolerance
    tolerance = search.settings.tolerance or share * max(0.0, float(height))
    best = assess(search.belief, float(warp(top + tolerance) - warp(top)), cautious=True,
                  among=search.floor.candidates, readable=search.policy.wanted,
                  narrow=search.settings.thorough, arm=patch)
    assert best is not None
    edges = search.floor.edges * (search.searched & search.settings.explore)
    beyond, known = edges.sum(), search.patches.areas[search.searched].sum()
    probability = best.probability * float(known / (known + beyond)) ** TUNING.caution
    if (unsettled or search.log.still_open(Kind.JUMP) or edges[search.patches.endless].any()
            or leads(search, patch) or loose_ends(search, patch)):
        probability *= TUNING.unsettled
    return BestSpot(**vars(spot_at(search, patch, probability)),
                    tolerance=tolerance), best.tolerance


def spot_at(search: Search, patch: int, probability: float) -> Spot:
    belief, means, deviations = search.belief, search.estimates(), search.belief.moments()[1]
    # Once more than a policy's: readings that were taken in one pass share their whiff or echo.
    reach = INTERVAL * belief.misfit ** 2 * belief.noise.excess_at_top() * deviations[patch]
    shift = _shift_at_waypoint(search, patch)
    value, *ends = _as_readings(search, means[patch] + np.array(
        [0, min(shift, 0) - reach, max(shift, 0) + reach])).tolist()
    return Spot(*search.patches.waypoint(patch), value, min(ends), max(ends), probability)


def _shift_at_waypoint(search: Search, patch: int) -> float:
    """A patch's estimate includes what was read in passing, but a sharp peak is claimed at a point.

    The slope to the neighbours bounds the difference, so that a wild reading does not count.
    """
    rows = search.believed().near(search.patches.waypoint(patch), TUNING.near).rewards()
    if not len(rows) or not search.settings.learns_sensor:
        return 0.0
    means = search.estimates()
    slope = abs(means[search.patches.arms.neighbours(patch)] - means[patch]).max(initial=0)
    there = np.average(search.warp(rows['value']), weights=rows['count'])
    return float(np.clip(there - means[patch], -slope, slope))


def _as_readings(search: Search, warped: np.ndarray) -> np.ndarray:
    """Within what the sensor can read: counts are not negative, nor detections above one."""
    low, high = search.settings.valid_range or (-np.inf, np.inf)
    read = (rows := search.log.store.rows())['value']
    if len(read) and read.min() >= 0 and (read.min() == 0 or search.warp.knee):
        low = max(low, 0.0)
        high = min(high, 1.0) if read.max() == 1 and np.isin(rows['top'], (0, 1)).all() else high
    return np.clip(search.settings.sign * search.warp.undo(warped), low, high)
