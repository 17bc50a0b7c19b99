"""How a peak falls off. Its width is the hops at which it has fallen to half its height."""

from itertools import product

import numpy as np

MISFIT = 0.07  # The standard deviation of a real peak's flank about that of the model.
NEEDLE = 0.4  # The width of a peak that raises only its own arm.
HOPS = np.arange(0, 25, 0.25)  # A profile has the share of a peak's height at each of these.
# A power of 2 makes a bell. One of 1 makes a cusp with a long tail, as radiation and radio have.
_WIDTHS, _POWERS = np.array(list(product(np.geomspace(NEEDLE, 7.5, 25), (1.0, 1.4, 2.0)))).T
_PROFILES = 0.5 ** ((HOPS[:, None] / _WIDTHS) ** _POWERS)
_LOWEST_FIRST = _PROFILES.argsort(axis=1, kind='stable')
# Until the best peak has shown its own, the logarithm of a width is normal about this one's.
_USUAL_WIDTH = 3.0
_SPREAD = 0.5
_MOST_VOTES = 12  # The arms of one flank share their errors, so more weigh no more than so many.
_CAUTION = 0.25  # The profile that is given is too high with this chance.


def least_profile(width: float) -> np.ndarray:
    """The lower of a cusp and a bell, so that to rule it out is to rule out both."""
    return 0.5 ** np.maximum(HOPS / width, (HOPS / width) ** 2)


def own_profile(rings: np.ndarray, heights: np.ndarray, errors: np.ndarray,
                trust: float) -> np.ndarray:
    """From the arms that were read on its flank, as far as it is trusted to be a peak at all."""
    gaps = heights[:, None].clip(0, 1) - _PROFILES[HOPS.searchsorted(rings)]
    misfits = (gaps ** 2 / (MISFIT ** 2 + errors[:, None] ** 2)).sum(axis=0)
    costs = (trust * misfits * _MOST_VOTES / max(len(rings), _MOST_VOTES)
             + (np.log(_WIDTHS / _USUAL_WIDTH) / _SPREAD) ** 2)
    chances = np.exp((costs.min() - costs) / 2)[_LOWEST_FIRST].cumsum(axis=1)
    ranks = (chances < _CAUTION * chances[:, -1:]).sum(axis=1)
    rows = np.arange(len(HOPS))
    return _PROFILES[rows, _LOWEST_FIRST[rows, ranks]]


def width_of(profile: np.ndarray) -> float:
    return float(np.interp(-0.5, -profile, HOPS))
