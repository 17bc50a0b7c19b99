"""A run as one HTML page that needs no network."""

import json
from collections.abc import Iterable
from functools import cache
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from .areas import gravity, leading
from .drawings import LINES, TimeView
from .floor_status import FloorStatus, area_in_words
from .page_maps import PageMaps
from .particulars import particulars, settings_in_words
from .replay import Replay
from .story import Story
from .wording import clock, sentence


@cache
def _part(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding='utf-8')


def page(files: str, main: str, above: str = '', scripts: Iterable[str] = ()) -> bytes:
    return Template(_part('page.html')).substitute(
        title=escape(files), above=above, main=main, style=_part('page.css'),
        script='\n'.join(map(_part, ('page.js', *scripts)))).encode(errors='replace')


def write_html(columns: list[list[Replay]], path: Path, files: str) -> None:
    """A survey has a replay for each of its columns and areas. The page opens at the gravest."""
    replays = [replay for areas in columns for replay in areas]
    if len(replays) == 1:
        path.write_bytes(page(files, main_part(replays[0], files, replayed=True)))
        return
    names = [Story(replay).label + (f', area {replay.main.log.area}' if len(areas) > 1 else '')
             for areas in columns for replay in areas]
    shown = min(map(leading, columns), key=gravity)
    rows = ''.join(
        f'<tr><th><label><input type="radio" name="column" value="{index}" autocomplete="off"'
        f'{" checked" if replay is shown else ""}> {escape(name)}</label></th><td class="'
        f'{replay.claim.verdict}"><span class="verdict">{replay.claim.verdict}</span></td>'
        '</tr>'
        for index, (replay, name) in enumerate(zip(replays, names, strict=True)))
    parts = [main_part(replay, files, replayed=False) for replay in replays]
    above = (f'<nav id="columns"><p>This survey has {len(replays)} columns or areas. All below is '
             f'about the one that is chosen.</p><table>{rows}</table></nav>') + ''.join(
                 f'<template>{"" if replay is shown else part}</template>'
                 for replay, part in zip(replays, parts, strict=True))
    path.write_bytes(page(files, parts[replays.index(shown)], above, ['page_columns.js']))


def main_part(replay: Replay, files: str, replayed: bool) -> str:
    story = Story(replay)
    floor = FloorStatus(replay)
    timed = replay.main.log.timed
    floors = PageMaps(replay, story, floor, replayed)
    times = TimeView(replay.end, timed)
    data = json.dumps(floors.data() | {'end': replay.end, 'timed': timed}, separators=(',', ':'))
    return Template(_part('page_main.html')).substitute(
        verdict=replay.claim.verdict, headline=escape(story.headline()),
        certainty=_certainty(story), extreme=escape(story.extreme()),
        remarks=''.join(f'<p class="ending{"" if well else " bad"}">{escape(words)}</p>'
                        for well, words in story.remarks()),
        particulars=''.join(f'<span>{name}: <b>{escape(text)}</b></span> '
                            for name, text in particulars(replay, files).items()),
        spots=_spots(story), floors=floors.html(), end=f'{replay.end:.1f}',
        replay='' if replayed else ' hidden', decided=story.decided(),
        areas=_areas(floor, replay.main.log.mapped),
        troubles=_troubles(replay, story, times), charts=_charts(replay, story, times),
        facts=_table(story.facts().items()), settings=_table(settings_in_words(replay).items()),
        spot=story.plain('hot spot'), Spot=story.plain('Hot spot'), side=story.side,
        data=data.replace('<', '\\u003c'))


def _table(rows: Iterable[Iterable[Any]], *headings: str, look: str = '') -> str:
    lines = [f'<tr><th>{escape(str(first))}</th>'
             + ''.join(f'<td>{escape(str(cell))}</td>' for cell in rest) + '</tr>'
             for first, *rest in rows]
    head = ''.join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    head = head and f'<thead><tr>{head}</tr></thead>'
    return f'<table class="{look}">{head}{"".join(lines)}</table>' if lines else ''


def _certainty(story: Story) -> str:
    if not (certainty := story.certainty()):
        return ''
    return (f'<p id="certainty"><span class="meter"><span style="width: {certainty[0]:.1%}">'
            f'</span></span> {escape(certainty[1])}</p>')


def _spots(story: Story) -> str:
    return (_table(story.sources(), '', 'Place (m)', 'Within (m, at 95%)',
                   'Reading at 1 m (95% interval)', 'Chance that it exists')
            + _table(((name, story.place(spot), story.of_spot(spot), chance)
                      for name, spot, chance in story.spots()),
                     '', 'Place (m)', 'Reading (95% interval)', 'Chance')
            + _table(story.exceedances(), '', 'Place (m)', f'{sentence(story.most)} reading',
                     'Outcome')
            + _table(story.changes(), '', 'Of', 'Place (m)', 'Radius (m)', 'Before',
                     'Now (95% interval)')
            + _table(story.maps(), 'Map', 'Estimates', '95% of the floor is known to within',
                     'Floor beyond the limit'))


def _areas(floor: FloorStatus, mapped: bool) -> str:
    whole = 'All the free floor of the map' if mapped else 'All the ground near the readings'
    areas = floor.areas() | {whole: floor.plan.free_floor}
    return _table(((words, area_in_words(area)) for words, area in areas.items()), look='areas'
                  ) + ''.join(f'<p>{remark}</p>' for remark in floor.remarks())


def _troubles(replay: Replay, story: Story, times: TimeView) -> str:
    rows = [(replay.naming(track), track.delay, track.end, track.interruptions())
            for track in replay.tracks]
    timed = replay.main.log.timed
    table = _table((
        (clock(start) if timed else f'row {start + 1:.0f}',
         '' if end <= start else clock(end - start) if timed else f'{end - start + 1:.0f} rows',
         f'{name}: {kind}' if name else kind, story.plain(detail))
        for (start, end, kind, detail), name in sorted(
            (each[:4], name) for name, *_, interruptions in rows for each in interruptions)),
        'At', 'For', 'What', '', look='times')
    unlisted = sum(track.unlisted for track in replay.tracks)
    more = [f'{unlisted:,} earlier ones are only in the log.'] if unlisted else []
    more += [
        *replay.main.log.problems,
        *(f'{track.log.damaged_lines:,} lines of the log{replay.naming(track, " of {}")} are '
          'damaged, and were skipped.' for track in replay.tracks if track.log.damaged_lines)]
    if not (table or more):
        more = [f'Nothing interrupted the {replay.main.log.source.replace("log", "run")}.']
    return times.timeline(rows) + table + ''.join(f'<p>{escape(each)}</p>' for each in more)


def _charts(replay: Replay, story: Story, times: TimeView) -> str:
    level = replay.settings.threshold
    series = [np.column_stack([rows[name] for name in ('time', 'value', 'stretch', 'doubted')])
              for rows in (track.series() for track in replay.tracks)]
    charts = times.chart(
        f'{sentence(story.label)}, as the mean of each pull'
        + ('' if level is None else ', with the threshold dashed'), series, story.number, level)
    key = [f'<li><b style="color: {LINES[index % len(LINES)]}">━</b>{escape(track.name)}</li>'
           for index, track in enumerate(replay.tracks) if replay.pooled]
    if any(rows[:, 3].any() for rows in series):
        key.append('<li><b>○</b>Set aside later, and no longer counted</li>')
    if key:
        charts += f'<ul class="key">{"".join(key)}</ul>'
    if replay.regret is not None:
        charts += times.chart('Regret', [np.pad(replay.regret, ((0, 0), (0, 2)))],
                              '{:,.10g}'.format)
    return charts
