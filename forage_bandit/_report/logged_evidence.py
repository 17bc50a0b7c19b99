"""One robot's evidence log, built again from its run log."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._mission import records
from .._mission.evidence.log import EvidenceLog
from .._mission.settings import MissionSettings
from .._storage.run_log import Record

_LOGGED_IDS = 10 ** 15  # Added to the ids of a log, to keep them apart from those given here.


class LoggedEvidence:
    """A run log may lack the mission's first pulls, so the pulls are numbered anew.

    `origin` and `round` are the robot's own, if its log gives them, and `shift` turns its numbers
    of pulls into ours. `about_mates` has its records of the readings of others, by their id.
    """

    def __init__(self, settings: MissionSettings) -> None:
        self._settings = settings
        self.log = EvidenceLog(settings)
        self.origin: int | None = None
        self.round: int | None = None
        self.shift = 0
        self.about_mates: dict[int, records.Record] = {}

    def follow(self, status: Record) -> None:
        if 'origin' in status:
            self.origin = status['origin']
            self.round = status['round']
            self.shift = self.log.pulls - status['pulls']

    def note(self, record: records.Record, pulls: int) -> records.Record | None:
        """`pulls` is the robot's number for its next one. Return a record of its own readings."""
        log = self.log
        if isinstance(record, records.Round):
            log.begin_round()
            self.round = record.round
            return None
        record = replace(record, round=log.ledger.round, id=record.id and _LOGGED_IDS + record.id)
        if record.about is not None:
            self.about_mates[record.id] = record
            return None
        record = shifted(record, log.pulls - pulls)
        log.note(record)
        return record

    def add(self, pull: Record) -> None:
        channel = pull.get('channel')
        add = partial(self.log.add_to, channel) if channel else partial(self.log.add,
                                                                        wind=pull.get('wind'))
        if 'readings' in pull:
            add(pull['readings'])
        elif 'parts' in pull:
            x, y, counts, *values = pull['parts'].T
            add(np.column_stack([np.full(len(x), pull['stamp']), x, y, *values]), counts)
        else:
            self._add_mean(pull)

    def _add_mean(self, pull: Record) -> None:
        """Before version 4, a log had only the mean of a pull's readings."""
        no_signal = self._settings.no_signal[:1]
        unheard = pull['unheard'] * len(no_signal)
        counted = zip((pull['value'], *no_signal), (pull['count'] - unheard, unheard), strict=False)
        table = np.array([(pull['stamp'], *pull['point'], *each) for each in counted if each[1]])
        self.log.add(table[:, :4], table[:, 4])


def shifted(record: records.Record, pulls: int) -> records.Record:
    if not isinstance(record, records.Stretch):
        return record
    return replace(record, first=max(0, record.first + pulls), last=record.last + pulls)
