"""The sources as the status lists them, and what must be said of them."""

from dataclasses import replace

import numpy as np

from ...arrays import places
from ...belief.situation import Situation
from ...events import Claim, Source
from ...evidence.squares import on_scale
from ...reasons import Conclusion, Remark, Reservation
from ...sensor.wind import wind_doubt
from ...settings import MissionSettings
from ..areas import not_covered
from ..reservations import lagging, silences
from .candidates import Candidate, SourcePosterior

_BAD_FIT = 1.5  # The user is warned once the misfit is this many times the usual one.
# A spill is fitted as a disc. One of 3 by 2 with that area has its corners this much farther out.
_CORNERS = 1.3


def listed(posterior: SourcePosterior | None) -> list[Source]:
    return sorted(map(_source, posterior.named if posterior else ()),
                  key=lambda source: -source.strength)


def _source(candidate: Candidate) -> Source:
    x, y = candidate.where.place
    radius = candidate.where.radius + _CORNERS * candidate.where.extent
    return Source(x, y, radius, candidate.probability, *candidate.where.strength)


def is_located(sources: list[Source], settings: MissionSettings) -> bool:
    return bool(sources) and all(
        source.probability >= settings.sureness
        and source.radius <= (settings.source_radius or settings.radius) for source in sources)


def is_smeared(now: Situation) -> bool:
    """A lag that is not undone draws a source out along the track, and so into several."""
    return bool(lagging(now.log)) and now.settings.counts_clicks


def negative_counts(squares: np.ndarray, settings: MissionSettings) -> list[Remark]:
    negative = settings.counts_clicks and (squares['top'][on_scale(squares)] < 0).any()
    return [Remark(Reservation.NEGATIVE_COUNTS)] if negative else []


def with_sources(found: Claim, posterior: SourcePosterior | None, now: Situation,
                 final: bool = False) -> Claim:
    """Add the sources to a claim. The verdict is then on them, unless this is a sweep.

    A source that is only a guess is not listed with an all-clear, nor for a recording, whose
    readings are `final`.
    """
    settings = now.settings
    guess = not (posterior and posterior.found)
    sources = [] if guess and (final or found.verdict == 'clear') else listed(posterior)
    remarks = [*_findings(posterior, sources, settings), *wind_doubt(now.log.records())]
    if settings.sweeps:
        return replace(found, sources=sources,
                       remarks=[*found.remarks, *(() if guess else remarks)])
    if is_smeared(now):
        return replace(found, sources=[], flat=False, verdict='incomplete',
                       remarks=[Remark(Conclusion.NOT_PLACED), *lagging(now.log)])
    remarks += lagging(now.log)
    if posterior:
        remarks += posterior.sensor_doubts
    remarks += not_covered(found.areas, settings) + silences(now.log.records())
    return replace(found, sources=sources, flat=False, remarks=remarks,
                   verdict='found' if is_located(sources, settings) else 'incomplete')


def _findings(posterior: SourcePosterior | None, sources: list[Source],
              settings: MissionSettings) -> list[Remark]:
    if posterior is None:
        return [Remark(Conclusion.NOTHING_HEARD)]
    if not posterior.found:
        return [Remark(Conclusion.NO_SOURCE_YET if posterior.named else Conclusion.NO_SOURCE),
                *posterior.caveats()]
    remarks = [Remark(Conclusion.SOURCE if source.probability >= settings.sureness
                      else Conclusion.LIKELY_SOURCE, radius=source.radius,
                      place=source.point)
               for source in sources]
    for where in (each.where for each in posterior.found):
        if where.extent:
            remarks.append(Remark(Reservation.NO_POINT, place=where.place, radius=2 * where.extent))
        elif direction := where.direction_only(places(posterior.squares)):
            remarks.append(Remark(Reservation.DIRECTION_ONLY, place=where.place,
                                  middle=direction[0], degrees=max(1, direction[1])))
    if (misfit := max(each.where.misfit for each in posterior.found)) >= _BAD_FIT:
        remarks.append(Remark(Reservation.BAD_FIT, kind=settings.source_kind, misfit=misfit))
    return remarks + posterior.caveats()
