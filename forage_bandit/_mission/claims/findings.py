"""The hot spots, how much of the floor is decided, and the verdict in words."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.special import ndtr

from ..._tuning import TUNING
from ..events import BestSpot, Findings, Spot
from ..search import Search
from .leads import low_ground, stands_out
from .peaks import local_peaks, shines_through
from .readout import spot_at
from .reservations import dead_sensor, edges, over_range, reservations
from .sweep import Ground, Sweep

_MOST_LISTED = 50
_OPEN = 'undecided', 'unchecked', 'unexplored', 'set_aside', 'unreachable'
_UNCOVERED = {'unreachable': 'unreachable', 'set_aside': 'set aside', 'keepout': 'kept out',
              'outside_polygon': 'outside the polygon'}


def threshold_findings(search: Search, sweep: Sweep, doubts: Sequence[str] = (),
                       remarks: Sequence[str] = ()) -> Findings:
    """`doubts` name the mates' sensors that may have been dead; `remarks` go with an all-clear."""
    settings, grounds = search.settings, sweep.patch_grounds()
    if doubts := list(filter(None, [dead_sensor(search), *doubts])):
        grounds[grounds == Ground.CLEAR] = Ground.UNDECIDED
    (means, deviations), level = search.belief.moments(), search.warp(sweep.gauge.threshold)

    def spot(patch: int, least: float = 0.0) -> Spot:
        spread = max(deviations[patch] * search.belief.misfit, 1e-300)
        return spot_at(search, patch, max(least, float(ndtr((means[patch] - level) / spread))))

    spots = [spot(peak.patch, settings.sureness) for peak in sweep.tops[:_MOST_LISTED]]
    areas = _areas(search, grounds)
    doubtful = (grounds == Ground.UNDECIDED) & search.searched
    doubtful[sweep.unproven()] = True
    undecided = [spot(patch) for patch in _highest_of_each_part(search, doubtful)]
    open_ = sum(areas[name] for name in _OPEN)
    reservation = '; '.join([*reservations(search), *doubts])
    verdict = ('found' if spots else 'clear' if areas['clear'] and not (
        open_ or areas['hot'] or reservation) else 'incomplete')
    side = f'{"below" if settings.minimize else "above"} {settings.threshold:.12g}'
    opening = f'{len(spots)} hot spot{"s" * (len(spots) > 1)} {side}' if spots else (
        f'nothing {side}' if verdict == 'clear' else f'no hot spot {side} is proven'
        + ', but some readings pass it' * bool(sweep.unproven()))
    words = [f'{opening}; {areas["clear"]:.0f} m2 are clear of any such region of '
             f'{settings.radius:g} m radius or more, at {100 * settings.sureness:g}% confidence',
             _listed('', {name: areas[name] for name in ('undecided', 'unchecked')}),
             _listed('not covered: ', {text: areas[name] for name, text in _UNCOVERED.items()}),
             reservation, edges(search), *remarks,
             'the sensor has given nothing but no_signal, so check that it works'
             * (search.model.deaf and not search.model.heard)]
    decided = areas['clear'] + areas['hot']
    return Findings(verdict, '; '.join(filter(None, words)), spots, undecided,
                    decided / (decided + open_ or 1.0), areas,
                    grounds=(grounds + ord('0')).astype(np.uint8).tobytes().decode())


def peak_findings(search: Search, best: BestSpot | None, tolerance: float) -> Findings:
    """With no threshold. The floor is decided where no better peak can hide."""
    patch, belief, spots = search.best_patch(), search.belief, []
    hiding = np.ones(search.patches.count) if patch is None else belief.could_hide(
        patch, tolerance, search.settings.thorough)
    areas = _areas(search, np.where((hiding > 0.5) & (belief.weights == 0), Ground.UNCHECKED,
                                    Ground.CLEAR))
    share = areas['clear'] / (sum(areas[name] for name in ('clear', *_OPEN)) or 1.0)
    flat = False
    if patch is not None and stands_out(search, patch):
        spots = _distinct_peaks(search, patch)
    elif patch is not None:
        flat = bool(np.mean(belief.weights[search.searched] > 0) >= TUNING.flat_share)
    sure = best and best.probability >= (search.settings.confidence or TUNING.still_sure)
    words = ['the floor is flat within the noise' if flat else 'no peak stands out yet' if not spots
             else 'the best spot is found' if sure else 'a better spot may yet be found',
             _listed('not covered: ', {text: areas[name] for name, text in _UNCOVERED.items()}),
             over_range(search), edges(search)]
    return Findings('found' if sure and spots else 'incomplete', '; '.join(filter(None, words)),
                    spots, [], share, areas, flat=flat)


def _distinct_peaks(search: Search, best: int) -> list[Spot]:
    """Each with the chance that the field really falls between it and any higher one."""
    (means, deviations), read = search.belief.moments(), search.belief.weights > 0
    if np.isinf(deviations).any():  # a prior that says nothing of unread patches
        return [spot_at(search, best, 1.0)]
    least = 2 * TUNING.tolerance * (means[best] - low_ground(search))
    peaks = local_peaks(search.patches, means, deviations, search.searched)
    others = [peak for peak in peaks if peak.clarity >= TUNING.distinct and peak.rise >= least
              and search.patches.near(peak.patch, 1)[read].any()
              and not search.patches.near(peak.patch, 2)[best]
              and means[peak.patch] <= means[best] and stands_out(search, peak.patch)
              and not shines_through(search.patches, means, peak.patch, search.searched)]
    return [spot_at(search, best, 1.0), *(spot_at(search, peak.patch, float(ndtr(peak.clarity)))
                                          for peak in others[:_MOST_LISTED - 1])]


def _highest_of_each_part(search: Search, patches: np.ndarray) -> list[int]:
    inside = np.flatnonzero(patches)
    if not len(inside):
        return []
    count, parts = csgraph.connected_components(search.patches.layout.ways[inside][:, inside])
    tops = ndimage.maximum_position(search.belief.moments()[0][inside], parts,
                                    range(min(count, _MOST_LISTED)))
    return [int(inside[top]) for top in tops]


def _areas(search: Search, grounds: np.ndarray) -> dict[str, float]:
    """The square metres on which the robot could stand, by what is known of them."""
    patches, searched = search.patches, search.searched
    shut = search.shut_off & (grounds >= Ground.UNDECIDED)
    kinds = {ground.name.lower(): searched & ~shut & (grounds == ground) for ground in Ground}
    kinds |= {'set_aside': searched & shut, 'outside_polygon': ~searched}
    areas = {name: float(patches.areas[where].sum()) for name, where in kinds.items()}
    if search.settings.explore:  # an edge that cannot be driven to is still open
        areas['set_aside'] += float((search.frontiers.beyond - search.beyond())[searched].sum())
    return areas | {
        'unreachable': patches.unreachable_area(search.settings.search_polygon),
        'keepout': patches.keepout_area, 'unexplored': float(search.beyond().sum())}


def _listed(opening: str, areas: dict[str, float]) -> str:
    parts = [f'{math.ceil(area)} m2 {name}' for name, area in areas.items() if area]
    return opening + ', '.join(parts) if parts else ''
