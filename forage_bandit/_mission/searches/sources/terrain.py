"""The prior of a source's place, and the squares in which it is first looked for."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logsumexp

_BESIDE = 2.0  # Metres from a waypoint within which all places are alike to the prior.
_FIRST_SQUARES = 250  # About so many cover the floor before any is split.
_SPANS = 8  # The squares cover so many times the floor's span.
# The prior has a wide part, which thins out over a quarter of the floor's span. These are its
# densities, as shares of the floor's own. Only walls speak against a source beyond the readings.
_BEYOND_WALLS = 0.05
_IN_THE_OPEN = 4.0
_QUARTERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) / 4


class Terrain:
    """It is even on and beside the floor, and thins out beyond. `span` is the floor's metres."""

    def __init__(self, waypoints: np.ndarray, patch_size: float, walled: bool) -> None:
        self._wide = _BEYOND_WALLS if walled else _IN_THE_OPEN
        self._tree = cKDTree(waypoints)
        self._beside = max(_BESIDE, patch_size)
        self.scale = self._beside / _BESIDE  # It is 1 indoors, and grows with the patches.
        low = waypoints.min(axis=0)
        high = waypoints.max(axis=0)
        self.span = float((high - low).max()) + 2 * self._beside
        area = min(len(waypoints) * patch_size ** 2 * 2 + 20, self.span ** 2)
        finest = (area / _FIRST_SQUARES) ** 0.5
        side = finest * 2 ** np.ceil(np.log2(_SPANS * self.span / finest))
        places = ((low + high) / 2)[None]
        kept = []
        sides = []
        while len(places):
            far = (self._tree.query(places)[0] - self._beside >= 1.5 * side) | (side < 1.5 * finest)
            kept.append(places[far])
            sides.append(np.full(far.sum(), side))
            places = quartered(places[~far], np.full((~far).sum(), side))
            side = side / 2
        self.places = np.concatenate(kept)
        self.sides = np.concatenate(sides)
        self._total = 0.0
        self._total = float(logsumexp(self.prior(self.places, self.sides)))

    def beyond(self, places: np.ndarray) -> np.ndarray:
        """The distance of places from the floor, scaled so that up to 1 is on or beside it."""
        return np.maximum(self._tree.query(places)[0] / self._beside, 1)

    def prior(self, places: np.ndarray, sides: np.ndarray | float) -> np.ndarray:
        """The logarithm of each square's chance."""
        beyond = self.beyond(places)
        wide = self._wide * (1 + 4 * beyond * self._beside / self.span) ** -3
        return np.log(sides ** 2 * (beyond ** -4 + wide)) - self._total


def quartered(places: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return (places[:, None] + sides[:, None, None] * _QUARTERS).reshape(-1, 2)
