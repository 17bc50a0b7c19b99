"""A mission that keeps a log and a state file as the node does, for a program without ROS."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._mission.events import Event
from .._mission.host import Host
from .._mission.mission import Mission, for_the_log, reasons_of, state_of
from .._mission.settings import MissionSettings
from .recorder import Recorder

_WRITE_EVERY = 1.0  # Seconds of the mission's time.


class LoggedMission(Mission):
    """It goes on from the `state_file` if that exists. Use it in a `with`, or `close` it."""

    def __init__(self, log_file: str | Path, state_file: str | Path = '',
                 **parameters: Any) -> None:
        Mission(**parameters)  # A bad parameter is refused before any file is touched.
        settings = MissionSettings(**MissionSettings.pick(parameters))
        self._recorder = Recorder(str(state_file), str(log_file), asdict(settings))
        self._events: list[Event] = []
        self._logged: object = None
        self._written_at = 0.0
        file = self._recorder.state_file
        try:
            super().__init__(Host(self._events.append, saved=file.read() if file else None),
                             **parameters)
        except ValueError:
            self._recorder.close()
            raise

    def step(self, time: float) -> tuple[float, float, float] | None:
        goal = super().step(time)
        self._recorder.tick(time)
        self._record_events()
        doing = state_of(self).replace('sampling', 'driving'), reasons_of(self)
        if doing != self._logged or self._recorder.status_is_due:
            self._logged = doing
            self._record_status()
        if abs(time - self._written_at) >= _WRITE_EVERY:
            self._written_at = time
            self._recorder.write(self.save)
            for problem in self._recorder.problems.values():
                warnings.warn(problem, stacklevel=2)
        return goal

    def _record_events(self) -> None:
        for event in self._events:
            self._recorder.note(event)
        self._events.clear()

    def _record_status(self) -> None:
        self._recorder.record_status(self.status() | for_the_log(self), True)

    def close(self) -> None:
        """Write all that is left. It raises an OSError if that fails."""
        self._record_events()
        self._record_status()
        self._recorder.finish(self.save)
        self._recorder.close()
        if self._recorder.problems:
            raise OSError('; '.join(self._recorder.problems.values()))

    def __enter__(self) -> 'LoggedMission':
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
