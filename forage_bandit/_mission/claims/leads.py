"""Which patches hint at a higher peak than the best one."""

import numpy as np

from ..._tuning import TUNING
from ..search import Search
from .peaks import local_peaks


def stands_out(search: Search, patch: int) -> bool:
    """Whether a patch is clearly above the low ground."""
    means, deviations = search.belief.moments()
    return bool(means[patch] - low_ground(search) > TUNING.clear_rise * deviations[patch])


def promising_patches(search: Search, best: int) -> np.ndarray:
    means = search.belief.moments()[0]
    return means >= means[best] - (1 - TUNING.promise) * (means[best] - low_ground(search))


def low_ground(search: Search) -> float:
    means = search.belief.moments()[0][search.belief.weights > 0]
    return float(np.partition(means, len(means) // 10)[len(means) // 10])


def leads(search: Search, best: int) -> list[int]:
    """The unread patches at a lesser peak beside the robot, which may be a higher one's flank."""
    (means, deviations), patches, low = search.belief.moments(), search.patches, low_ground(search)
    raised = (means >= low + TUNING.least_lead * (means[best] - low)) & search.searched
    unread = ((search.belief.weights == 0) & search.policy.wanted
              & patches.near(search.policy.position, TUNING.at_home))
    if not search.settings.guided or not (raised & unread).any() or not stands_out(search, best):
        return []
    return [patch for peak in local_peaks(patches.steps(), means, deviations, raised)[1:]
            if peak.clarity >= TUNING.lead_clarity
            for patch in (peak.patch, *patches.arms.neighbours(peak.patch).tolist())
            if unread[patch] and (means[patch] + TUNING.climb_width * deviations[patch]
                                  > means[peak.patch])]


def loose_ends(search: Search, best: int) -> list[int]:
    """The patches to read before the best one is claimed, where the belief cannot be trusted."""
    if not search.settings.guided or not stands_out(search, best):
        return []
    away = (search.policy.wanted & search.floor.candidates
            & ~search.patches.near(best, TUNING.one_peak))
    narrow = search.belief.smoothed_away(search.belief.moments()[0][best]) & away
    return _behind_the_wall(search, best, away) + np.flatnonzero(narrow).tolist()


def _behind_the_wall(search: Search, best: int, away: np.ndarray) -> list[int]:
    """Radiation and radio pass through walls, so a peak at one may be a source on its far side."""
    points, reach = search.patches.waypoints, TUNING.thin_wall * search.settings.patch_size
    metres = np.hypot(*(points - points[best]).T)
    behind = np.flatnonzero((metres <= reach) & away & ~search.patches.near(best, TUNING.at_home))
    read, sides = search.belief.weights > 0, []
    for patch in behind[np.argsort(metres[behind], kind='stable')].tolist():
        if not read[search.patches.near(patch, 1.5)].any():
            sides.append(patch)
        read[patch] = True
    return sides
