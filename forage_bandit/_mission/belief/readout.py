"""What is believed, in the sensor's own units."""

from typing import Any

import numpy as np

from ..._bandits.beliefs.posterior import HIGH_GROUND
from ..._bandits.policies.decision import GoalBlock, Rated
from ..events import Decided, Spot
from ..inputs.robot_state import NEAR
from ..kriging.field_map import INTERVAL
from .situation import Situation


def spot_at(now: Situation, patch: int, probability: float) -> Spot:
    means = now.estimates
    deviations = now.belief.moments()[1]
    high = means >= means.min() + HIGH_GROUND * np.ptp(means)
    # The misfit counts twice, since readings that were taken in one pass share a whiff or an echo.
    reach = INTERVAL * now.belief.misfit ** 2 * now.belief.excess_noise(high) * deviations[patch]
    shift = _shift_at_waypoint(now, patch)
    value, *ends = _as_readings(now, means[patch] + np.array(
        [0, min(shift, 0) - reach, max(shift, 0) + reach])).tolist()
    return Spot(*now.patches.waypoint(patch), value, min(ends), max(ends), probability)


def decided(now: Situation, block: GoalBlock) -> Decided:
    """A number is None where nothing is known, as a flat prior's limit of an unread patch is."""
    def described(rated: Rated | None) -> dict[str, Any] | None:
        if rated is None:
            return None
        x, y = now.patches.waypoint(rated.arm)
        known = np.isfinite(rated.limit)
        estimate, limit = limits_as_readings(now, np.array([rated.estimate, rated.limit])).tolist()
        return {'x': x, 'y': y, 'estimate': estimate if known else None,
                'limit': limit if known else None}

    why = block.explained(range(now.patches.count))
    patches = {name: described(getattr(why, name)) for name in ('goal', 'best', 'runner_up')}
    return Decided(vars(why) | patches | {'rung': block.scores.rung},
                   limits_as_readings(now, block.scores.limits))


def limits_as_readings(now: Situation, limits: np.ndarray) -> np.ndarray:
    """They are not held to the sensor's range, which would hide their order."""
    return np.where(np.isfinite(limits), now.settings.sign * now.transform.undo(limits), np.nan)


def _shift_at_waypoint(now: Situation, patch: int) -> float:
    """A patch's estimate includes what was read in passing, but a sharp peak is claimed at a point.

    The slope to the neighbours bounds the difference, so that a wild reading does not count.
    """
    rows = now.field.believed().near(now.patches.waypoint(patch), NEAR).rewards()
    if not len(rows) or not now.settings.learns_sensor:
        return 0.0
    means = now.estimates
    slope = abs(means[now.patches.arms.neighbours(patch)] - means[patch]).max(initial=0)
    there = np.average(now.transform(rows['value']), weights=rows['count'])
    return float(np.clip(there - means[patch], -slope, slope))


def _as_readings(now: Situation, transformed: np.ndarray) -> np.ndarray:
    """In the sensor's units and range: counts are not negative, nor detections above one."""
    low, high = now.settings.valid_range or (-np.inf, np.inf)
    rows = now.log.rows()
    read = rows['value']
    if len(read) and read.min() >= 0 and (read.min() == 0 or now.transform.knee):
        low = max(low, 0.0)
        high = min(high, 1.0) if read.max() == 1 and np.isin(rows['top'], (0, 1)).all() else high
    return np.clip(now.settings.sign * now.transform.undo(transformed), low, high)
