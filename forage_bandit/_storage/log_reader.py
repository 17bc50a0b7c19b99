"""Reads a run log of any version. Each record is checked here, and a damaged one is skipped."""

import base64
import json
import re
import zlib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import MAX_REWARD, MAX_WIND, InputError, number, one_of, whole
from .._maps.grid import MAX_METRES, Grid, check_size
from .._mission.events import SPOT_LISTS, BestSpot, Exceedance, Spot, State
from .._mission.evidence import records as evidence
from .._mission.settings import MissionSettings
from .._mission.storage.stored import MOST, array, coordinates, flag
from .run_log import EVENT_TYPES, FORMAT, OPENING, VERSION, Record, opens_as_log

_TYPES = ('start', 'map', 'keepout', 'status', 'truth', 'end', 'void', 'moved',
          *EVENT_TYPES.values())
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error)
_LONGEST_PAUSE = 24 * 3600.0  # seconds between two records of version 1; more is a clock's step


@dataclass
class RunLog:
    """The records of the last run, with those of the runs that it resumed.

    Each has `elapsed`: seconds since the first run began, whatever the clock did.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    damaged_lines: int = 0
    restarts: list[float] = field(default_factory=list)  # as `elapsed`
    date: str = ''
    source: str = 'log'  # or bag, or survey
    source_kind_added: bool = False  # The robot itself was not told it.
    timed: bool = True  # else the times count rows
    problems: list[str] = field(default_factory=list)  # what the source lacks
    notes: list[str] = field(default_factory=list)
    readings: np.ndarray | None = None  # of a recording: x, y and value of each that is sound
    noise: float | None = None  # of a recording's readings
    pulls: list[np.ndarray] = field(default_factory=list)  # a recording's, reading by reading


class _LaterVersionError(Exception):
    pass


def recorded_grid(record: Record) -> Grid:
    rows, columns = (whole('shape', side, 1) for side in record['shape'])
    check_size(rows, columns)
    stream = zlib.decompressobj()
    cells = stream.decompress(base64.b64decode(record['data']), rows * columns + 1)
    if not stream.eof:  # only then has the checksum been compared
        raise InputError('the map is cut short')
    return Grid(np.frombuffer(cells, np.int8).reshape(rows, columns), record['resolution'],
                record['origin'])


def read_log(path: Path) -> RunLog:
    if not opens_as_log(path):
        raise InputError(f'{path} is not a forage_bandit log')
    runs = _Runs()
    with path.open('rb') as file:
        for line_number, line in enumerate(file, 1):
            try:
                record = _checked(json.loads(line)) if line.strip() else None
            except _DAMAGE:
                runs.skip(line.strip(), line_number)
            except _LaterVersionError as error:
                raise InputError(f'{path} has version {error}, and this release reads versions 1 '
                                 f'to {VERSION}') from None
            else:
                if record:
                    runs.take(record, line_number)
    if runs.headless_from:
        raise InputError(f'{path}: the line that starts the last run is damaged or missing, at or '
                         f'before line {runs.headless_from}, so its settings are unknown; restore '
                         'it, or cut the file there to see the run before')
    if runs.log is None:
        raise InputError(f'{path} ends before its first record')
    return runs.log


class _Runs:
    """Follows where runs begin, and gives their records one timeline."""

    def __init__(self) -> None:
        self.log: RunLog | None = None
        self.headless_from = 0  # the line from which records belong to a run with no start
        self._start: Record = {}
        self._cut_start: bool | None = None  # whether the last line surely was one, if perhaps
        self._base = self._elapsed = 0.0
        self._last: Record = {}
        self._foraging = False
        self._pulls: set[str] = set()
        self._earlier: set[str] = set()

    def skip(self, line: bytes, line_number: int) -> None:
        if self.log:
            self.log.damaged_lines += 1
        if line.startswith(b'{"type": "star') or b'"settings": {' in line:
            self._cut_start = True
        elif OPENING.startswith(line):
            self._cut_start = bool(self._cut_start)

    def take(self, record: Record, line_number: int) -> None:
        cut_start, self._cut_start = self._cut_start, None
        if record['type'] == 'start':
            self._begin(record)
            return
        if record.get('run') != self._start.get('run') and record.get('run') in self._earlier:
            return  # of a forager that still writes to the same file
        if self.log is None or self._of_another_run(record, cut_start):
            self._begin({'resumed': False, 'settings': {}, 'run': record.get('run')})
            self.headless_from = line_number
        assert self.log is not None
        if record['type'] == 'pull' and 'run' not in record:
            # Version 1 wrote records again after a write that failed halfway.
            if (text := repr(record)) in self._pulls:
                return
            self._pulls.add(text)
        record['elapsed'] = self._elapsed = self._time_of(record)
        if record['type'] == 'changed':
            self.log.settings = self.log.settings | record['parameters']
        if record['type'] == 'reset':
            self.log.records = [r for r in self.log.records if r['type'] in ('map', 'keepout')]
            self.log.restarts, self.log.notes = [], ['What was read before a reset is left out.']
        else:
            self.log.records.append(record)

    def _of_another_run(self, record: Record, cut_start: bool | None) -> bool:
        if 'run' in record:
            return bool(record['run'] != self._start.get('run'))
        if cut_start is False:  # too little is left of the line to tell, but this is how runs open
            return record['type'] == 'map' or record.get('readings') == 0
        return bool(cut_start)

    def _begin(self, start: Record) -> None:
        self._earlier.update(filter(None, [self._start.get('run')]))
        if not (self.log and start['resumed']):
            self.log, self._elapsed = RunLog(date=str(start.get('date', ''))), 0.0
        else:
            self.log.restarts.append(self._elapsed)
        self.log.settings, self._start, self.headless_from = start['settings'], start, 0
        self._base, self._last, self._foraging, self._pulls = self._elapsed, {}, False, set()

    def _time_of(self, record: Record) -> float:
        if 'elapsed' in record:
            return float(max(self._elapsed, self._base + record['elapsed']))
        if record['type'] in ('truth', 'map', 'keepout'):  # those are written out of turn
            return self._elapsed
        settings = self._start['settings']
        longest = _LONGEST_PAUSE if not self._foraging else (
            60 + settings.get('sample_period', 0) + settings.get('sensor_timeout', 0))
        gap, self._last = record['time'] - self._last.get('time', record['time']), record
        if record['type'] == 'status':
            self._foraging = record.get('state') in ('driving', 'sampling')
        return self._elapsed + (gap if 0 < gap <= longest else 0.0)


def _checked(record: Record) -> Record:
    kind = one_of('type', record['type'], _TYPES)
    if 'run' in record:
        record['run'] = str(record['run'])
    if kind == 'start':
        if record['format'] == FORMAT and whole('version', record['version'], 1) > VERSION:
            raise _LaterVersionError(record['version'])
        flag('resumed', record['resumed'])
        MissionSettings(**MissionSettings.pick(dict(record['settings'].items())))
        return record
    number('time', record['time'], -MOST, MOST)
    number('elapsed', record.get('elapsed', 0), 0, MOST)
    if kind in ('map', 'keepout'):
        recorded_grid(record)
    elif kind == 'pull':
        record['point'] = coordinates('point', record['point'], 2)
        record['value'] = number('value', record['value'], -2 * MAX_REWARD, 2 * MAX_REWARD)
        record['count'] = count = whole('count', record['count'], 1, 1e12)
        record['unheard'] = whole('unheard', record.get('unheard', 0), 0, count)
        record['stamp'] = number('stamp', record.get('stamp', record['time']), -MOST, MOST)
        if 'top' in record:
            record['top'] = [*coordinates('top', record['top'][:2], 2),
                             number('top', record['top'][2], -MAX_REWARD, MAX_REWARD)]
        if record.get('wind') is not None:
            record['wind'] = array('wind', record['wind'], -MAX_WIND, MAX_WIND, (2,)).tolist()
    elif kind == 'record':
        record['pulls'] = whole('pulls', record['pulls'], 0, MOST)
        evidence.Record.parse(record)
    elif kind == 'best':
        _check_spot(record, BestSpot)
    elif kind == 'findings':
        _check_findings(record)
    elif kind == 'set_aside':
        for point in record['points']:
            coordinates('point', point, 2)
    elif kind == 'status':
        number('distance', record['distance'], 0)
        for count in record['dropped'].values():
            whole('dropped', count, 0)
        one_of('state', record['state'], [state.value for state in State])
        record['detail'] = str(record['detail'])
        if team := record.get('team'):
            team['left_out'] = dict(team['left_out'].items())
            for mate in team['mates'].values():
                number('gain', mate['gain'], 1e-3, 1e3)
                number('offset', mate['offset'], -MAX_REWARD, MAX_REWARD)
    elif kind in ('track', 'stop'):
        coordinates(kind, record['point'] if kind == 'track' else record['pose'][:2], 2)
    elif kind in ('void', 'moved'):
        record = _as_evidence(record)
    elif kind == 'changed':
        MissionSettings(**MissionSettings.pick(dict(record['parameters'].items())))
    elif kind == 'fault':
        record['text'] = str(record['text'])
    elif kind == 'truth':
        count = whole('the number of points', len(record['values']), 1)
        array('points', record['points'], -MAX_METRES, MAX_METRES, (count, 2))
        array('values', record['values'], -MAX_REWARD, MAX_REWARD, (count,))
        if len(record['regret']):
            array('regret', record['regret'], -MOST, MOST, (len(record['regret']), 2))
    return record


def _as_evidence(old: Record) -> Record:
    """Versions 2 and 3 counted pulls back from the latest, and did not say why they were voided."""
    oldest = whole('oldest', old['oldest'], 0, MOST)
    new = {'type': 'record', 'pulls': oldest + 1,
           'last': oldest - whole('newest', old['newest'], 0, oldest)}
    if old['type'] == 'moved':
        new |= {'kind': 'moved', 'value': int(flag('gradual', old['gradual']))}
    else:
        spare = number('spare', old.get('spare', 0), 0, MAX_METRES)
        new |= {'kind': 'thinned' if spare else 'outdated', 'value': spare}
        if old.get('disc'):
            new['x'], new['y'], new['radius'] = coordinates('disc', old['disc'], 3)
    evidence.Record.parse(old | new)
    return old | new


def _check_spot(spot: Record, kind: type) -> None:
    coordinates('a spot', [spot['x'], spot['y']], 2)
    if kind is Exceedance:
        number('value', spot['value'])
        one_of('state', spot['state'], ('open', 'hot_spot', 'refuted'))
        return
    number('probability', spot['probability'], 0, 1)
    for each in fields(kind):
        number(each.name, spot[each.name])


def _check_findings(record: Record) -> None:
    one_of('verdict', record['verdict'], ('found', 'clear', 'incomplete'))
    number('cleared', record['cleared'], 0, 1)
    record['summary'], record['flat'] = str(record['summary']), flag('flat', record['flat'])
    if not re.fullmatch('[0-3]*', record['grounds']):
        raise InputError('grounds must be digits')
    for area in record['areas'].values():
        number('an area', area, 0)
    for name, kind in SPOT_LISTS.items():  # Before version 4 there were only lists of spots.
        for spot in record[name] if kind is Spot else record.setdefault(name, []):
            _check_spot(spot, kind)
