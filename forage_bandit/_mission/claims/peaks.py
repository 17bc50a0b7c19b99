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
    rank = np.where(among, means, -np.inf).argsort(kind='stable').argsort()
    a, b = patches.steps()[:, among[patches.steps()].all(axis=0)]
    highest = rank.copy()
    np.maximum.at(highest, a, rank[b])
    top = rank.argsort()[highest]
    while (top != top[top]).any():
        top = top[top]
    border = (top[a] != top[b]) & (rank[a] < rank[b])
    order = np.argsort(-rank[a[border]])
    a, b = a[border][order], b[border][order]
    _, first = np.unique(top[a] * len(rank) + top[b], return_index=True)
    joined: dict[int, int] = {}
    peaks = {patch: Peak(patch, np.inf, np.inf, patch) for patch in np.unique(top[among]).tolist()}

    def summit(patch: int) -> int:
        while patch in joined:
            patch = joined[patch]
        return patch

    for each in np.sort(first):
        low, high = sorted((summit(top.item(a[each])), summit(top.item(b[each]))), key=rank.item)
        if low != high:
            joined[low], rise = high, float(means[low] - means[a[each]])
            spread = float(np.hypot(deviations[low], deviations[a[each]]))
            peaks[low] = Peak(low, rise, rise / max(spread, 1e-300), a.item(each))
    return sorted(peaks.values(), key=lambda peak: -rank[peak.patch])


def stands_alone(patches: PatchMap, means: np.ndarray, peak: int, metres: float) -> bool:
    return bool(means[peak] >= means[np.hypot(*(patches.waypoints - patches.waypoints[peak]).T)
                                     <= metres].max())


def shines_through(patches: PatchMap, means: np.ndarray, peak: int, among: np.ndarray) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = patches.waypoints
    higher = np.flatnonzero(among & (means > means[peak]) & (
        np.hypot(*(points - points[peak]).T) <= TUNING.through_wall * patches.cells.patch_size))
    return not patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
