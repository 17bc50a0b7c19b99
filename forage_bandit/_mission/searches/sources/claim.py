"""The sources as the status lists them, and the words for them."""

import math
from dataclasses import replace

import numpy as np

from ...belief.search import Search
from ...events import Findings, Source
from ...evidence.squares import UNHEARD
from ...sensor.wind import wind_doubt
from ...settings import MissionSettings
from ..areas import not_covered
from ..reservations import silences
from .candidates import Candidate, Posterior

_BAD_FIT = 1.5  # The user is warned once the misfit is this many times the usual one.


def listed(posterior: Posterior | None) -> list[Source]:
    return sorted(map(_source, posterior.named if posterior else ()),
                  key=lambda source: -source.strength)


def _source(candidate: Candidate) -> Source:
    where = candidate.where
    (x, y), strengths = where.place, where.strength
    return Source(x, y, where.radius, candidate.probability, *strengths)


def is_located(sources: list[Source], settings: MissionSettings) -> bool:
    return bool(sources) and all(
        source.probability >= settings.sureness
        and source.radius <= (settings.source_radius or settings.radius) for source in sources)


def out_of_proportion(squares: np.ndarray, settings: MissionSettings) -> str:
    """Why the readings cannot be in proportion to the power, if that shows."""
    tops = squares['top'][squares['top'] > UNHEARD]
    if settings.source_kind == 'radiation' and (tops < 0).any():
        return 'some readings are below zero, which no count or dose rate is'
    # The highest value of a sound sensor is also its rarest.
    values, counts = np.unique(tops, return_counts=True)
    if len(values) > 2 and counts[-1] > 2 * counts[-2] + 2:
        return (f'the readings pile up at {settings.sign * values[-1]:.6g}, so the sensor may '
                'saturate there')
    return ''


def with_sources(found: Findings, posterior: Posterior | None, search: Search,
                 final: bool = False) -> Findings:
    """Add the sources to the findings. The verdict is then on them, unless this is a sweep.

    A source that is only a guess is not listed with an all-clear, nor for a recording, whose
    readings are `final`.
    """
    settings, guess = search.settings, not (posterior and posterior.found)
    sources = [] if guess and (final or found.verdict == 'clear') else listed(posterior)
    words = [*_words(posterior, sources, settings), *(posterior.caveats() if posterior else ()),
             *filter(None, [wind_doubt(search.log.records())])]
    if settings.sweeps:
        summary = '; '.join([found.summary, *(() if guess else words)])
        return replace(found, sources=sources, summary=summary)
    words.append(out_of_proportion(posterior.squares, settings) if posterior else '')
    words += [not_covered(found.areas, settings), silences(search.log.records())]
    return replace(found, sources=sources, flat=False,
                   verdict='found' if is_located(sources, settings) else 'incomplete',
                   summary='; '.join(filter(None, words)))


def _words(posterior: Posterior | None, sources: list[Source],
           settings: MissionSettings) -> list[str]:
    if posterior is None:
        return ['nothing has been heard']
    if not posterior.found:
        return ['no source shows in the readings'
                + ', but one is not ruled out' * bool(posterior.named)]
    words = [f'a source {"lies" if source.probability >= settings.sureness else "may lie"} within '
             f'{math.ceil(10 * source.radius) / 10:.1f} m of ({source.x:.1f}, {source.y:.1f})'
             for source in sources]
    if (misfit := max(each.where.misfit for each in posterior.found)) >= _BAD_FIT:
        words.append(f'the readings stray from the physics of {settings.source_kind} {misfit:.1f} '
                     'times as far as is usual, so the radius is wider and may still be too small')
    return words
