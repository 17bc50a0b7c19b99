"""Latitude and longitude, and the flat frame in metres that stands in for them near one place."""

import math
from typing import Any, NamedTuple

import numpy as np

# Of WGS 84, which GPS uses.
_EQUATOR = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694379990141e-3


class Projection(NamedTuple):
    """x points east and y north, and the place at `longitude` and `latitude` lies at `x`, `y`.

    It is a sinusoidal projection about that place. Within 5 km of it, and up to 60 degrees from the
    equator, lengths are right to a part in a thousand.
    """

    longitude: float
    latitude: float
    x: float = 0.0
    y: float = 0.0

    def to_metres(self, longitude: Any, latitude: Any) -> tuple[Any, Any]:
        east, north = self.metres_a_degree(latitude)
        return (self.x + east * _wrapped(longitude - self.longitude),
                self.y + north * (latitude - self.latitude))

    def to_degrees(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The longitude and the latitude."""
        latitude = self.latitude + (y - self.y) / self.metres_a_degree(0)[1]
        return _wrapped(self.longitude + (x - self.x) / self.metres_a_degree(latitude)[0]), latitude

    def metres_a_degree(self, latitude: Any) -> tuple[Any, float]:
        """To the east at this latitude, and to the north."""
        bulge = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(self.latitude)) ** 2
        across = math.radians(_EQUATOR) / math.sqrt(bulge)
        return across * np.cos(np.radians(latitude)), across * (1 - _ECCENTRICITY_SQUARED) / bulge


def _wrapped(degrees: Any) -> Any:
    return (degrees + 180) % 360 - 180


def in_words(longitude: float, latitude: float) -> str:
    return (f'{abs(latitude):.6f} {"S" if latitude < 0 else "N"}, '
            f'{abs(longitude):.6f} {"W" if longitude < 0 else "E"}')
