"""A run as one HTML page that needs no network."""

import json
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from .drawings import LINES, TimeView
from .page_maps import PageMaps
from .plan import Plan
from .replay import Replay
from .story import Story, clock, percent, place

_MOST_LISTED = 500
_OUTCOMES = {'open': 'Open: check this place', 'hot_spot': 'A hot spot',
             'refuted': 'Refuted by a longer look'}


def write_html(replay: Replay, path: Path, title: str) -> None:
    story, times = Story(replay), TimeView(replay.end, replay.main.log.timed)
    floors = PageMaps(replay, story, Plan(replay))
    data = json.dumps(floors.data() | {'end': replay.end, 'pixelsASecond': times.scale,
                                       'timed': replay.main.log.timed}, separators=(',', ':'))
    template, script, style = (Path(__file__).with_suffix(suffix).read_text(encoding='utf-8')
                               for suffix in ('.html', '.js', '.css'))
    facts = story.facts()
    path.write_text(Template(template).substitute(
        title=escape(title), verdict=replay.findings.verdict, headline=escape(story.headline()),
        began=escape(f'{facts["Sensor"]} · date: {facts["Began"]}'), certainty=_certainty(story),
        endings=''.join(f'<p class="ending{" bad" * (not well)}">{escape(words)}</p>'
                        for well, words in story.endings()),
        spots=_spots(replay, story), floors=floors.html(), end=f'{replay.end:.1f}',
        cleared=f'{int(100 * replay.findings.cleared + 1e-9)}%',
        unchecked=_table(story.unchecked().items()) or '<p>No part of the floor was left out.</p>',
        troubles=_troubles(replay, times), charts=_charts(replay, story, times),
        facts=_table(facts.items()), settings=_table(replay.main.log.settings.items()),
        data=data.replace('<', '\\u003c'), script=script, style=style),
        encoding='utf-8', errors='replace')


def _table(rows: Iterable[Iterable[Any]], *headings: str) -> str:
    lines = [f'<tr><th>{escape(str(first))}</th>'
             + ''.join(f'<td>{escape(str(cell))}</td>' for cell in rest) + '</tr>'
             for first, *rest in rows]
    head = ''.join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    return f'<table><thead><tr>{head}</tr></thead>{"".join(lines)}</table>' if lines else ''


def _certainty(story: Story) -> str:
    if not (certainty := story.certainty()):
        return ''
    return (f'<p id="certainty"><span class="meter"><span style="width: {certainty[0]:.1%}">'
            f'</span></span> {escape(certainty[1])}</p>')


def _spots(replay: Replay, story: Story) -> str:
    chance = 'that it is a peak of its own' if replay.settings.threshold is None else (
        'that it passes the threshold')
    found = replay.findings
    sources = _table(story.sources(), '', 'Place (m)', 'Within (m, at 95%)',
                     'Reading at 1 m (95% interval)', 'Chance that it exists')
    return sources + _table(((name, place(spot), story.interval(spot), percent(spot.probability))
                             for name, spot in story.spots()),
                            '', 'Place (m)', 'Reading (95% interval)', f'Chance {chance}') + _table(
        ((f'Exceedance {number}', place(each), story.reading(each.value), _OUTCOMES[each.state])
         for number, each in enumerate([*found.exceedances, *found.refuted], 1)),
        '', 'Place (m)', 'Lowest reading' if replay.settings.minimize else 'Highest reading',
        'Outcome')


def _troubles(replay: Replay, times: TimeView) -> str:
    several = len(replay.tracks) > 1
    rows = [(track.name * several, track.end, track.interruptions()[:_MOST_LISTED])
            for track in replay.tracks]
    listed = sorted((each, name) for name, _, interruptions in rows for each in interruptions)
    table = _table(((clock(start), clock(end - start) * (end > start),
                     f'{name}: ' * several + kind, detail)
                    for (start, end, kind, detail), name in listed), 'At', 'For', 'What', '')
    more = f'<p>Only the first {_MOST_LISTED} of a robot are listed; its log has all.</p>' * any(
        len(interruptions) == _MOST_LISTED for *_, interruptions in rows)
    return times.timeline(rows) + (table or '<p>Nothing interrupted the run.</p>') + more


def _charts(replay: Replay, story: Story, times: TimeView) -> str:
    level = replay.settings.threshold
    charts = times.chart(
        story.label[:1].upper() + story.label[1:]
        + ', with the threshold dashed' * (level is not None),
        [(track.times, track.values, track.longest_gap) for track in replay.tracks], story.number,
        level)
    if len(replay.tracks) > 1:
        charts += '<p class="legend">' + ''.join(
            f'<span><b style="color: {LINES[index % len(LINES)]}">━</b> {escape(track.name)}</span>'
            for index, track in enumerate(replay.tracks)) + '</p>'
    if replay.regret is not None:
        charts += times.chart('Regret', [(replay.regret[:, 0], replay.regret[:, 1], np.inf)],
                              '{:,.10g}'.format)
    return charts
