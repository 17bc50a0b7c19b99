"""Tells whether the readings round a rise fit a flat or hollow top better than any peak.

Each shape is a least-squares fit of a level and a height, at the best of many centres and widths.
Lengths are in units by which the rise reaches about three to each side of the origin.
"""

from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

REACH = 7.0  # Readings up to this far from the origin are fitted.
# A ceiling must fit better by so many variances of the noise, and by this share of its own misfit,
# since neither shape is like a field that walls or shadows have cut up.
_DECISIVE = 8.0
_SHARE_OF_MISFIT = 0.25
_CENTRES = np.array([(x, y) for x, y in product(np.arange(-4, 4.1, 0.5), repeat=2)
                     if x ** 2 + y ** 2 <= 4 ** 2])
_WIDTHS = 0.7 * 1.2 ** np.arange(9)
# A profile is a table of the reading at each of these distances from the centre, in widths.
_STEP = 0.05
_DISTANCES = np.arange(0, 10, _STEP, dtype=np.float32)
_BELL = np.exp(-_DISTANCES ** 2 / 2)
_PEAKS = np.array([_BELL, 1 / (1 + _DISTANCES ** 2), np.maximum(1 - _DISTANCES ** 2 / 4, 0) ** 2])
# These are a bell as a sensor shows it that clips, that folds back, and that changes its unit.
_CEILINGS = np.array(
    [np.minimum(over * _BELL, 1) for over in (2, 5, 100)]
    + [over * _BELL * np.exp(-over * _BELL) for over in (1.2, 2, 3.5, 6)]
    + [np.where(over * _BELL > 1, -drop, over * _BELL) for over in (3, 10) for drop in (0.3, 1.5)])
# A sound peak may be drawn out, by a draught or by a second one beside it.
_STRETCHES = [np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / (by, 1)
              for by in (1.7, 3) for angle in np.arange(6) * np.pi / 6]


def is_flat_or_hollow(points: np.ndarray, values: np.ndarray, weights: np.ndarray,
                      noise: float) -> bool:
    """Each value is the mean of `weights` readings, which have this `noise`."""
    values = values - np.average(values, weights=weights)

    def misfit(profiles: np.ndarray, stretch: np.ndarray) -> float:
        gaps = cdist(_CENTRES @ stretch, points @ stretch) / _STEP
        explained = 0.0
        for width in _WIDTHS:  # One at a time, since there may be thousands of points.
            shapes = profiles.take((gaps / width).round().astype(int), axis=1, mode='clip')
            spreads = shapes ** 2 @ weights - (shapes @ weights) ** 2 / weights.sum()
            agreements = np.maximum(shapes @ (weights * values), 0)
            explained = max(explained, (agreements ** 2 / np.maximum(spreads, 1e-3)).max())
        return float(weights @ values ** 2 - explained)

    left = misfit(_CEILINGS, np.eye(2))
    least = left + max(_DECISIVE * max(noise ** 2, left / len(values)),
                       _SHARE_OF_MISFIT * (left - len(values) * noise ** 2))
    return misfit(_PEAKS, np.eye(2)) > least and all(
        misfit(_PEAKS[:1], stretch) > least for stretch in _STRETCHES)
