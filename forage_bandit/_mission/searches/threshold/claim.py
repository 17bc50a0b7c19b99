"""The verdict on a threshold, with its lists and its words, from an assessment alone."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.special import ndtr

from ...belief.readout import INTERVAL
from ...events import Exceedance, Findings, Spot
from ...evidence.squares import places
from ...evidence.view import OVER_RANGE
from ...records import Baseline, Known, Record, Refuted, of_kind
from ...settings import MissionSettings
from ..areas import (
    MOST_LISTED,
    OPEN,
    areas_of,
    as_digits,
    cut_short,
    in_words,
    kinds_of,
    not_covered,
)
from ..reservations import doubts, edges, remarks, reservations
from .assessment import Assessment, Ground
from .sites import Site

_MOST_NAMED = 3  # The exceedances that a summary names. More would make it too long to read.


def threshold_findings(assessment: Assessment) -> Findings:
    settings, floor, evidence = assessment.settings, assessment.floor, assessment.evidence
    sites = sorted(assessment.sites.found, key=lambda site: -site.value)
    spots = [_spot(assessment, site.place, site.value, site.error, site.probability)
             for site in sites if site.proven]
    highest = sorted((site for site in sites if len(site.exceeding)),
                     key=lambda site: -site.exceeding['top'][0])
    exceedances = [_exceedance(settings, site.exceeding[0], 'hot_spot' if site.proven else 'open')
                   for site in highest]
    refuted = [Exceedance(each.x, each.y, each.value, 'refuted')
               for each in evidence.of_kind(Refuted, this_round=True) if each.listed]
    refuted.sort(key=lambda each: -settings.sign * each.value)
    areas, undecided, grounds, words = {}, [], '', ['there is no map yet']
    clear, share = False, 0.0
    if floor:
        kinds = kinds_of(floor, assessment.patch_grounds, settings)
        areas, grounds = areas_of(floor, kinds, settings), as_digits(kinds)
        undecided = _undecided(assessment)
        decided, left = areas['clear'] + areas['hot'], sum(areas[name] for name in OPEN)
        against, share = reservations(assessment), decided / (decided + left or 1.0)
        clear = bool(areas['clear'] and not (sites or left or areas['hot'] or against))
        words = [f'{areas["clear"]:.0f} m2 are clear of any such region of {settings.radius:g} m '
                 f'radius or more, at {100 * settings.sureness:g}% confidence',
                 in_words(areas, 'undecided', 'unchecked'), not_covered(areas, settings), *against,
                 *(doubts(evidence) if left else ()), edges(floor), *remarks(assessment)]
    verdict = 'found' if spots else 'clear' if clear else 'incomplete'
    words = [*_opening(settings, verdict, len(spots), highest, bool(sites)), *words,
             _counted(refuted, 'was refuted by a longer look', 'were refuted by a longer look'),
             _outside(assessment), cut_short(spots, undecided, exceedances, refuted)]
    return Findings(verdict, '; '.join(filter(None, words)), spots[:MOST_LISTED],
                    undecided[:MOST_LISTED], share, areas,
                    alarms(spots, evidence.records, settings)[:MOST_LISTED],
                    exceedances=exceedances[:MOST_LISTED], refuted=refuted[:MOST_LISTED],
                    grounds=grounds)


def alarms(spots: list[Spot], records: Sequence[Record], settings: MissionSettings) -> list[Spot]:
    """The hot spots of a patrol that were neither there in its first round nor acknowledged."""
    if not settings.patrol or not of_kind(Baseline, records):
        return []
    known = [each.point for each in of_kind(Known, records)]
    return [spot for spot in spots
            if all(math.dist((spot.x, spot.y), place) > settings.separation for place in known)]


def _opening(settings: MissionSettings, verdict: str, spots: int, highest: list[Site],
             any_site: bool) -> list[str]:
    side = f'{"below" if settings.minimize else "above"} {settings.threshold:.12g}'
    if verdict == 'clear':
        return [f'nothing {side}']
    open_ = [site for site in highest if not site.proven]
    beyond = any((site.exceeding['stray'] == OVER_RANGE).any() for site in highest)
    return [f'{spots} hot spot{"s" * (spots > 1)} {side}' if spots else
            f'no hot spot {side} is proven'
            + f', but some readings are {side.split()[0]} it' * any_site,
            *(f'the {"lowest" if settings.minimize else "highest"} reading is '
              + _named(_exceedance(settings, site.exceeding[0], 'hot_spot'))
              for site in highest[:1] if site.proven),
            _counted([_exceedance(settings, site.exceeding[0], 'open') for site in open_],
                     'is open', 'are open'),
            'readings stayed beyond valid_range, which may be a hot spot' * beyond]


def _named(exceedance: Exceedance) -> str:
    return f'{exceedance.value:.6g} at ({exceedance.x:.1f}, {exceedance.y:.1f})'


def _counted(exceedances: list[Exceedance], of_one: str, of_several: str) -> str:
    """Count the exceedances and name the first few, since some readers see only the summary."""
    named = ', '.join(map(_named, exceedances[:_MOST_NAMED])) + ' and others' * (
        len(exceedances) > _MOST_NAMED)
    if len(exceedances) > 1:
        return f'{len(exceedances)} exceedances {of_several}: {named}'
    return named and f'1 exceedance {of_one}: {named}'


def _outside(assessment: Assessment) -> str:
    squares = assessment.evidence.squares[assessment.exceeding & assessment.outside]
    if not len(squares):
        return ''
    top = _exceedance(assessment.settings, squares[squares['top'].argmax()], 'open')
    return f'outside the polygon the sensor read {_named(top)}'


def _exceedance(settings: MissionSettings, square: np.ndarray, state: str) -> Exceedance:
    return Exceedance(float(square['top_x']), float(square['top_y']),
                      settings.sign * float(square['top']), state)


def _spot(assessment: Assessment, place: Sequence[float], value: float, error: float,
          probability: float) -> Spot:
    """A Spot in the sensor's units. Its interval stops at zero if no reading was negative."""
    squares, sign = assessment.evidence.squares, assessment.settings.sign
    reach = INTERVAL * error if math.isfinite(error) else abs(value - assessment.sprt.threshold)
    low, high = sorted((sign * (value - reach), sign * (value + reach)))
    if (sign * squares['top'] >= 0).all():
        low = min(max(low, 0.0), sign * value)
    return Spot(place[0], place[1], sign * value, low, high, probability)


def _undecided(assessment: Assessment) -> list[Spot]:
    """The sites that are not proven, and the likeliest place of each other undecided part."""
    floor, sprt = assessment.floor, assessment.sprt
    assert floor is not None
    patches, sites = floor.patches, [site for site in assessment.sites.found if not site.proven]
    spots = [_spot(assessment, site.place, site.value, site.error, site.probability)
             for site in sites]
    inside = np.flatnonzero((assessment.patch_grounds == Ground.UNDECIDED) & floor.searched)
    if not len(inside) or np.isinf(sprt.noise):
        return spots
    parts = np.full(patches.count + 1, -1)
    parts[inside] = csgraph.connected_components(patches.layout.ways[inside][:, inside])[1]
    taken = [parts[patches.cells.locate_all(np.r_[[site.place], places(site.exceeding)])]
             for site in sites]
    counts, shortfalls, _ = assessment.coverage(assessment.trusted)
    means, counts = sprt.threshold - shortfalls / np.maximum(counts, 1), np.maximum(counts, 1)
    labels = np.where(assessment.probe_grounds == Ground.UNDECIDED, parts[patches.probes.patch], -1)
    for part in np.setdiff1d(labels, np.concatenate([[-1], *taken])).tolist():
        probe, = ndimage.maximum_position(means, labels, part)
        error = max(sprt.scatter / float(counts[probe]) ** 0.5, 1e-300)
        spots.append(_spot(assessment, patches.probes.points[probe].tolist(), float(means[probe]),
                           error, float(ndtr((means[probe] - sprt.threshold) / error))))
    return spots
