"""One robot's run as its log tells it: where it was, what it read, and what got in its way."""

from typing import Any, NamedTuple

import numpy as np

from .._maps.sight import Sight
from .._storage.log_reader import RunLog
from .._storage.run_log import Record

_WORKING = ('driving', 'sampling', 'returning', 'finished')
_WORDS = {'driving': 'searching', 'sampling': 'searching', 'taken_over': 'taken over',
          'all_blocked': 'blocked', 'returning': 'driving back'}
_LONGEST_STRIDE = 2.0  # metres between two points of a trail


class Interruption(NamedTuple):
    start: float
    end: float  # the same for a moment
    kind: str
    detail: str


class Track:
    """Times are seconds from `began`. `times`, `points` and `values` have a row for each pull."""

    def __init__(self, log: RunLog, began: float) -> None:
        self.log, self._began = log, began
        self.name = str(log.settings.get('robot_name', ''))
        self.pulls = self.all('pull')
        self.times = np.array([self.time_of(pull) for pull in self.pulls])
        self.points = np.reshape([pull['point'] for pull in self.pulls], (-1, 2))
        self.values = np.array([np.nan if pull['unheard'] == pull['count'] else pull['value']
                                for pull in self.pulls], float)
        self.end = max(map(self.time_of, log.records), default=0.0)
        self.status: Record = self.last('status') or {}
        gaps = np.diff(self.times)
        self.longest_gap = max(5.0, 4 * float(np.median(gaps))) if len(gaps) else np.inf

    def time_of(self, record: Record) -> float:
        return max(0.0, float(record['elapsed'] - self._began))

    def all(self, *kinds: str) -> list[Record]:
        return [record for record in self.log.records if record['type'] in kinds]

    def last(self, *kinds: str, by: float = np.inf) -> Any:
        return next((record for record in reversed(self.log.records)
                     if record['type'] in kinds and self.time_of(record) <= by), None)

    def trail(self, sight: Sight) -> np.ndarray:
        """Rows of time, x, y, and 1 where the way from the row before is not known."""
        records = self.all('track') or self.all('pull', 'stop')
        rows = np.reshape([(self.time_of(each), *(each.get('point') or each['pose'])[:2], 1)
                           for each in records], (-1, 4))
        starts, ends = rows[:-1, 1:3], rows[1:, 1:3]
        near = np.flatnonzero(np.hypot(*(ends - starts).T) <= _LONGEST_STRIDE)
        rows[near + 1, 3] = ~sight.joins(starts[near], ends[near])
        return rows

    def distance(self) -> float:
        """The last status is old if the node was killed, and the pulls' points cut corners."""
        strides = np.hypot(*np.diff(self.points, axis=0).T)
        return max(self.status.get('distance', 0), float(strides[strides <= _LONGEST_STRIDE].sum()))

    def interruptions(self) -> list[Interruption]:
        found: list[Interruption] = []
        states = [each for each in self.all('status') if 'state' in each]
        for status, end in zip(states, [*map(self.time_of, states[1:]), self.end], strict=False):
            start, kind = self.time_of(status), str(_WORDS.get(status['state'], status['state']))
            if status['state'] in _WORKING or not end:
                continue
            if found and (found[-1].kind, found[-1].end) == (kind, start):
                found[-1] = found[-1]._replace(end=end)
            else:
                found.append(Interruption(start, end, kind, status['detail']))
        named = {each.detail.partition('; ')[0] for each in found}
        for at in np.flatnonzero(np.diff(self.times) > self.longest_gap):
            start, end = self.times[at:at + 2].tolist()
            if not any(each.start <= end and each.end >= start for each in found):
                found.append(Interruption(start, end, 'no readings', ''))
        found += [Interruption(time, time, 'restarted', 'the program was started again')
                  for time in (max(0.0, each - self._began) for each in self.log.restarts)]
        found += [Interruption(self.time_of(each), self.time_of(each), 'fault', each['text'])
                  for each in self.all('fault') if each['text'] not in named]
        return sorted(found)

    def ending(self) -> tuple[bool, str]:
        """Whether the run ended as it should, and how."""
        if self.log.source != 'log':
            return not self.log.problems, ' '.join([f'This is a {self.log.source}, and not a run '
                                                    'of the forager.', *self.log.problems])
        state, detail = self.status.get('state', 'driving'), self.status.get('detail', '')
        if state == 'finished':
            return True, f'The run ended by itself: {detail.partition(":")[0]}.'
        doing = f'the robot was {_WORDS.get(state, state)}' + f' ({detail})' * bool(detail)
        if (self.last('end', 'status', 'pull') or {}).get('type') == 'end':
            return False, f'The run was stopped while {doing}.'
        return False, (f'The log breaks off while {doing}. The program was stopped or lost power, '
                       'or it is still running.')
