"""Reads a run log of any version, whole or as it grows. A damaged record is skipped."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import InputError
from .._maps.earth import Projection
from .dates import date_of
from .log_records import DAMAGE, LaterVersionError, checked
from .run_log import OPENING, VERSION, Record, opens_as_log

_LONGEST_PAUSE = 24 * 3600.0  # Seconds between two records of version 1; more is a clock's step.
_LONGEST_OUTAGE = 3600.0  # Seconds. A longer one takes up only so much of the timeline.


@dataclass(eq=False)
class RunLog:
    """The records of the last run, with those of the runs that it resumed.

    Each has `elapsed`: seconds since the first run began, whatever the clock did. Between two runs
    stands a record of the type `restart`, with the `seconds` for which the program did not run
    and the `date` at which it began again.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    damaged_lines: int = 0
    date: str = ''
    software: str = ''  # The version that wrote it, if the log tells.
    source: str = 'log'  # Or bag, or survey.
    added: dict[str, Any] = field(default_factory=dict)  # Settings given only for the report.
    mapped: bool = True  # If not, the floor is only the ground near a recording's readings.
    timed: bool = True  # If not, the times count rows.
    understood: str = ''  # What was taken from a recording, in one sentence.
    area: int = 0  # Its number, if a recording is of several that lie far apart.
    problems: list[str] = field(default_factory=list)  # What the source lacks.
    notes: list[str] = field(default_factory=list)
    readings: np.ndarray | None = None  # Of a recording: x, y and value of each that is sound.
    noise: float | None = None  # Of a recording's readings.
    earth: Projection | None = None  # It is given if the places were in degrees.


def read_log(path: Path) -> RunLog:
    if (log := LogReader(path).read()) is None:
        raise InputError(f'{path} ends before its first record')
    return log


class LogReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.rewind()

    def rewind(self) -> None:
        self._runs = _Runs()
        self._offset = 0
        self._lines = 0
        self._opening = b''

    def read(self, growing: bool = False) -> RunLog | None:
        """Add what has been written since the last call to the log, whose records a caller may take
        out. It gives another log once a fresh run has begun, or the mission has been reset.

        If the file is still `growing`, a last line that is not whole is left for the next call.
        """
        if not opens_as_log(self._path):
            raise InputError(f'{self._path} is not a forage_bandit log')
        with self._path.open('rb') as file:
            if (file.read(len(self._opening)) != self._opening
                    or file.seek(0, os.SEEK_END) < self._offset):  # The file has been replaced.
                self.rewind()
            file.seek(self._offset)
            for line in file:
                if growing and not line.endswith(b'\n'):
                    break
                self._take(line)
        if self._runs.headless_from:
            raise InputError(f'{self._path}: the line that starts the last run is damaged or '
                             f'missing, at or before line {self._runs.headless_from}, so its '
                             'settings are unknown; restore it, or cut the file there to see the '
                             'run before')
        return self._runs.log

    def _take(self, line: bytes) -> None:
        try:
            record = checked(json.loads(line)) if line.strip() else None
        except DAMAGE:
            self._runs.skip(line.strip())
        except LaterVersionError as error:
            raise InputError(f'{self._path} has version {error}, and this release reads versions 1 '
                             f'to {VERSION}') from None
        else:
            if record:
                self._runs.take(record, self._lines + 1)
        self._offset += len(line)
        self._lines += 1
        self._opening = self._opening or line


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
        self._grids: dict[str, Record] = {}  # The last map and keepout, which outlive a reset.
        self._clock = 0.0  # The node's time at the last record.
        self._resuming = False  # No record has yet come of a run that has resumed another.

    def skip(self, line: bytes) -> None:
        if self.log:
            self.log.damaged_lines += 1
        if line.startswith(b'{"type": "star') or b'"settings": {' in line:
            self._cut_start = True
        elif OPENING.startswith(line):
            self._cut_start = bool(self._cut_start)

    def take(self, record: Record, line_number: int) -> None:
        cut_start = self._cut_start
        self._cut_start = None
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
        if self._resuming and record['type'] != 'truth':
            self._bridge_outage(record)
        record['elapsed'] = self._elapsed = self._time_of(record)
        self._clock = record['time'] if record['type'] != 'truth' else self._clock
        if record['type'] in ('map', 'keepout'):
            self._grids[record['type']] = record
        if record['type'] == 'changed':
            self.log.settings = self.log.settings | record['parameters']
        if record['type'] == 'reset':
            grids = [each | {'elapsed': self._elapsed} for each in self._grids.values()]
            self.log = RunLog(self.log.settings, grids, self.log.damaged_lines,
                              date_of(self._clock) or self.log.date, self.log.software,
                              notes=['What was read before a reset is left out.'])
        else:
            self.log.records.append(record)

    def _bridge_outage(self, first: Record) -> None:
        """Only the node's clock can tell how long it was down, and only if that kept running."""
        assert self.log is not None
        seconds = max(0.0, first['time'] - first.get('elapsed', 0) - self._clock)
        if bool(date_of(first['time'])) != bool(date_of(self._clock)):  # It was set meanwhile.
            seconds = 0.0
        self._base = self._elapsed = self._elapsed + min(seconds, _LONGEST_OUTAGE)
        self.log.records.append({'type': 'restart', 'time': first['time'], 'seconds': seconds,
                                 'elapsed': self._elapsed,
                                 'date': str(self._start.get('date', ''))})
        self._resuming = False

    def _of_another_run(self, record: Record, cut_start: bool | None) -> bool:
        if 'run' in record:
            return bool(record['run'] != self._start.get('run'))
        if cut_start is False:  # too little is left of the line to tell, but this is how runs open
            return record['type'] == 'map' or record.get('readings') == 0
        return bool(cut_start)

    def _begin(self, start: Record) -> None:
        self._earlier.update(filter(None, [self._start.get('run')]))
        self._resuming = bool(self.log and start['resumed'])
        if not (self.log and start['resumed']):
            notes = []
            if self.log:
                notes.append('An earlier run in the same log is left out.')
            elif start['resumed']:
                notes.append('The run went on from a saved state, whose readings this log lacks.')
            self.log = RunLog(date=str(start.get('date', '')), notes=notes)
            self._elapsed = 0.0
            self._grids = {}
        self.log.settings = start['settings']
        self.log.software = str(start.get('software', ''))
        self._start = start
        self.headless_from = 0
        self._base = self._elapsed
        self._last = {}
        self._foraging = False
        self._pulls = set()

    def _time_of(self, record: Record) -> float:
        if 'elapsed' in record:
            return float(max(self._elapsed, self._base + record['elapsed']))
        if record['type'] in ('truth', 'map', 'keepout'):  # those are written out of turn
            return self._elapsed
        settings = self._start['settings']
        longest = _LONGEST_PAUSE if not self._foraging else (
            60 + settings.get('sample_period', 0) + settings.get('sensor_timeout', 0))
        gap = record['time'] - self._last.get('time', record['time'])
        self._last = record
        if record['type'] == 'status':
            self._foraging = record.get('state') in ('driving', 'sampling')
        return self._elapsed + (gap if 0 < gap <= longest else 0.0)
