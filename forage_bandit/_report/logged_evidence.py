"""One robot's evidence log, built again from its run log."""

from collections import deque
from dataclasses import replace

import numpy as np

from .._mission.evidence import records
from .._mission.evidence.log import EvidenceLog
from .._mission.settings import MissionSettings
from .._storage.run_log import Record
from .track import Track

_LOGGED_IDS = 10 ** 9  # Added to the ids of a log, to keep them apart from those given here.


class LoggedEvidence:
    def __init__(self, track: Track, settings: MissionSettings) -> None:
        self._track, self._settings, self._log = track, settings, EvidenceLog(settings)
        self._lines, self._recorded = deque(track.all('pull', 'record')), deque(track.log.pulls)

    def until(self, time: float) -> EvidenceLog:
        """Each call must give a later time than the last."""
        while self._lines and self._track.time_of(self._lines[0]) <= time:
            line = self._lines.popleft()
            if line['type'] == 'record':
                self._note(records.Record.parse(line), line['pulls'])
            elif self._recorded:
                self._log.add(self._recorded.popleft(), wind=line.get('wind'))
            else:
                self._add(line)
        return self._log

    def _note(self, record: records.Record, pulls: int) -> None:
        """The log may lack the mission's first pulls, so pulls are counted back from the latest."""
        log = self._log
        if record.kind is records.Kind.ROUND:
            log.begin_round()
        elif record.about is None:
            shift = log.store.pulls - pulls
            log.note(replace(record, first=max(0, record.first + shift), last=record.last + shift,
                             round=log.ledger.round, id=record.id and _LOGGED_IDS + record.id))

    def _add(self, pull: Record) -> None:
        """A run log has the mean of a pull's readings, and from version 4 on their highest."""
        stamp, (x, y), value, unheard = (pull[name] for name in ('stamp', 'point', 'value',
                                                                 'unheard'))
        if not self._settings.no_signal:
            unheard = 0
        heard = pull['count'] - unheard
        rows = [(stamp, x, y, value, heard)]
        if 'top' in pull and heard > 1 and self._settings.sign * pull['top'][2] > (
                self._settings.limit):
            rows = [(stamp, x, y, value + (value - pull['top'][2]) / (heard - 1), heard - 1),
                    (stamp, *pull['top'], 1)]
        rows += [(stamp, x, y, each, unheard) for each in self._settings.no_signal[:1]]
        table = np.array([row for row in rows if row[4]], float)
        self._log.add(table[:, :4], table[:, 4], pull.get('wind'))
