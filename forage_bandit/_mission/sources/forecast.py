"""What the sensor would read at places where it has not been, and how much that would teach."""

import numpy as np

from .physics import BACKGROUND, Paths, powers
from .posterior import Candidate, SourcePosterior
from .source_map import SourceMap

_DRAWS = 48
_VISIT = 3.0  # The readings that a visit is counted on for.


class Forecast:
    """`levels[draw, place]` is what each draw of one candidate foretells, and `shares` weigh them.

    The last draw is that the candidate does not exist. Each includes the misfit of nearby readings.
    """

    def __init__(self, posterior: SourcePosterior, candidate: Candidate,
                 places: np.ndarray) -> None:
        self._posterior, self._places = posterior, places
        where, likelihood = candidate.where, candidate.where.likelihood
        squares, shares = where.draws(_DRAWS)
        self.shares = np.r_[candidate.probability * shares, 1 - candidate.probability]
        unknowns = np.r_[where.fits.unknowns[squares], where.without.unknowns]
        at_cells = powers(unknowns[:-1], likelihood.paths(where.places[squares]))[0]
        residuals = posterior.seen.levels - likelihood.levels(unknowns, _with_none(at_cells))
        power = (_with_none(self._powers(where, squares)) + np.exp(unknowns[:, BACKGROUND, None])
                 + sum(self._powers(each, np.array([each.likeliest])) for each in candidate.others))
        weights, self._misfit = likelihood.kriging(places, where.misfit)
        self.levels = np.log(power) + residuals @ weights.T

    def _powers(self, where: SourceMap, squares: np.ndarray) -> np.ndarray:
        sources = where.places[squares]
        rays = self._posterior.site.shielding.rays_from(sources)
        whole, close = rays.metres_to(self._places, outward=True)
        return powers(where.fits.unknowns[squares],
                      Paths.between(sources, self._places, whole.T, close.T))[0]

    def information(self) -> np.ndarray:
        """The nats that a visit to each place would tell of the candidate.

        This is a lower bound for a mixture, by the Bhattacharyya distances between its draws. A
        plain variance would make far too much of one unlikely draw that foretells a high reading.
        """
        mean = self.shares @ self.levels
        noise = self._misfit + self._posterior.seen.variance_at(np.exp(mean), _VISIT)
        scaled, shares = (self.levels / np.sqrt(8 * noise)).astype('f4'), self.shares.astype('f4')
        overlaps = np.array([shares @ np.exp(-(scaled - draw) ** 2) for draw in scaled])
        return -shares @ np.log(overlaps + 1e-12)

    def readings(self, share: float) -> np.ndarray:
        """That quantile of the draws at each place, in the sensor's units."""
        order = np.argsort(self.levels, axis=0)
        at = (self.shares[order].cumsum(axis=0) >= share).argmax(axis=0)
        columns = np.arange(len(at))
        return self._posterior.physics.readings(self.levels[order[at, columns], columns]
                                                + self._posterior.seen.origin)


def _with_none(power: np.ndarray) -> np.ndarray:
    return np.r_[power, np.zeros((1, power.shape[1]), power.dtype)]
