"""Leaks on open ground, where no wall bounds the air and the map's cells end too soon."""

import numpy as np

from .air import Air
from .concentrations import Concentrations

_BEARINGS = np.exp(2j * np.pi * np.arange(48) / 48)
_RINGS = 32
_FARTHEST = 10.0  # As a multiple of the width of the ground that was read.
# For each profile, the standard deviation of a plume's angle in radians. Nothing that is measured
# tells a narrow plume from afar from a wide one close by.
_SPREADS = np.array([0.15, 0.3, 0.07, 0.8])
_THINNING = 1.5  # Gas falls with the distance to this power, as it spreads sideways and up.
_VEER = 0.2  # Radians by which even a steady wind may differ from the way that the gas came.


class OpenGround:
    """Leaks whose plumes run straight to the middle of the gas, from each bearing that has no wall.

    They lie on rings, of which each is as likely as the next. A closed floor has none.
    """

    def __init__(self, air: Air, seen: Concentrations) -> None:
        self._side = air.side
        self._middle = np.average(seen.points @ [1, 1j], weights=np.expm1(seen.levels) + 1e-9)
        bearings = _BEARINGS * -np.exp(1j * np.angle(seen.wind))
        chances = np.exp(_BEARINGS.real / (_VEER ** 2 - 2 * np.log(seen.steadiness + 1e-9)))
        clear = air.is_open(self._middle, bearings)
        rings = np.geomspace(air.side, _FARTHEST * (np.ptp(seen.points, axis=0).max() + 1), _RINGS)
        self._ways = np.outer(bearings[clear], rings).ravel()
        self.chances = np.repeat(chances[clear] / chances.sum() / _RINGS, _RINGS)
        self.places = (self._middle + self._ways).view(float).reshape(-1, 2)
        self.sides = abs(self._ways) * np.log(rings[1] / rings[0])
        # A unit leak gives 1 in the middle of the gas. This is the log of what it would give at
        # 1 m in a draught of 0.2 m/s.
        self.units = _THINNING * np.log(abs(self._ways)) + np.log(max(abs(seen.wind) / 0.2, 1))

    def to(self, points: np.ndarray, profiles: np.ndarray | int,
           leaks: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For [leak, point], the gas that a unit leak gives."""
        ways = self._ways[leaks, None].astype('c8')
        offsets = ways - (points @ [1, 1j] - self._middle).astype('c8')
        metres = np.hypot(abs(offsets), self._side)
        variances = _SPREADS[profiles, None].astype('f4') ** 2 + (self._side / metres) ** 2
        return np.exp(-np.angle(offsets / ways) ** 2 / 2 / variances) * (
            abs(ways) / metres) ** _THINNING
