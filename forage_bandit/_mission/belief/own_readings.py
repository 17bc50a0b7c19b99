"""How far a patch's estimate may lie from its own readings.

The belief is smooth, and averages on a logarithmic scale. Both make too little of a leak or a plume
that is narrower than a patch.
"""

import numpy as np

from ..._bandits.beliefs.history import lone_spikes, residuals
from ..._bandits.beliefs.noise import FEWEST_RESIDUALS, SIGNIFICANT, Noise, usual_size
from ..arrays import greatest, grouped, places
from ..evidence.readings import SIDE
from ..floor.patch_map import PatchMap
from .transform import Transform


def bounds(rows: np.ndarray, patches: PatchMap, transform: Transform, noise: Noise,
           means: np.ndarray) -> np.ndarray:
    """The least and the greatest estimate of each patch, on the belief's scale.

    `rows` hold rewards. A spike that other readings at its very place belie is left out, and no
    single reading can set a bound against the belief's `means`, since it may be a glitch.
    """
    at = patches.locate_all(places(rows))
    usual = (at >= 0) & (rows['spike'] == 0)
    rows = rows[usual]
    at = at[usual]
    squares = grouped(rows['x'] // SIDE, rows['y'] // SIDE)
    kept = ~lone_spikes(squares, transform(rows['value']), rows['count'], noise.long_run())
    at = at[kept]
    values = rows['value'][kept]
    counts = rows['count'][kept]
    weights, totals = (np.bincount(at, each, patches.count) for each in (counts, counts * values))
    result = np.outer([-np.inf, np.inf], np.ones(patches.count))
    several = np.flatnonzero(weights > 1.5)
    own = transform(totals[several] / weights[several])
    errors = _noise_within(at, transform(values), counts, means, noise) / weights[several] ** 0.5
    for side, sign in enumerate((1, -1)):
        extremes = greatest(at, sign * values, patches.count)
        rest = transform((totals - sign * extremes)[several] / (weights[several] - 1))
        strays = sign * (rest - means[several]) > 0
        result[side, several[strays]] = (own - sign * SIGNIFICANT * errors)[strays]
    return result


def _noise_within(at: np.ndarray, values: np.ndarray, counts: np.ndarray, means: np.ndarray,
                  noise: Noise) -> float:
    """The belief's noise, less the slope in a patch that it includes.

    It is that of the higher patches if those are noisier, as they are for a detector.
    """
    high = means[at] >= means.min() + np.ptp(means) / 3
    sizes = [residuals(at, values, counts, chosen) for chosen in (True, high)]
    found = max((usual_size(each) for each in sizes if len(each) >= FEWEST_RESIDUALS), default=0)
    return noise.long_run() * (found / noise.std if found and noise.std else 1)
