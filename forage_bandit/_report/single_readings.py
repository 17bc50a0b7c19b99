"""Every reading of a run or a recording, as the rows of a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import MAX_REWARD
from .._mission.records import Doubt, Stray
from .replay import Replay
from .table import write_rows
from .track import Track, readings_in, sets_aside


def write_readings(columns: list[list[Replay]], path: Path) -> None:
    rows = []
    for areas in columns:
        # The time of each area of a recording begins with its own first reading.
        starts = np.array([area.main.log.records[0]['elapsed'] for area in areas])
        for area, later in zip(areas, (starts - starts.min()).tolist(), strict=True):
            rows += [row for track in area.tracks for row in _rows(track, later)]
    write_rows(sorted(rows, key=lambda row: row['seconds']), path)


def _rows(track: Track, later: float) -> Iterator[dict[str, Any]]:
    earth = track.log.earth
    for time, channel, x, y, value, count, top, note in _readings(track):
        settings = track.settings_of(channel)
        notes = ['no signal'] if value in settings.no_signal else []
        if abs(value) >= MAX_REWARD:
            end = f'{settings.sign * settings.ceiling:.12g}' if settings.valid_range else 'range'
            notes = [f'{"under" if settings.minimize else "over"} {end}']
            value = top = np.nan
        degrees = dict(zip(('longitude', 'latitude'), earth.to_degrees(x, y), strict=True)
                       ) if earth else {}
        yield {'seconds': round(time + later, 3) + 0, 'time_of_day': track.time_of_day(time),
               'robot': track.name, 'channel': channel or settings.sensor_name,
               'x': round(x, 3), 'y': round(y, 3), **degrees, 'value': value,
               'unit': settings.sensor_unit, 'count': count, 'top': top,
               'note': '; '.join(filter(None, [*notes, note]))}


def _readings(track: Track) -> Iterator[tuple]:
    """The time, channel, x, y, value, count, top and note of each."""
    records = track.evidence.log.records()
    doubts = [each for each in records if isinstance(each, Doubt) and sets_aside(each)]
    times: list[float] = []
    for record in track.log.records:
        if record['type'] not in ('pull', 'channel_pull'):
            continue
        channel = record.get('channel', '')
        began = track.time_of(record) - record['time']
        pull = len(times)
        named = [each for each in doubts if each.first <= pull <= each.last and not channel]
        for stamp, x, y, *rest in readings_in(record).tolist():
            doubted = any(each.covers(x, y) for each in named)
            yield began + stamp, channel, x, y, *rest, 'set aside' if doubted else ''
        if not channel:
            times.append(track.time_of(record))
    for each in records:
        if isinstance(each, Stray):
            time = times[each.last] if each.last < len(times) else track.end
            yield time, '', *each.point, each.value, 1, each.value, 'time and place are approximate'
