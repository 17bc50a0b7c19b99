"""The local peaks of a believed field, and how clearly each stands apart from the higher ones."""

from typing import NamedTuple

import numpy as np

from ..._tuning import TUNING
from ..patch_map import PatchMap


class Peak(NamedTuple):
    patch: int
    rise: float  # above the pass that leads to a higher peak; infinite for the highest
    clarity: float  # that rise in standard deviations
    saddle: int  # the pass


def local_peaks(patches: PatchMap, means: np.ndarray, deviations: np.ndarray,
                among: np.ndarray) -> list[Peak]:
    """The highest first. A way to a higher peak must stay `among` the given patches."""
    ranked = np.flatnonzero(among)
    ranked = ranked[means[ranked].argsort(kind='stable')]
    rank = np.full(patches.count, -1)
    rank[ranked] = np.arange(len(ranked))
    a, b = rank[patches.steps()]  # from here on a patch goes by its rank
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
    peaks = {each: Peak(ranked.item(each), np.inf, np.inf, ranked.item(each))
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
            peaks[low] = Peak(ranked.item(low), rise, rise / spread, ranked.item(saddle))
    return list(peaks.values())


def stands_alone(patches: PatchMap, means: np.ndarray, peak: int, metres: float) -> bool:
    return bool(means[peak] >= means[np.hypot(*(patches.waypoints - patches.waypoints[peak]).T)
                                     <= metres].max())


def shines_through(patches: PatchMap, means: np.ndarray, peak: int, among: np.ndarray) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = patches.waypoints
    higher = np.flatnonzero(among & (means > means[peak]) & (
        np.hypot(*(points - points[peak]).T) <= TUNING.through_wall * patches.cells.patch_size))
    return not patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
