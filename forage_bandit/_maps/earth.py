"""Latitude and longitude, and the flat frame in metres that stands in for them near one place."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np


class Projection(NamedTuple):
    """x points east and y north, and the place at `longitude` and `latitude` lies at `x`, `y`.

    It is an azimuthal equidistant projection of WGS 84, which GPS uses. Within 400 km of that
    place, lengths are right to a part in a thousand.
    """

    longitude: float
    latitude: float
    x: float = 0.0
    y: float = 0.0

    def to_metres(self, longitude: Any, latitude: Any) -> tuple[Any, Any]:
        x, y = _about(self.longitude, self.latitude)(longitude, latitude)
        lacking = np.where(np.isnan(longitude), np.nan, 0)  # The library may turn nan into inf.
        return x + self.x + lacking, y + self.y + lacking

    def to_degrees(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The longitude and the latitude."""
        return _about(self.longitude, self.latitude)(x - self.x, y - self.y, inverse=True)


@lru_cache
def _about(longitude: float, latitude: float) -> Any:
    from pyproj import Proj  # It is imported only here, since the node can do without its 20 MB.
    return Proj(proj='aeqd', lon_0=longitude, lat_0=latitude, ellps='WGS84')


def in_words(longitude: float, latitude: float) -> str:
    return (f'{abs(latitude):.6f} {"S" if latitude < 0 else "N"}, '
            f'{abs(longitude):.6f} {"W" if longitude < 0 else "E"}')
