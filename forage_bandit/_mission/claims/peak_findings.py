"""The findings of a search that has no threshold: the distinct peaks, and how sure the best is."""

import numpy as np
from scipy.special import ndtr

from ..._tuning import TUNING
from ..events import BestSpot, Findings, Spot
from ..search import Search
from .areas import MOST_LISTED, OPEN, areas_of, cut_short, not_covered
from .assessment import Ground
from .leads import low_ground, stands_out
from .peaks import local_peaks, shines_through
from .readout import spot_at
from .reservations import edges, over_range


def peak_findings(search: Search, best: BestSpot | None, tolerance: float) -> Findings:
    """The floor is decided where no better peak can hide."""
    patch, belief, spots = search.best_patch(), search.belief, []
    hiding = np.ones(search.patches.count) if patch is None else belief.could_hide(
        patch, tolerance, search.settings.thorough)
    areas = areas_of(search.floor, np.where((hiding > 0.5) & (belief.weights == 0),
                                            Ground.UNCHECKED, Ground.CLEAR), search.settings)
    share = areas['clear'] / (sum(areas[name] for name in ('clear', *OPEN)) or 1.0)
    flat = False
    if patch is not None and stands_out(search, patch):
        spots = _distinct_peaks(search, patch)
    elif patch is not None:
        flat = bool(np.mean(belief.weights[search.searched] > 0) >= TUNING.flat_share)
    sure = best and best.probability >= (search.settings.confidence or TUNING.still_sure)
    words = ['the floor is flat within the noise' if flat else 'no peak stands out yet' if not spots
             else 'the best spot is found' if sure else 'a better spot may yet be found',
             not_covered(areas), over_range(search.log.records(), search.log.ledger.round),
             edges(search.floor), cut_short(spots)]
    return Findings('found' if sure and spots else 'incomplete', '; '.join(filter(None, words)),
                    spots[:MOST_LISTED], [], share, areas, flat=flat)


def _distinct_peaks(search: Search, best: int) -> list[Spot]:
    """Each with the chance that the field really falls between it and any higher one."""
    (means, deviations), read = search.belief.moments(), search.belief.weights > 0
    if np.isinf(deviations).any():  # a prior that says nothing of unread patches
        return [spot_at(search, best, 1.0)]
    least = 2 * TUNING.tolerance * (means[best] - low_ground(search))
    peaks = local_peaks(search.patches.steps(), means, deviations, search.searched)
    others = [peak for peak in peaks if peak.clarity >= TUNING.distinct and peak.rise >= least
              and search.patches.near(peak.patch, 1)[read].any()
              and not search.patches.near(peak.patch, 2)[best]
              and means[peak.patch] <= means[best] and stands_out(search, peak.patch)
              and not shines_through(search.patches, means, peak.patch, search.searched)]
    return [spot_at(search, best, 1.0), *(spot_at(search, peak.patch, float(ndtr(peak.clarity)))
                                          for peak in others[:MOST_LISTED])]
