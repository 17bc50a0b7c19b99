"""Where and for how long a recording was made: in words, and as areas that lie far apart."""

from datetime import timedelta

import numpy as np
from scipy.spatial import cKDTree

from .._maps.footprint import spacing
from .._mission.arrays import components, greatest, grouped

NEAR = 10.0  # Metres. Places that are no farther apart are of one area.
_GRAIN = 4  # Gaps are measured on cells of which so many make the widest that an area may have.


def in_words(points: np.ndarray, times: np.ndarray | None, clock: str, date: str) -> str:
    """`points` are in metres, or nan. `clock` names where the times came from."""
    points = points[~np.isnan(points[:, 0])]
    sides = [f'{side:,.0f}' if side >= 100 else f'{side:.3g}' for side in np.ptp(points, axis=0)]
    words = f'over {" x ".join(sides)} m'
    if times is None:
        return f'{words}, with no times'
    began = f' from {date}' if date else ''
    return f'{words}, for {timedelta(seconds=round(np.ptp(times)))}{began} ({clock})'


def areas_of(points: np.ndarray, least_gap: float, most: int) -> np.ndarray:
    """A number from 0 for each point. Areas lie farther apart than the largest of them is wide, and
    than ten times the spacing of the points. Where there would be over `most`, the nearest join."""
    gap = max(least_gap, 10 * spacing(np.unique(points, axis=0)))
    while True:
        corners = points // (gap / _GRAIN)
        cells = grouped(*corners.T)
        first = np.unique(cells, return_index=True)[1]
        pairs = cKDTree(corners[first]).query_pairs(_GRAIN, output_type='ndarray')
        labels = components(len(first), *pairs.T)[cells]
        count = labels.max() + 1
        if count == 1:
            return labels
        widest = max(np.max(greatest(labels, axis, count) + greatest(labels, -axis, count))
                     for axis in points.T)
        if widest <= gap and count <= most:
            return labels
        gap = max(widest, 1.25 * gap)
