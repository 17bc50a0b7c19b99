"""Writes a mission's state file and log as it runs. A failing disk stops neither."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .._maps.grid import Grid
from .._mission.events import Event
from .._mission.knowledge import Snapshot
from .._mission.mission import Mission
from . import run_log
from .state_file import load_state, save_state

_MAP_PERIOD = 60.0  # seconds between the maps of a SLAM run in the log
_MOST_UNWRITTEN = 20_000  # records kept in memory while the disk is full
_SUBJECT = ('reward_type', 'reward_field', 'minimize', 'policy')


class Keeper:
    """Writing happens on a thread, so that a slow disk does not hold up the robot."""

    def __init__(self, state_file: str, log_file: str, settings: dict[str, Any]) -> None:
        self.state_path, self._log_path = (Path(name).expanduser().resolve() if name else None
                                           for name in (state_file, log_file))
        if self.state_path and self.state_path == self._log_path:
            raise ValueError(f'state_file and log_file are both {self.state_path}')
        self._subject = {name: settings[name] for name in _SUBJECT}
        self.snapshot = load_state(self.state_path, self._subject) if self.state_path else None
        if self._log_path:
            run_log.check_appendable(self._log_path)
        for path in filter(None, (self.state_path, self._log_path)):
            path.parent.mkdir(parents=True, exist_ok=True)
        self.problems: dict[str, str] = {}
        self._start = [run_log.start_record(settings, resumed=self.snapshot is not None)]
        self._records: deque[run_log.Record] = deque(maxlen=_MOST_UNWRITTEN)
        self._logged: dict[str, Grid | None] = {}
        self._logged_at = -_MAP_PERIOD
        self._saved: object = None
        self._worker = ThreadPoolExecutor(1)
        self._writing: Future | None = None

    def record(self, record: run_log.Record) -> None:
        if self._log_path:
            self._records.append(record)

    def record_event(self, event: Event, time: float) -> None:
        self.record(run_log.event_record(event, time))

    def write(self, mission: Mission, time: float, wait: bool = False) -> None:
        """Write what is new. Unless it is to wait, it skips its turn while the disk is busy."""
        if self._writing and not wait and not self._writing.done():
            return
        world, grids = mission.world, {}
        if world and (wait or not 0 <= time - self._logged_at < _MAP_PERIOD):
            grids = {kind: grid for kind, grid in (('map', world.grid), ('keepout', world.keepout))
                     if grid is not None and grid is not self._logged.get(kind)}
            self._logged_at = time if grids else self._logged_at
        version = mission.progress.steps, mission.progress.distance, mission.state, id(world)
        due = self.state_path and (wait or version != self._saved or 'state_file' in self.problems)
        self._saved = version
        self._writing = self._worker.submit(self._write, mission.snapshot() if due else None,
                                            grids, time)
        if wait:
            self._writing.result()

    def _write(self, snapshot: Snapshot | None, grids: dict[str, Grid], time: float) -> None:
        if snapshot and self.state_path:
            self._attempt('state_file', self.state_path,
                          lambda path: save_state(path, snapshot, self._subject))
        if not self._log_path:
            return
        taken = [self._records.popleft() for _ in range(len(self._records))]
        records = [*self._start, *(run_log.grid_record(*item, time) for item in grids.items()),
                   *taken]
        if not records:
            return
        if self._attempt('log_file', self._log_path, lambda path: run_log.append(path, records)):
            self._start = []
            self._logged.update(grids)
        else:
            self._records.extendleft(reversed(taken))

    def _attempt(self, name: str, path: Path, write: Callable[[Path], None]) -> bool:
        others = {key: text for key, text in self.problems.items() if key != name}
        try:
            write(path)
        except OSError as error:
            others[name] = f'cannot write {name} {path}: {error.strerror or error}'
        self.problems = others  # replaced whole, since another thread reads it
        return name not in others
