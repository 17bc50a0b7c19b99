"""The claim of a search that has no threshold: the distinct peaks, and how sure the best is."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from ...._bandits.beliefs.noise import SIGNIFICANT
from ...._bandits.beliefs.outlook import TOLERANCE
from ...._bandits.beliefs.summits import summits
from ...arrays import distances
from ...belief.readout import spot_at
from ...belief.situation import Situation
from ...events import BestSpot, Claim, Spot
from ...floor.layout import THROUGH_WALL
from ...reasons import Conclusion, Remark
from ..areas import MOST_LISTED, PlaceStatus, cut_short, floor_claim, not_covered
from ..best_spot import SURE
from ..reservations import edges, lagging, over_range, silences
from ..ridge import ridge_length

_FLAT_SHARE = 0.5  # This share of the patches must be read before the floor is called flat.


def peak_claim(now: Situation, best: BestSpot | None) -> Claim:
    """The floor is decided where no better peak can hide."""
    patch = now.best_patch
    spots = []
    may_hide = patch is None or now.outlook.hidden > 0.5
    hidden = (may_hide & ~now.read) | now.floor.avoided
    claim = floor_claim(now.floor, np.where(hidden, PlaceStatus.UNCHECKED, PlaceStatus.CLEAR),
                        now.settings)
    flat = is_flat(now)
    if patch is not None and now.outlook.standing_out(patch) > 0.5:
        spots = _distinct_peaks(now, patch)
    sure = best and best.probability >= (now.settings.confidence or SURE)
    if flat:
        finding = Remark(Conclusion.FLAT)
    elif not spots:
        finding = Remark(Conclusion.NO_PEAK)
    elif sure:
        finding = Remark(Conclusion.BEST_FOUND)
    elif ridge := ridge_length(now):
        finding = Remark(Conclusion.RIDGE, metres=ridge)
    else:
        finding = Remark(Conclusion.BEST_IN_DOUBT)
    records = now.log.records()
    remarks = [finding, *not_covered(claim.areas, now.settings), *silences(records),
               *over_range(now), *lagging(now.log), *edges(now.floor),
               *cut_short(spots)]
    return replace(claim, verdict='found' if sure and spots else 'incomplete', remarks=remarks,
                   hotspots=spots[:MOST_LISTED], flat=flat)


def is_flat(now: Situation) -> bool:
    """Whether much of the floor was read, and nothing stands out from the noise."""
    read = now.read[now.floor.searched]
    patch = now.best_patch if np.count_nonzero(read) >= _FLAT_SHARE * len(read) else None
    return patch is not None and now.outlook.standing_out(patch) <= 0.5


def _distinct_peaks(now: Situation, best: int) -> list[Spot]:
    """Each with the chance that the field really falls between it and any higher one."""
    means, deviations = now.belief.moments()
    read = now.read
    if np.isinf(deviations).any():  # The prior says nothing of unread patches.
        return [spot_at(now, best, 1.0)]
    patches = now.patches
    least = 2 * TOLERANCE * (means[best] - now.outlook.ground)
    tops, rises, clarities, _ = summits(patches.arms.steps, means, deviations, now.floor.searched)
    distinct = (clarities >= SIGNIFICANT) & (rises >= least) & (means[tops] <= means[best])
    others = [(top, float(ndtr(clarity)))
              for top, clarity in zip(tops[distinct].tolist(), clarities[distinct], strict=True)
              if patches.near(top, 1)[read].any() and not patches.near(top, 2)[best]
              and now.outlook.standing_out(top) > 0.5 and not _shines_through(now, means, top)]
    return [spot_at(now, *each) for each in [(best, 1.0), *others[:MOST_LISTED]]]


def _shines_through(now: Situation, means: np.ndarray, peak: int) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = now.patches.waypoints
    higher = np.flatnonzero(now.floor.searched & (means > means[peak]) & (
        distances(points, points[peak]) <= THROUGH_WALL * now.settings.patch_size))
    return not now.patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
