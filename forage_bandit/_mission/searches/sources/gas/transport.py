"""The mean concentration that a steady leak gives: advection, diffusion and decay on the cells."""

import numpy as np
from scipy import sparse
from scipy.special import exprel

from .airflow import Airflow, factorised

# The eddy diffusivity in square metres a second: that of calm air, what each metre a second of
# draught adds, and what stands for a flow that was not measured and may go any way.
_CALM = 0.03
_STIRRED = 0.05
_UNKNOWN = 0.15
_LIFETIME = 600.0  # The time constant, in seconds, with which the ventilation takes gas away.
_MIXING_TIME = 6.0  # Seconds in which a plume spreads up and down.
# The flow is flat, but a plume is not. Each vertical profile is a pair of weights: one on all the
# gas, and one on the gas that is younger than the mixing time. In order, the plume begins at the
# sensor's height and is still dense, is mixed at once, takes that time to reach the sensor's
# height, or soon rises or is extracted.
PROFILES = np.array([(1, 3), (1, 0), (1, -0.95), (0, 4)], 'f4')
PROFILE_CHANCES = np.array([0.3, 0.3, 0.3, 0.1])
# The concentration 1 m downwind of a unit leak, in a draught of 0.2 m/s with no walls.
_AT_A_METRE = (4 * np.pi * (_CALM + 0.2 * _STIRRED) * 0.2) ** -0.5


class Transport:
    """Solves for the gas that leaks give. A unit leak gives 1 at 1 m downwind, once it is mixed."""

    def __init__(self, flow: Airflow) -> None:
        air = flow.air
        mixing = _CALM + _STIRRED * abs(flow.velocities) + _UNKNOWN * flow.unknown
        conductances = (mixing[air.behind] + mixing[air.ahead]) / 2 / air.side
        # This is the Scharfetter-Gummel flux, which blurs a plume less than plain upwinding does.
        peclet = np.clip(flow.through / conductances, -50, 50)
        fluxes = np.tile(air.widths * conductances, 2) / exprel(np.r_[-peclet, peclet])
        carried = sparse.csc_matrix(
            (fluxes, (np.r_[air.ahead, air.behind], np.r_[air.behind, air.ahead])),
            (air.count, air.count))
        # Where more air comes than goes there is an extract, which takes the gas with it.
        leaving = np.maximum(carried @ np.ones(air.count), carried.T @ np.ones(air.count))
        self._all, self._young = (
            factorised((sparse.diags(leaving + air.areas / seconds) - carried).T)
            for seconds in (_LIFETIME, _MIXING_TIME))

    def to(self, probes: np.ndarray, young: bool = False) -> np.ndarray:
        """For [cell, probe], what a leak there gives. A probe is a column of weights on the cells.

        One solution of the adjoint equation gives this for all leaks at once.
        """
        return ((self._young if young else self._all).solve(probes) / _AT_A_METRE).astype('f4')

    def from_cells(self, leaks: np.ndarray, profiles: np.ndarray) -> np.ndarray:
        """For [leak, cell], the concentration."""
        releases = np.zeros((self._all.shape[0], len(leaks)), order='F')
        releases[leaks, np.arange(len(leaks))] = 1 / _AT_A_METRE
        return (profiles[:, 0] * self._all.solve(releases, 'T')
                + profiles[:, 1] * self._young.solve(releases, 'T')).T.clip(0)
