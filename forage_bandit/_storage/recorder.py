"""Writes a mission's state file and log as it runs. A failing disk stops neither."""

import contextlib
import math
import os
import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

from .._checks import InputError
from .._maps.grid import Grid
from .._mission.events import Changed, ChannelPull, Event, NewPatches, Noted, Pull, Reset
from .._mission.evidence.readings import ReadingStore
from .._mission.inputs.clock import Clock
from .._mission.settings import MissionSettings
from . import run_log
from .run_log import Record
from .state_file import StateFile

_MAP_PERIODS = 5.0, 60.0  # seconds between the maps of a SLAM run in the log, early and late
_MOST_UNWRITTEN = 20_000  # records kept in memory while the disk is full
_STATUS_PERIOD = 20.0  # seconds
# The readings of a sensor that gives more than so many a second are logged only as means, since
# they would fill the disk.
_FASTEST_KEPT = 25
_SAVE_RATE = 150_000  # bytes a second; a large state is saved less often, to spare flash memory


class Recorder:
    """Writing happens on a thread, so that a slow disk does not hold up the robot."""

    def __init__(self, state_file: str, log_file: str, settings: dict[str, Any]) -> None:
        state_path, self._log_path = (Path(name).expanduser().resolve() if name else None
                                      for name in (state_file, log_file))
        if state_path and state_path == self._log_path:
            raise InputError(f'state_file and log_file are both {state_path}')
        if self._log_path:
            run_log.check_appendable(self._log_path)
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
        self.state_file = StateFile(state_path) if state_path else None
        self.problems: dict[str, str] = {}
        self._settings = MissionSettings(**MissionSettings.pick(settings))
        self._merger = cache(lambda channel: ReadingStore(self._settings.of_channel(channel)))
        self._most_singles = _FASTEST_KEPT * self._settings.sample_period
        self._clock = Clock()
        self._run = secrets.token_hex(3)
        resumed = bool(state_path and state_path.exists())
        self._new = [run_log.start_record(settings, resumed) | {'run': self._run}]
        self._unwritten: list[Record] = []  # the writing thread's
        self._lost = 0
        self._grids: dict[str, Grid | None] = {}
        self._logged: dict[str, Grid] = {}
        self._logged_at = -_MAP_PERIODS[1]
        self._owned = self._changed = False  # a state of another building is never written over
        self._save_at = self._status_at = 0.0
        self._worker = ThreadPoolExecutor(1)
        self._writing: Future | None = None

    def tick(self, now: float) -> None:
        self._clock.advance(now)

    def record(self, record: Record) -> None:
        if self._log_path:
            self._new.append(self._stamped(record))

    @property
    def status_is_due(self) -> bool:
        return self._clock.time - self._status_at >= _STATUS_PERIOD

    def record_status(self, status: Record, news: bool) -> None:
        """Also with no news now and then, so that a log that breaks off shows how long it ran."""
        if news or self.status_is_due:
            self._status_at = self._clock.time
            self.record({'type': 'status', **status})

    def _stamped(self, record: Record) -> Record:
        return record | {'time': self._clock.now, 'elapsed': round(self._clock.time, 3),
                         'run': self._run}

    def note(self, event: Event) -> None:
        if isinstance(event, NewPatches):
            self._grids = {'map': event.cells.grid, 'keepout': event.keepout}
        if isinstance(event, Changed):  # Readings merge only on one side of the threshold.
            self._settings = replace(self._settings, **MissionSettings.pick(event.parameters))
            self._merger.cache_clear()
        if isinstance(event, NewPatches | Pull | Reset):
            self._owned = self._changed = True
        self._changed |= self._owned and isinstance(event, Noted)
        if type(event) in run_log.EVENT_TYPES and self._log_path:
            record = run_log.event_record(event)
            if isinstance(event, Pull | ChannelPull):
                record['parts'] = self._parts(record.get('channel', ''), record.pop('readings'))
                if 1 < len(event.readings) <= self._most_singles:
                    record['singles'] = [
                        [round(stamp - event.stamp, 3), round(x, 3), round(y, 3), value]
                        for stamp, x, y, value in event.readings.tolist()]
            self.record(record)

    def _parts(self, channel: str, readings: Any) -> list[list[float]]:
        """Places are rounded down to a millimetre, which keeps each in its square."""
        rows = self._merger(channel).parts(readings)[
            ['x', 'y', 'count', 'value', 'squares', 'top']]
        return [[math.floor(1000 * x) / 1000, math.floor(1000 * y) / 1000, round(count), value,
                 float(f'{squares:.5g}'), top]
                for x, y, count, value, squares, top in rows.tolist()]

    def write(self, save: Callable[[], bytes], wait: bool = False, asked: bool = False) -> None:
        """Write what is new. Unless it is to wait, it skips its turn while the disk is busy.

        `asked` saves the state at once, and also before any map has come.
        """
        if self._writing:
            if not wait and not self._writing.done():
                if asked:
                    self._save_at = 0.0
                    self._changed = True
                return
            writing = self._writing
            self._writing = None
            writing.result()  # a fault of ours must not pass in silence
        state = None
        due = (self._changed or 'state_file' in self.problems) and monotonic() >= self._save_at
        if self.state_file and (asked or due or (wait and self._owned)):
            state = save()
            self._changed = False
            self._save_at = monotonic() + len(state) / _SAVE_RATE
        new = self._new
        self._new = []
        self._writing = self._worker.submit(self._write, state, new, self._grids_due(wait),
                                            self._stamped({}))
        if wait:
            self._writing.result()

    def finish(self, save: Callable[[], bytes]) -> None:
        """Say that the run has ended in order, and wait until all is written."""
        self.record({'type': 'end'})
        self.write(save, wait=True)

    def close(self) -> None:
        self._worker.shutdown()
        if self.state_file:
            self.state_file.close()

    def _grids_due(self, wait: bool) -> dict[str, Grid]:
        period = min(max(_MAP_PERIODS[0], self._clock.time / 30), _MAP_PERIODS[1])
        if not wait and self._clock.time - self._logged_at < period:
            return {}
        grids = {kind: grid for kind, grid in self._grids.items()
                 if grid is not None and grid is not self._logged.get(kind)}
        if grids:
            self._logged = self._logged | grids
            self._logged_at = self._clock.time
        return grids

    def _write(self, state: bytes | None, new: list[Record], grids: dict[str, Grid],
               stamp: Record) -> None:
        file = self.state_file
        log = self._log_path
        records = self._unwritten
        if state and file:
            self._attempt('state_file', file.path, lambda: file.write(state))
        if not log:
            return
        room = max(0, _MOST_UNWRITTEN - len(records))
        if self._lost and room:
            text = f'{self._lost:,} records were lost while the log could not be written'
            new = [{'type': 'fault', 'text': text} | stamp, *new]
            self._lost = 0
        self._lost += len(new[room:])
        records += new[:room] + [run_log.grid_record(*item) | stamp for item in grids.items()]
        if records:
            self._attempt('log_file', log, lambda: run_log.append(log, records))
        else:  # By the file's time, `forage watch` tells a robot that rests from one that has died.
            with contextlib.suppress(OSError):
                os.utime(log)

    def _attempt(self, name: str, path: Path, write: Callable[[], None]) -> None:
        others = {key: text for key, text in self.problems.items() if key != name}
        try:
            write()
        except OSError as error:
            others[name] = f'cannot write {name} {path}: {error.strerror or error}'
        self.problems = others  # replaced whole, since another thread reads it
