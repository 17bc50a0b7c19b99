"""Notices that the best spot is only one place on a long ridge of like readings, as in a plume.

Then it may well be true that no place beats it, and yet it says nothing of where the source is.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import distance

from ..belief.situation import Situation

# Shares of the best spot's height above the ground: the most for a flank, the least for a crest.
_FLANK = 0.2
_CREST = 0.4
_STEEP = 0.8  # The share of the patches beside a crest that must be as low as a flank.
_LEVEL = 1.5  # A top is level where it lies within this many tolerances of the best spot.
# High patches up to this many patches apart are one ridge. A thin one has gaps, where it is unread
# or passes between waypoints.
_GAP = 3.2
# The least length in patches of a ridge between steep flanks, and of one that is only a level top.
_SHORTEST_CREST = 3.9
_SHORTEST_TOP = 6.5
_A_SPOT = 2.0  # The length in patches that still counts as one place.
_SLENDER = 3.0  # A ridge is at least so many times as long as it is wide.
_MOST_PATCHES = 400  # More than these are no ridge, and would be slow to link.


def ridge_length(now: Situation) -> float:
    """The metres of the ridge through the best spot; 0 with none, or if that spot is in doubt.

    A round peak in a corridor is slender too, but it has no steep flanks and no long level top.
    """
    outlook = now.outlook
    if now.best_patch is None or min(outlook.standing_out(outlook.best),
                                     outlook.probability()) <= 0.5:
        return 0.0
    height = outlook.means[outlook.best] - outlook.ground
    # A patch's own readings count, since the estimates smooth a thin ridge away.
    raised, crest = (now.belief.read_above(outlook.ground + share * height)
                     for share in (_FLANK, _CREST))
    arms, length = _slender_part(now, crest)
    steps = now.patches.arms.steps
    beside = steps[1, np.isin(steps[0], arms)] if length >= _SHORTEST_CREST else arms[:0]
    beside = beside[outlook.read[beside] & ~crest[beside]]
    if np.count_nonzero(~raised[beside]) <= max(length, _STEEP * len(beside)):
        top = outlook.means >= outlook.means[outlook.best] - _LEVEL * outlook.tolerance
        length = _slender_part(now, top & outlook.read)[1]
        if length < _SHORTEST_TOP:
            return 0.0
    return length * now.settings.patch_size


def _slender_part(now: Situation, high: np.ndarray) -> tuple[np.ndarray, float]:
    """The high patches that hang together with the best, and their length if they are slender."""
    best = now.outlook.best
    arms = np.union1d(np.flatnonzero(high), best)
    if not _SHORTEST_CREST / _GAP < len(arms) <= _MOST_PATCHES:
        return arms, 0.0
    places = now.patches.waypoints[arms] / now.settings.patch_size
    ways = csgraph.dijkstra(sparse.csr_matrix(distance.cdist(places, places) <= _GAP),
                            indices=arms.searchsorted(best))
    arms = arms[np.isfinite(ways)]
    places = places[np.isfinite(ways)]
    length = 1 + float(distance.pdist(places).max(initial=0))
    return arms, length if length ** 2 >= _SLENDER * len(arms) else 0.0


def share_of_one_spot(now: Situation, length: float) -> float:
    return _A_SPOT * now.settings.patch_size / length if length else 1.0
