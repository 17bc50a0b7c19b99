"""The claim of a search that has no threshold: the distinct peaks, and how sure the best is."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from ...._bandits.beliefs.outlook import SURE, TOLERANCE
from ...._bandits.beliefs.summits import summits
from ...arrays import distances
from ...belief.readout import spot_at
from ...belief.situation import Situation
from ...events import BestSpot, Claim, Spot
from ...kriging.field_map import INTERVAL
from ...reasons import Conclusion, Remark
from ..areas import MOST_LISTED, PlaceStatus, cut_short, floor_claim, not_covered
from ..reservations import edges, lagging, over_range, silences

_FLAT_SHARE = 0.5  # This share of the patches must be read before the floor is called flat.
_LISTED = 0.95  # A lesser peak is listed if it is no bump of the noise with this chance.
_THROUGH_WALL = 3.0  # Radiation or radio shows up to this many patches away through a wall.


def peak_claim(now: Situation, best: BestSpot | None) -> Claim:
    """The floor is decided where no better peak can hide."""
    patch = now.best_patch
    spots = []
    hidden = (~now.read if patch is None else now.outlook.hidden) | now.floor.avoided
    claim = floor_claim(now.floor, np.where(hidden, PlaceStatus.UNCHECKED, PlaceStatus.CLEAR),
                        now.settings)
    flat = is_flat(now)
    if patch is not None and now.outlook.standing_out(patch) > 0.5:
        spots = _distinct_peaks(now, patch)
    sure = is_found(now, best)
    if flat:
        findings = [Remark(Conclusion.FLAT)]
    elif not spots:
        findings = [Remark(Conclusion.NO_PEAK)]
    elif sure:
        findings = [Remark(Conclusion.BEST_FOUND)]
        if now.outlook.ruled_out:
            width = 2 * now.outlook.ruled_out * now.settings.patch_size
            findings.append(Remark(Conclusion.NONE_AS_WIDE, metres=width))
    else:
        findings = [Remark(Conclusion.BEST_IN_DOUBT)]
    records = now.log.records()
    remarks = [*findings, *not_covered(claim.areas, now.settings), *silences(records),
               *over_range(now), *lagging(now.log), *edges(now.floor),
               *cut_short(spots)]
    return replace(claim, verdict='found' if sure and spots else 'incomplete', remarks=remarks,
                   hotspots=spots[:MOST_LISTED], flat=flat)


def is_found(now: Situation, best: BestSpot | None) -> bool:
    """Whether the best spot is sure, and no peak as wide can stand on floor that was not read."""
    return bool(best and best.probability >= (now.settings.confidence or SURE)
                and np.isfinite(now.outlook.ruled_out) and not now.floor.unexplored.any())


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
    # The belief has one noise for all, though low ground may have more than the tops.
    low = means < (means[best] + now.outlook.ground) / 2
    deviations = deviations * np.where(low, now.belief.excess_noise(low), 1)
    # A lesser peak is not climbed, so it goes by where it is surely highest, and not by a guess.
    tops, drops, _, saddles = summits(patches.arms.steps, means - INTERVAL * deviations, deviations,
                                      now.floor.searched)
    rises = np.where(np.isinf(drops), np.inf, means[tops] - means[saddles[:, 0]])
    clarities = rises / np.hypot(deviations[tops], deviations[saddles[:, 0]]).clip(1e-100)
    # Any patch that was read could have been the one that the noise raised most.
    chances = ndtr(clarities) ** np.count_nonzero(read)
    distinct = (chances >= _LISTED) & (rises >= least) & (means[tops] <= means[best])
    candidates = zip(tops[distinct].tolist(), chances[distinct].tolist(), strict=True)
    others = [(top, chance) for top, chance in candidates
              if patches.near(top, 1)[read].any() and not patches.near(top, 2)[best]
              and now.outlook.standing_out(top) > 0.5 and not _shines_through(now, means, top)]
    return [spot_at(now, *each) for each in [(best, 1.0), *others[:MOST_LISTED]]]


def _shines_through(now: Situation, means: np.ndarray, peak: int) -> bool:
    """Whether a higher reading lies just behind a wall, as radiation and radio would cause."""
    points = now.patches.waypoints
    higher = np.flatnonzero(now.floor.searched & (means > means[peak]) & (
        distances(points, points[peak]) <= _THROUGH_WALL * now.settings.patch_size))
    return not now.patches.sight.joins(points[higher], points[[peak] * len(higher)]).all()
