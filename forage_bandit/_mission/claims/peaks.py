"""The local peaks of a field, and how clearly each stands apart from the higher ones."""

from typing import NamedTuple

import numpy as np

from ..._tuning import TUNING
from ..patch_map import PatchMap


class Peak(NamedTuple):
    patch: int
    rise: float  # above the pass that leads to a higher peak; infinite for the highest
    clarity: float  # that rise in standard deviations
    saddle: tuple[int, int]  # The two ends of the step that crosses the pass, the lower first.


def local_peaks(steps: np.ndarray, means: np.ndarray, deviations: np.ndarray,
                among: np.ndarray) -> list[Peak]:
    """The highest comes first. `steps` holds the two ends of every way, in both directions.

    A way to a higher peak must stay `among` the given patches.
    """
    ranked = np.flatnonzero(among)
    ranked = ranked[means[ranked].argsort(kind='stable')]
    rank = np.full(len(means), -1)
    rank[ranked] = np.arange(len(ranked))
    a, b = rank[steps]  # from here on a patch goes by its rank
    uphill = (a >= 0) & (a < b)
    a, b, top = a[uphill], b[uphill], np.arange(len(ranked))
    np.maximum.at(top, a, b)
    while (top != top[top]).any():
        top = top[top]
    border = np.flatnonzero(top[a] != top[b])
    border = border[np.argsort(-a[border])]
    a, b, means, deviations = a[border], b[border], means[ranked], deviations[ranked]
    _, first = np.unique(top[a] * len(ranked) + top[b], return_index=True)
    joined: dict[int, int] = {}
    peaks = {each: Peak(ranked.item(each), np.inf, np.inf, (ranked.item(each),) * 2)
             for each in np.unique(top)[::-1].tolist()}

    def summit(each: int) -> int:
        while each in joined:
            each = joined[each]
        return each

    for way in np.sort(first):
        saddle = a.item(way)
        low, high = sorted((summit(top.item(saddle)), summit(top.item(b[way]))))
        if low != high:
            joined[low], rise = high, float(means[low] - means[saddle])
            spread = max(float(np.hypot(deviations[low], deviations[saddle])), 1e-300)
            peaks[low] = Peak(ranked.item(low), rise, rise / spread,
                              (ranked.item(saddle), ranked.item(b[way])))
    return list(peaks.values())


def shines_through(patches: PatchMap, means: np.ndarray, peak: int, among: np.ndarray) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = patches.waypoints
    higher = np.flatnonzero(among & (means > means[peak]) & (
        np.hypot(*(points - points[peak]).T) <= TUNING.through_wall * patches.cells.patch_size))
    return not patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
