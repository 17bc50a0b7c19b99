"""The readings as a fit takes them: the gas above that of clean air, pooled into a few probes."""

import numpy as np
from scipy import sparse

from ....arrays import places
from ....evidence.squares import on_scale
from ....settings import MissionSettings
from ..observations import quadtree_cells
from .air import Air

# The most probes into which readings are pooled. Each costs a solution of the transport equation.
_MOST_PROBES = 192
_CLEAN = 0.1  # This quantile of the readings is taken for clean air.
# The detection limit, `least`, is at least this multiple of the noise, and this share of the
# highest readings.
_NOISES = 3.0
_OF_THE_TOP = 0.01
# Gas goes as a metal-oxide sensor's conductance to this power, since its resistance falls with the
# gas to a power of about 0.5 to 0.8.
_OHMS_POWER = 1.5
_LONG_STAY = 4.0  # Seconds in one square, after which more add less and less to a probe.


class Concentrations:
    """The gas at each probe, as the level log(1 + gas / `least`). `least` is the detection limit.

    `weights[cell, probe]` is the share of a probe's readings that were taken in a cell of the air.
    `whiffs` are the number at each probe, in the seconds of its `stays`.
    `wind` is the mean where gas was met, as x + iy. Its `steadiness` is 1 if it never turned.
    """

    def __init__(self, squares: np.ndarray, air: Air, settings: MissionSettings) -> None:
        points = places(squares)
        seconds = squares['pulls'] * settings.sample_period + 1e-6
        self._sign = settings.sign
        gas = self._gas(squares)
        self._clean = float(np.quantile(gas, _CLEAN))
        for origin in np.unique(squares['origin']):  # Each sensor has a zero of its own.
            read = squares['origin'] == origin
            own = gas[read]
            clean = np.quantile(own, _CLEAN)
            gas[read] = self._clean * (own / clean - 1) if self._ohms else own - clean
        # With no whiff, all that the readings do may be the sensor's drift.
        top = np.sort(gas)[-3:].min() * (_OF_THE_TOP if squares['whiffs'].any() else 1.0)
        self.least = max(_NOISES * _noise_of(gas, squares), top, 1e-6 * gas.max()) or 1.0
        gas /= self.least
        winds = squares['wind_east'].astype(float) + 1j * squares['wind_north']
        carried = squares['windy'] * np.log1p(gas.clip(1e-6))
        self.wind = carried @ winds / (carried.sum() or 1.0)
        self.steadiness = abs(carried @ winds) / (carried @ abs(winds) or 1.0)
        probes = quadtree_cells(points, np.log1p(gas.clip(0)), _MOST_PROBES)
        self.whiffs = np.bincount(probes, squares['whiffs'])
        self.stays = np.bincount(probes, seconds)
        seconds /= 1 + seconds / _LONG_STAY
        self.seconds = np.bincount(probes, seconds)
        shares = seconds / self.seconds[probes]
        self.points = np.column_stack([np.bincount(probes, shares * axis) for axis in points.T])
        self.levels = np.log1p(np.bincount(probes, shares * gas).clip(0)).astype('f4')
        self.weights = sparse.coo_matrix((shares, (air.cells_at(points), probes)),
                                         (air.count, len(self.levels))).toarray('F')

    def _gas(self, squares: np.ndarray) -> np.ndarray:
        """Each square's reading on a scale that is linear in the concentration."""
        heard = on_scale(squares)
        self._ohms = 0.0
        if self._sign > 0 or (squares['top'][heard] >= 0).any():
            return squares['mean'].copy()
        self._ohms = float(np.median(-squares['top'][heard]))
        # Undoing the lag may overshoot, even to below zero.
        ohms = np.maximum(-squares['mean'], -squares['top'] / 2 * heard)
        return (self._ohms / ohms.clip(1e-4 * self._ohms)) ** _OHMS_POWER

    def readings(self, gas: np.ndarray) -> np.ndarray:
        """The sensor's reading where the gas above that of clean air is `gas` times `least`."""
        gas = self._clean + gas * self.least
        return self._ohms * gas ** (-1 / _OHMS_POWER) if self._ohms else self._sign * gas


def _noise_of(gas: np.ndarray, squares: np.ndarray) -> float:
    """The noise on the scale of the gas, which the sensor's own is not linear in.

    It comes from differences along the track in the cleaner half of the squares.
    """
    gas = gas[np.lexsort((squares['pull'], squares['origin']))]
    higher = np.maximum(gas[2:], gas[:-2])
    # The squares of one pull share its correction for the lag, so next but one are compared.
    steps = abs(gas[2:] - gas[:-2])[higher <= np.median(gas)]
    return 1.5 * float(np.median(steps)) if len(steps) else 0.0
