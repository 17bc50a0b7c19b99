"""What a counter or a receiver would read at places where it has not been."""

import numpy as np

from .candidates import Forecast
from .model import paths_from
from .physics import BACKGROUND, powers
from .shielding import Shielding
from .source_map import SourceMap

_DRAWS = 48  # The draws of a source's position from which a forecast is made.
_VISIT = 3.0  # The number of readings that a visit is expected to give.


def forecast(where: SourceMap, probability: float, shielding: Shielding,
             places: np.ndarray) -> Forecast:
    likelihood = where.likelihood
    seen = where.likelihood.seen
    squares, shares = where.draws(_DRAWS)
    shares = np.r_[probability * shares, 1 - probability]
    unknowns = np.r_[where.fits.unknowns[squares], where.without.unknowns]
    at_cells = powers(unknowns[:-1], likelihood.paths(where.places[squares]))[0]
    residuals = seen.levels - likelihood.levels(unknowns, _with_none(at_cells))
    paths = paths_from(where.places[squares], places, shielding, where.extent)
    power = (_with_none(powers(unknowns[:-1], paths)[0]) + np.exp(unknowns[:, BACKGROUND, None])
             + likelihood.others.view_of(places, shielding).powers.sum(axis=0))
    weights, misfit = likelihood.kriging(likelihood.model.view_of(places, shielding), where.misfit)
    levels = np.log(power) + residuals @ weights.T
    return Forecast(shares, levels, misfit + seen.variance_at(np.exp(shares @ levels), _VISIT),
                    lambda each: likelihood.physics.readings(each + seen.origin))


def _with_none(power: np.ndarray) -> np.ndarray:
    return np.r_[power, np.zeros((1, power.shape[1]), power.dtype)]
