"""Follows a log while it grows. What is kept of it does not grow with it."""

import time
from pathlib import Path
from typing import Any

from .._checks import InputError
from .._mission.reasons import Conclusion
from .._mission.wording.wording import Wording
from .._storage.log_reader import LogReader, RunLog
from .._storage.run_log import Record
from .interruptions import DOING, FORAGING
from .track import Track, is_a_claim, settings_of
from .wording import alarm_at, clock, first_clause, plain, sentence

_STALE_AFTER = 3.0  # Seconds. The node writes to its log, or touches it, once a second.


class _Follower:
    """`problem` says why the file cannot be read just now."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ''
        self._reader = LogReader(path)
        self._log: RunLog | None = None

    def _read(self) -> RunLog | None:
        try:
            self.problem = ''
            return self._reader.read(growing=True)
        except FileNotFoundError:
            self.problem = f'{self.path.name} does not exist'
        except (InputError, OSError) as error:
            self.problem = str(error).replace(str(self.path), self.path.name)
        return self._log


class Pulse(_Follower):
    """Only the last record of each type, so that the robot can be shown at once."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.changes = 0
        self._latest: dict[str, Record] = {}
        self._touched: tuple[int, int] | None = None
        self._heard_at = time.monotonic()

    def follow(self) -> None:
        before = self.problem, self._log
        log = self._read()
        if log is not self._log:
            self._log = log
            self._latest = {}
        if before != (self.problem, log) or (log and log.records):
            self.changes += 1
        for record in log.records if log else ():
            kind = record['type']
            self._latest['goal' if kind == 'stop' else kind] = record
            if kind in ('status', 'pull'):
                self._latest.pop('end', None)
            if is_a_claim(record):
                self._latest['claim'] = record
        if log:
            log.records.clear()
        if not self.problem:
            self._feel()

    def _feel(self) -> None:
        """After the first look only a change counts, since the file may be of another clock."""
        try:
            file = self.path.stat()
        except OSError:
            return
        if self._touched != (file.st_mtime_ns, file.st_size):
            age = 0.0 if self._touched else max(0.0, time.time() - file.st_mtime)
            self._touched = (file.st_mtime_ns, file.st_size)
            self._heard_at = time.monotonic() - age

    @property
    def running(self) -> bool:
        return not self.problem and time.monotonic() - self._heard_at <= _STALE_AFTER

    def now(self) -> dict[str, Any]:
        latest = self._latest
        settings = self._log.settings if self._log else {}
        name = settings.get('robot_name') or self.path.name
        ended = 'end' in latest
        status = latest.get('status', {})
        goal = latest.get('goal', {})
        state = status.get('state', 'starting')
        on_its_way = state in (*FORAGING, 'returning') and goal.get('type') == 'goal' and not ended
        minimize = bool(settings.get('minimize'))
        words = [Wording(minimize).as_remarks(status['reasons']) if state == 'finished'
                 else status.get('detail', ''),
                 'on its way to ({:.1f}, {:.1f})'.format(*goal['pose']) if on_its_way else '',
                 'it says: ' + first_clause(latest['claim']['remarks'], minimize)
                 if 'claim' in latest else '']
        claim = latest.get('claim', {})
        alarms = [each for each in claim.get('remarks', ()) if each.reason is Conclusion.OVER_LIMIT]
        if claim.get('alarms'):
            alarms.insert(0, alarm_at([(each['x'], each['y']) for each in claim['alarms']]))
        silence = (f'Nothing has come from {name} for {clock(time.monotonic() - self._heard_at)}. '
                   'It may have been killed, or lost power or its link.')
        if self.running or ended:
            silence = ''
        stopped = ', and then stopped' if ended and state != 'finished' else ''
        return {
            'state': f'{name}: {DOING.get(state, state)}{stopped}.',
            'words': ' '.join(f'{sentence(plain(each, minimize))}.'
                              for each in words if each),
            'place': latest.get('track', {}).get('point'), 'ended': ended,
            'goal': goal['pose'][:2] if on_its_way else None,
            'stale': f'{self.problem}.' if self.problem else silence,
            'halt': f'{name}: {plain(status["detail"], minimize)}.'
                    if state in ('halted', 'all_blocked') else '',
            'alarm': ' '.join(f'{name}: {plain(each, minimize)}.'
                              for each in Wording(minimize).clauses(alarms))}


class TrackFollower(_Follower):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.track: Track | None = None

    def follow(self) -> None:
        log = self._read()
        if self.track and log is self._log and log and any(
                record['type'] in ('restart', 'changed') for record in log.records) and (
                settings_of(log) != self.track.settings):
            self._reader.rewind()  # All its readings must be weighed by the new settings.
            log = self._read()
        if log and log is not self._log:
            self._log = log
            self.track = Track(log)
        if log and self.track:
            for record in log.records:
                self.track.take(record)
            log.records.clear()
