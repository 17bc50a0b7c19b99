"""What a counter or a receiver would read at places where it has not been."""

import numpy as np

from .candidates import Forecast
from .physics import BACKGROUND, Paths, powers
from .shielding import Shielding
from .source_map import SourceMap

_DRAWS = 48  # The draws of a source's position from which a forecast is made.
_VISIT = 3.0  # The number of readings that a visit is expected to give.


def forecast(where: SourceMap, probability: float, others: tuple[SourceMap, ...],
             shielding: Shielding, places: np.ndarray) -> Forecast:
    def at_places(source: SourceMap, squares: np.ndarray) -> np.ndarray:
        whole, close = shielding.rays_from(source.places[squares]).metres_to(places, outward=True)
        return powers(source.fits.unknowns[squares],
                      Paths.between(source.places[squares], places, whole.T, close.T))[0]

    likelihood = where.likelihood
    seen = where.likelihood.seen
    squares, shares = where.draws(_DRAWS)
    shares = np.r_[probability * shares, 1 - probability]
    unknowns = np.r_[where.fits.unknowns[squares], where.without.unknowns]
    at_cells = powers(unknowns[:-1], likelihood.paths(where.places[squares]))[0]
    residuals = seen.levels - likelihood.levels(unknowns, _with_none(at_cells))
    power = (_with_none(at_places(where, squares)) + np.exp(unknowns[:, BACKGROUND, None])
             + sum(at_places(each, np.array([each.likeliest])) for each in others))
    weights, misfit = likelihood.kriging(places, where.misfit)
    levels = np.log(power) + residuals @ weights.T
    return Forecast(shares, levels, misfit + seen.variance_at(np.exp(shares @ levels), _VISIT),
                    lambda each: likelihood.physics.readings(each + seen.origin))


def _with_none(power: np.ndarray) -> np.ndarray:
    return np.r_[power, np.zeros((1, power.shape[1]), power.dtype)]
