"""All that got in the way of one robot's run, gathered from its log record by record."""

import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from .._mission import records
from .._mission.reasons import Remark
from .._storage.run_log import Record

FORAGING = ('driving', 'sampling')
DOING = {'driving': 'searching', 'sampling': 'searching', 'taken_over': 'taken over',
         'all_blocked': 'blocked', 'returning': 'driving back'}
_MOST_LISTED = 500
_BRIEF = 5.0  # Seconds. A wait at the start, a gap or a silence that is shorter is not listed.
_DOUBTS: dict[type, str] = {
    records.Frozen: 'the sensor kept to one value, and may have been dead',
    records.Glitch: 'they did not hold when their place was read again',
    records.Drift: 'the sensor was warming up or drifting',
    records.Smeared: 'the sensor lagged by more than was declared',
    records.Misplaced: 'the pose was wrong'}


class Interruption(NamedTuple):
    start: float
    end: float  # It equals the start for an event that takes no time.
    kind: str
    detail: str
    reasons: Sequence[Remark] = ()


class Interruptions:
    """Only the latest are kept, and the earlier ones are counted in `left_out`."""

    def __init__(self) -> None:
        self.left_out = 0
        self._found: dict[tuple, Interruption] = {}
        self._state: Interruption | None = None  # The one that is going on.
        self._foraging = False
        self._backed_off = False  # It has gone back to where the sensor was heard, and listens.
        self._read_at: float | None = None
        self._explained = False  # Something since the last pull accounts for a gap.
        self._gaps: deque[float] = deque(maxlen=50)
        self._deaf_since: float | None = None
        self._constant_since = 0.0

    def _keep(self, found: Interruption, *key: object) -> None:
        """It replaces an earlier one with the same key, which by default is its start and kind."""
        self._found[key or (found.start, found.kind, found.detail)] = found
        if len(self._found) > _MOST_LISTED:
            del self._found[next(iter(self._found))]
            self.left_out += 1

    def on_status(self, status: Record, time: float) -> None:
        state = status['state']
        detail = status['detail']
        going = self._state
        kind = '' if state in (*FORAGING, 'returning', 'finished') else DOING.get(state, state)
        starting = kind == 'waiting' and self._read_at is None
        if going and going.kind == kind and not (starting and going.detail != detail):
            return
        if self._backed_off and kind == 'halted':  # The wait is part of that halt.
            self._state = None
        self._close(time)
        if kind:
            # A robot halts only after a timeout, and the trouble began with its last reading.
            late = (kind == 'halted' and (self._foraging or self._backed_off)
                    and self._read_at is not None)
            self._state = Interruption(self._read_at or 0.0 if late else time, time, kind, detail,
                                       status['reasons'])
            self._found = {key: each for key, each in self._found.items() if not (
                each.kind == 'fault' and each.end >= time - _BRIEF
                and _explains(self._state, each))}
        self._backed_off = (status.get('chosen_by') == 'silence'
                            or (self._backed_off and kind == 'waiting'))
        self._foraging = state in FORAGING
        # Going back to where the sensor was heard is not listed, so the silence itself must be.
        self._explained |= bool(kind) or not (self._foraging or self._backed_off)

    def _close(self, time: float) -> None:
        if ended := self._state_until(time):
            self._keep(ended)
        self._state = None

    def _state_until(self, time: float) -> Interruption | None:
        going = self._state
        if going is None or (going.kind == 'waiting' and self._read_at is None
                             and time - going.start < _BRIEF):
            return None
        return going._replace(end=time)

    def on_pull(self, heard: bool, time: float) -> bool:
        """Return whether a gap lies between it and the last."""
        if gap := self._gap_until(time):
            self._deaf_since = None
            if not self._explained:
                self._keep(gap)
        if self._read_at is not None:
            self._gaps.append(time - self._read_at)
        since = None if heard else time if self._deaf_since is None else self._deaf_since
        if since is not None and time - since >= _BRIEF:
            self._keep(Interruption(since, time, 'no signal', 'the sensor heard nothing'))
        self._deaf_since = since
        self._read_at = time
        self._explained = False
        return bool(gap)

    def _gap_until(self, time: float) -> Interruption | None:
        if self._read_at is None or time - self._read_at <= _BRIEF or not self._gaps or (
                time - self._read_at <= 4 * statistics.median(self._gaps)):
            return None
        return Interruption(self._read_at, time, 'no readings', '')

    def on_record(self, record: records.Record, start: float, end: float, time: float) -> None:
        """`start` and `end` are the times of the pulls that it names."""
        if type(record) in _DOUBTS and end > start:
            self._keep(Interruption(start, end, 'readings set aside', _DOUBTS[type(record)]),
                       record.id or start)
        elif isinstance(record, records.Constant) and record.open:
            self._constant_since = self._constant_since or time
        elif isinstance(record, records.Constant):
            if constant := self._constant_until(time):
                self._keep(constant)
            self._constant_since = 0.0

    def _constant_until(self, time: float) -> Interruption | None:
        if not self._constant_since or time - self._constant_since < records.STUCK_AFTER:
            return None
        return Interruption(self._constant_since, time, 'one value only',
                            'the sensor did not vary from the start, and may have been dead')

    def on_fault(self, fault: Record, time: float) -> None:
        found = Interruption(time, time, 'fault', fault['text'], fault['remarks'])
        if not (self._state and _explains(self._state, found)):
            self._keep(found)

    def on_restart(self, last_heard: float, time: float, words: str) -> None:
        self._close(last_heard)
        self._keep(Interruption(last_heard, time, 'restarted', words))
        self._foraging = False
        self._explained = True

    def until(self, time: float) -> list[Interruption]:
        """With those that are still going on at the end of the log."""
        going = (self._state_until(time), self._constant_until(time),
                 self._gap_until(time) if self._foraging and not self._explained else None)
        return sorted([*self._found.values(), *filter(None, going)], key=lambda each: each[:4])


def _explains(state: Interruption, fault: Interruption) -> bool:
    """A halt is logged as a fault too, which need not be listed beside it."""
    return state.reasons[:len(fault.reasons)] == fault.reasons
