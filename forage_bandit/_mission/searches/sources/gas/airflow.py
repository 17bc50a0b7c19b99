"""The steady flow of the air over the whole floor, from the wind that was measured on part of it.

It is the most probable flow under a Gaussian prior: one that is smooth, goes round walls, nearly
conserves air, and dies away where nothing is known. It does not conserve air exactly, because air
comes and goes through vents, and over the furniture.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spilu

from ....arrays import places
from .air import Air

# The weights of the prior's terms for smoothness, conservation of air and stillness. A second of
# readings in a cell has the weight 1.
_SMOOTH = 0.15
_CONSERVED = 2.5
_STILL = 0.01
_LONGEST_STAY = 3.0  # Seconds. A draught swings, so a longer stay adds less and less.
_REACH = 3.0  # Metres from a measurement over which it tells of the flow.


def factorised(matrix: sparse.spmatrix) -> Any:
    """The sparse LU factors of a matrix that has a symmetric pattern and needs no pivoting.

    Those two properties halve the work. `spilu` is told to drop nothing, so the factors are exact.
    `splu` would reserve so much room for each that the process grows by 60 MB.
    """
    return spilu(matrix.tocsc(), drop_tol=0, drop_rule='basic', fill_factor=4,
                 permc_spec='MMD_AT_PLUS_A', diag_pivot_thresh=0, options={'SymmetricMode': True})


class Airflow:
    """The fitted flow, in metres a second.

    `through` is the velocity across each face, and `velocities` that in each cell as x + iy.
    `unknown` goes from 0 where the wind was measured to 1 far from there.
    """

    def __init__(self, air: Air, squares: np.ndarray, sample_period: float) -> None:
        self.air = air
        squares = squares[squares['windy'] > 0]
        cells = air.cells_at(places(squares))
        seconds = squares['windy'] * sample_period
        stays = np.bincount(cells, seconds, air.count)
        east, north = (np.bincount(cells, seconds * squares[name], air.count)
                       for name in ('wind_east', 'wind_north'))
        damping = 1 / (1 + stays / _LONGEST_STAY)
        self.measured = bool(len(squares))
        self.through = np.zeros(len(air.widths))
        if self.measured and len(air.widths):
            precision = (_SMOOTH * air.roughness + _CONSERVED * air.outflow.T @ air.outflow
                         + _STILL * sparse.identity(len(air.widths)))
            pull = np.zeros(len(air.widths))
            for averaging, axis in zip(air.averaging, air.axes, strict=True):
                precision += averaging.T @ sparse.diags(stays * damping) @ averaging
                pull += averaging.T @ (damping * ((east + 1j * north) / axis).real)
            self.through = factorised(precision).solve(pull)
        self.velocities = air.axes @ [each @ self.through for each in air.averaging]
        self.unknown = -np.expm1(-air.metres_from(np.flatnonzero(stays)) / _REACH)
