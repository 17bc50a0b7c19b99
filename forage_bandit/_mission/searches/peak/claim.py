"""The findings of a search that has no threshold: the distinct peaks, and how sure the best is."""

import numpy as np
from scipy.special import ndtr

from ...._bandits.beliefs.noise import SIGNIFICANT
from ...._bandits.beliefs.outlook import TOLERANCE
from ...._bandits.beliefs.summits import summits
from ...belief.readout import spot_at
from ...belief.search import Search
from ...events import BestSpot, Claim, Spot
from ...floor.layout import THROUGH_WALL
from ...reasons import Finding, Remark
from ..areas import MOST_LISTED, OPEN, areas_of, as_digits, cut_short, kinds_of, not_covered
from ..reservations import edges, over_range, silences
from ..ridge import ridge_length
from ..threshold.assessment import Ground

_FLAT_SHARE = 0.5  # This share of the patches must be read before the floor is called flat.
SURE = 0.85  # The probability from which the best spot counts as found, if none is asked for.


def peak_findings(search: Search, best: BestSpot | None) -> Claim:
    """The floor is decided where no better peak can hide."""
    patch = search.best_patch()
    outlook = search.outlook()
    spots = []
    hidden = ((outlook.hidden > 0.5) | (patch is None)) & ~outlook.read | search.floor.avoided
    kinds = kinds_of(search.floor, np.where(hidden, Ground.UNCHECKED, Ground.CLEAR),
                     search.settings)
    areas = areas_of(search.floor, kinds, search.settings)
    share = areas['clear'] / (sum(areas[name] for name in ('clear', *OPEN)) or 1.0)
    flat = is_flat(search)
    if patch is not None and outlook.standing_out(patch) > 0.5:
        spots = _distinct_peaks(search, patch)
    sure = best and best.probability >= (search.settings.confidence or SURE)
    if flat:
        finding = Remark(Finding.FLAT)
    elif not spots:
        finding = Remark(Finding.NO_PEAK)
    elif sure:
        finding = Remark(Finding.BEST_FOUND)
    elif ridge := ridge_length(search):
        finding = Remark(Finding.RIDGE, metres=ridge)
    else:
        finding = Remark(Finding.BEST_IN_DOUBT)
    records = search.log.records()
    remarks = [finding, *not_covered(areas, search.settings), *silences(records),
               *over_range(records, search.log.ledger.round), *edges(search.floor),
               *cut_short(spots)]
    return Claim('found' if sure and spots else 'incomplete', remarks,
                    spots[:MOST_LISTED], [], share, areas, flat=flat, grounds=as_digits(kinds))


def is_flat(search: Search) -> bool:
    """Whether much of the floor was read, and nothing stands out from the noise."""
    read = search.belief.weights[search.searched] > 0
    patch = search.best_patch() if np.count_nonzero(read) >= _FLAT_SHARE * len(read) else None
    return patch is not None and search.outlook().standing_out(patch) <= 0.5


def _distinct_peaks(search: Search, best: int) -> list[Spot]:
    """Each with the chance that the field really falls between it and any higher one."""
    means, deviations = search.belief.moments()
    read = search.belief.weights > 0
    if np.isinf(deviations).any():  # The prior says nothing of unread patches.
        return [spot_at(search, best, 1.0)]
    outlook = search.outlook()
    patches = search.patches
    least = 2 * TOLERANCE * (means[best] - outlook.ground)
    tops, rises, clarities, _ = summits(patches.arms.steps, means, deviations, search.searched)
    distinct = (clarities >= SIGNIFICANT) & (rises >= least) & (means[tops] <= means[best])
    others = [(top, float(ndtr(clarity)))
              for top, clarity in zip(tops[distinct].tolist(), clarities[distinct], strict=True)
              if patches.near(top, 1)[read].any() and not patches.near(top, 2)[best]
              and outlook.standing_out(top) > 0.5 and not _shines_through(search, means, top)]
    return [spot_at(search, *each) for each in [(best, 1.0), *others[:MOST_LISTED]]]


def _shines_through(search: Search, means: np.ndarray, peak: int) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = search.patches.waypoints
    higher = np.flatnonzero(search.searched & (means > means[peak]) & (
        np.hypot(*(points - points[peak]).T) <= THROUGH_WALL * search.settings.patch_size))
    return not search.patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
