"""The verdict on a threshold, with its lists and its reasons, from an assessment alone."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import ndtr

from ...arrays import parts_of, places
from ...events import Claim, Exceedance, Spot
from ...evidence.squares import beyond_range, readings_of
from ...kriging.field_map import INTERVAL
from ...reasons import Conclusion, Remark
from ...records import BaselineSet, Known, Record, Refuted, is_sound, of_kind
from ...settings import MissionSettings
from ..areas import MOST_LISTED, PlaceStatus, cut_short
from ..reservations import weigh_all_clear
from .assessment import Assessment
from .sites import Site

_MOST_NAMED = 4  # A summary names no more exceedances than this, so the log holds no more.


def threshold_claim(assessment: Assessment) -> Claim:
    settings = assessment.settings
    evidence = assessment.evidence
    sites = sorted(assessment.sites.found, key=lambda site: -site.value)
    spots = [_spot_at(assessment, site) for site in sites if site.proven]
    highest = sorted((site for site in sites if len(site.exceeding)),
                     key=lambda site: -site.exceeding['top'][0])
    exceedances = [_exceedance(settings, site) for site in highest]
    refuted = [Exceedance(each.x, each.y, each.value, 'refuted')
               for each in evidence.of_kind(Refuted, this_round=True) if each.listed]
    refuted.sort(key=lambda each: -settings.sign * each.value)
    claim = Claim(remarks=[Remark(Conclusion.NO_MAP)])
    undecided = []
    remarks = []
    if assessment.floor:
        claim = weigh_all_clear(evidence, assessment.floor, settings, assessment.sprt.fit,
                                assessment.statuses_by, [])
        undecided = _undecided(assessment)
        remarks = [Remark(Conclusion.CLEAR_OF_HOT_SPOTS, area=claim.areas['clear'],
                          radius=settings.radius, confidence=settings.sureness)]
    verdict = 'incomplete' if sites else claim.verdict
    if any(site.proven and _is_current(assessment, site) for site in sites):
        verdict = 'found'
    remarks = [*_opening(assessment, verdict, len(spots), highest), *remarks, *claim.remarks,
               *_counted(Conclusion.REFUTED_EXCEEDANCES, refuted), *_outside(assessment),
               *cut_short(spots, undecided, exceedances, refuted)]
    return replace(claim, verdict=verdict, remarks=remarks, hotspots=spots[:MOST_LISTED],
                   undecided=undecided[:MOST_LISTED],
                   alarms=alarms(spots, evidence.records, settings)[:MOST_LISTED],
                   exceedances=exceedances[:MOST_LISTED], refuted=refuted[:MOST_LISTED])


def alarms(spots: list[Spot], records: Sequence[Record], settings: MissionSettings) -> list[Spot]:
    """The hot spots of a patrol that were neither there in its first round nor acknowledged."""
    if not settings.patrol or not of_kind(BaselineSet, records):
        return []
    known = [each.point for each in of_kind(Known, records)]
    return [spot for spot in spots
            if all(math.dist(spot.point, place) > settings.separation for place in known)]


def _is_current(assessment: Assessment, site: Site) -> bool:
    """A hot spot of an earlier search stays listed, but proves nothing in this one."""
    ages = site.exceeding['age']
    old = (ages > assessment.evidence.rounds_kept) | ((ages > 0) & ~is_sound(site.exceeding))
    return site.seen or not (len(old) and old.all())


def _opening(assessment: Assessment, verdict: str, spots: int, highest: list[Site]) -> list[Remark]:
    settings = assessment.settings
    threshold = settings.threshold
    if verdict == 'clear':
        remarks = [Remark(Conclusion.ALL_CLEAR, threshold=threshold, radius=settings.radius)]
        overs = assessment.evidence.squares['overs'][assessment.trusted & ~assessment.outside]
        if overs.any():
            remarks.append(Remark(Conclusion.NOISE_OVER, count=round(overs.sum()),
                                  threshold=threshold, noise=assessment.sprt.fit.noise))
        return remarks
    if spots:
        reason = Conclusion.HOT_SPOTS if verdict == 'found' else Conclusion.OF_AN_EARLIER_SEARCH
    elif all(len(site.exceeding) and readings_of(site.exceeding).max() < settings.limit
             for site in assessment.sites.found):
        reason = Conclusion.NO_HOT_SPOT
    else:
        reason = Conclusion.UNPROVEN
    remarks = [Remark(reason, threshold=threshold, count=spots)]
    if highest and highest[0].proven:
        remarks.append(Remark(Conclusion.HIGHEST_READING,
                              reading=_top(settings, highest[0].exceeding[0])))
    remarks += _counted(Conclusion.OPEN_EXCEEDANCES, [
        _exceedance(settings, site) for site in highest if not site.proven])
    return remarks


def _counted(reason: Conclusion, exceedances: list[Exceedance]) -> list[Remark]:
    """Count the exceedances and name the first few, since some readers see only the summary."""
    readings = [(each.x, each.y, each.value, each.bound) for each in exceedances[:_MOST_NAMED]]
    return [Remark(reason, count=len(exceedances), readings=readings)] if readings else []


def _outside(assessment: Assessment) -> list[Remark]:
    squares = assessment.evidence.squares[assessment.exceeding & assessment.outside]
    if not len(squares):
        return []
    return [Remark(Conclusion.HIGH_OUTSIDE,
                   reading=_top(assessment.settings, squares[squares['top'].argmax()]))]


def _top(settings: MissionSettings, square: np.ndarray) -> tuple[float, float, float, str]:
    """The x, y and value of a square's highest reading, and the kind of bound that this is."""
    bound = ''
    if beyond_range(square):
        deaf = settings.weak_side > 0 and square['peak'] != settings.ceiling
        bound = 'no_signal' if deaf else 'range'
    return (float(square['top_x']), float(square['top_y']),
            settings.sign * float(readings_of(square)), bound)


def _exceedance(settings: MissionSettings, site: Site) -> Exceedance:
    x, y, value, bound = _top(settings, site.exceeding[0])
    return Exceedance(x, y, value, 'hot_spot' if site.proven else 'open', bound)


def _spot_at(assessment: Assessment, site: Site) -> Spot:
    spot = _spot(assessment, site.place, site.value, site.error, site.probability)
    if site.off_scale:
        return replace(spot, bound=_top(assessment.settings, site.exceeding[0])[3])
    return spot


def _spot(assessment: Assessment, place: Sequence[float], value: float, error: float,
          probability: float) -> Spot:
    """A Spot in the sensor's units. Its interval stops at zero if no reading was negative."""
    sign = assessment.settings.sign
    reach = INTERVAL * error
    low, high = sorted((sign * (value - reach), sign * (value + reach)))
    if (sign * assessment.evidence.squares['top'] >= 0).all():
        low = min(max(low, 0.0), sign * value)
    return Spot(place[0], place[1], sign * value, low, high, probability)


def _undecided(assessment: Assessment) -> list[Spot]:
    """The sites that are not proven, and the likeliest place of each other undecided part."""
    floor = assessment.floor
    sprt = assessment.sprt
    assert floor is not None
    patches = floor.patches
    sites = [site for site in assessment.sites.found if not site.proven]
    spots = [_spot_at(assessment, site) for site in sites]
    inside = np.flatnonzero((assessment.patch_statuses == PlaceStatus.UNDECIDED) & floor.searched)
    if not len(inside) or np.isinf(sprt.noise):
        return spots
    parts = np.full(patches.count + 1, -1)
    parts[inside] = parts_of(patches.layout.ways, inside)
    taken = [parts[patches.locate_all(np.r_[[site.place], places(site.exceeding)])]
             for site in sites]
    counts, shortfalls, _ = assessment.coverage(assessment.trusted)
    means = sprt.threshold - shortfalls / np.maximum(counts, 1)
    counts = np.maximum(counts, 1)
    statuses = assessment.probe_statuses(assessment.evidence.usable)
    labels = np.where(statuses == PlaceStatus.UNDECIDED, parts[patches.probes.patch], -1)
    for part in np.setdiff1d(labels, np.concatenate([[-1], *taken])).tolist():
        probe, = ndimage.maximum_position(means, labels, part)
        error = max(float(sprt.fit.noise_at(sprt.threshold)) / float(counts[probe]) ** 0.5, 1e-300)
        spots.append(_spot(assessment, patches.probes.points[probe].tolist(), float(means[probe]),
                           error, float(ndtr((means[probe] - sprt.threshold) / error))))
    return spots
