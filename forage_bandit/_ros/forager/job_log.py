"""The log of one goal of the search action. The node's own log goes on beside it."""

from pathlib import Path
from typing import Any

from ..._checks import InputError
from ..._mission.events import Changed, Event, NewPatches
from ..._storage.recorder import Recorder
from ..._storage.run_log import Record, check_appendable


class JobLog:
    """It follows the settings and the map between goals too, since a log must begin with both."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._patches: NewPatches | None = None
        self._recorder: Recorder | None = None
        self._status: Record | None = None

    def check(self, name: str) -> None:
        """Any program of the ROS domain may send a goal, so it may write nothing but a log."""
        path = Path(name).expanduser().resolve()
        if not Path(name).expanduser().is_absolute() or path.suffix != '.jsonl':
            raise InputError(f"log_file must be a whole path on the robot's computer that ends in "
                             f'.jsonl, not {name!r}')
        if any(own and path == Path(own).expanduser().resolve()
               for own in (self._settings['log_file'], self._settings['state_file'])):
            raise InputError(f"log_file {path} is the node's own file")
        check_appendable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def open(self, name: str) -> None:
        self._recorder = Recorder('', name, self._settings | {'log_file': name})
        self._status = None
        if self._patches:
            self.note(self._patches)

    def tick(self, time: float) -> None:
        if self._recorder:
            self._recorder.tick(time)

    def note(self, event: Event) -> None:
        if isinstance(event, Changed):
            self._settings = self._settings | event.parameters
        if isinstance(event, NewPatches):
            self._patches = event
        if self._recorder:
            self._recorder.note(event)

    def record_status(self, status: Record, news: bool) -> None:
        if self._recorder:
            self._recorder.record_status(status, news or not self._status)
            self._status = status

    @property
    def problems(self) -> list[str]:
        return list(self._recorder.problems.values()) if self._recorder else []

    def write(self) -> None:
        if self._recorder:
            self._recorder.write(bytes)

    def close(self) -> list[str]:
        """Write all that is left, and return what went wrong."""
        if not self._recorder:
            return []
        if self._status:
            self._recorder.record_status(self._status, True)
        self._recorder.finish(bytes)
        self._recorder.close()
        problems = self.problems
        self._recorder = None
        return problems
