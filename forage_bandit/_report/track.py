"""One robot's run as its log tells it, taken in record by record and kept in a bounded size."""

import math
from bisect import bisect_right
from dataclasses import fields, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._bandits.factory import POLICIES
from .._maps.sight import Sight
from .._mission import records
from .._mission.events import SPOT_LISTS, BestSpot, ChannelMap, Claim
from .._mission.reasons import Ending, Remark
from .._mission.settings import MissionSettings
from .._storage.dates import DAY, EPOCH, time_of_day
from .._storage.log_reader import RunLog
from .._storage.run_log import Record
from .interruptions import DOING, Interruption, Interruptions
from .logged_evidence import LoggedEvidence
from .series import Pulls, Trail
from .wording import clock, first_clause

_LONGEST_STRIDE = 2.0  # Metres, or patches if those are larger, between two points of a trail.
_CLOCK_STEP = 2.0  # Seconds. A clock that differs by so much from the time elapsed has been set.


class Extreme(NamedTuple):
    """The reading that lies farthest toward what is sought."""

    x: float
    y: float
    value: float
    reward: float
    pull: int
    doubted: bool = False


class Track:
    """Times are seconds from the log's first record, to which the `delay` of a team's is added.

    `claim` and `best` are what the robot itself last said. `latest` has the last record of each
    type. A track is `running` while its log is being watched and is still written to.
    """

    def __init__(self, log: RunLog) -> None:
        self.log = log
        self.settings = settings_of(log)
        self.settings_of = cache(self.settings.of_channel)
        self.name = self.settings.robot_name
        self.delay = 0.0
        self.running = False
        self.crossed = True  # If not, nothing shows that a recording's sensor repeats itself.
        self.latest: dict[str, Record] = {}
        self.claim: Claim | None = None
        self.best: BestSpot | None = None
        self.extreme: Extreme | None = None
        self.grounds = ''  # The last that were logged, which a status of version 3 lacks.
        self.evidence = LoggedEvidence(self.settings)
        self.pulls = self.readings = 0
        self.exposure = self._end = self._read_at = 0.0
        self._began: float | None = None
        # From each of these times on, so many seconds must be added to give the time of day.
        self._offsets: list[tuple[float, float]] = []
        self._stopped = False  # The node has ended in order.
        stride = _LONGEST_STRIDE * max(1.0, self.settings.patch_size)
        self._pulls = Pulls()
        self._interruptions = Interruptions()
        self._driven = Trail(stride)
        self._read_along = Trail(stride)

    def time_of(self, record: Record) -> float:
        if self._began is None:
            self._began = record['elapsed']
        return self.delay + max(0.0, float(record['elapsed'] - self._began))

    def take(self, record: Record) -> None:
        kind = record['type']
        time = self.time_of(record) - self.delay
        self.latest[kind] = record
        last_heard = self._end
        self._end = max(self._end, time)
        self._follow_the_clock(record, time)
        self._stopped = kind == 'end' or (self._stopped and kind not in ('status', 'pull'))
        if is_a_claim(record):
            self.claim = told(record)
            self.grounds = record['grounds'] or self.grounds
        if names_a_best(record):
            self.best = best_in(record)
        match kind:
            case 'pull':
                self._take_pull(record, time)
            case 'channel_pull' if record['channel']:
                self.evidence.add(record)
            case 'record':
                self._take_record(record, time)
            case 'track':
                self._driven.add(time, record['point'])
            case 'status' if 'state' in record:
                self._interruptions.on_status(record, time)
                self.evidence.follow(record)
            case 'fault':
                self._interruptions.on_fault(record, time)
            case 'restart':
                seconds = record['seconds']
                down = f', after {clock(seconds)} by its clock' if seconds >= 1 else ''
                self._interruptions.on_restart(last_heard, time,
                                               f'the program was started again{down}')

    def _follow_the_clock(self, record: Record, time: float) -> None:
        """A simulation's clock tells no date, so it is counted on from the one in the log."""
        if record['type'] in ('truth', 'map', 'keepout'):  # Those are written out of turn.
            return
        if record['time'] > EPOCH[0]:
            offset = record['time'] - time
        elif record['type'] == 'restart':
            offset = time_of_day(record['date']) - time
        elif not self._offsets:
            offset = time_of_day(self.log.date) + record['elapsed'] - time
        else:
            return
        if not (self._offsets and abs(offset - self._offsets[-1][1]) < _CLOCK_STEP):
            self._offsets.append((time, offset))

    def time_of_day(self, time: float) -> str:
        """It is '' if neither the log nor its clock tells."""
        time -= self.delay
        index = bisect_right(self._offsets, (time, math.inf))
        seconds = time + self._offsets[max(index - 1, 0)][1] if self._offsets else math.nan
        if math.isnan(seconds) or not self.log.timed:
            return ''
        return clock(round(seconds) % DAY).zfill(8) + (
            ' UTC' if self.log.source != 'survey' or self.log.date.endswith(('UTC', 'Z')) else '')

    def _take_pull(self, pull: Record, time: float) -> None:
        heard = pull['unheard'] < pull['count']
        self._pulls.add(time, pull['point'], pull['value'] if heard else math.nan, self.pulls,
                        self._interruptions.on_pull(heard, time))
        self._read_along.add(time, pull['point'])
        self.evidence.add(pull)
        if pull['unheard']:
            # A pull's `top` leaves out the readings that are only bounds.
            self._compare_any(readings_in(pull)[:, 1:4])
        if heard:
            x, y, value = pull.get('top') or (*pull['point'], pull['value'])
            self._compare(x, y, value, self.settings.sign * value)
            if self.pulls:
                self.exposure += pull['value'] * min(time - self._read_at,
                                                     self.settings.sensor_timeout)
        self.pulls += 1
        self.readings += pull['count']
        self._read_at = time

    def _compare_any(self, rows: np.ndarray) -> None:
        """They are of x, y and a value that may be a bound."""
        rewards = self.settings.rewards(rows[:, 2])
        x, y, value = rows[rewards.argmax()].tolist()
        self._compare(x, y, value, rewards.max())

    def _compare(self, x: float, y: float, value: float, reward: float) -> None:
        if self.extreme is None or reward > self.extreme.reward:
            self.extreme = Extreme(x, y, value, reward, self.pulls)

    def _take_record(self, line: Record, time: float) -> None:
        record = self.evidence.note(records.Record.parse(line), line['pulls'])
        if record:
            if isinstance(record, records.Stray):
                self._compare_any(np.array([(record.x, record.y, record.value)], float))
            self.show_doubt(record, time)

    def show_doubt(self, record: records.Record, time: float) -> None:
        times = []
        top = self.extreme
        if isinstance(record, records.Doubt) and sets_aside(record):
            times = self._pulls.doubt(record).tolist()
            if top and record.first <= top.pull <= record.last and record.covers(top.x, top.y):
                self.extreme = top._replace(doubted=True)
        self._interruptions.on_record(record, min(times, default=0.0), max(times, default=0.0),
                                      time)

    @property
    def end(self) -> float:
        return self._end + self.delay

    @property
    def status(self) -> Record:
        return self.latest.get('status', {})

    @property
    def polygon(self) -> tuple:
        return tuple(self.log.settings.get('search_polygon', ()))

    @property
    def way(self) -> Trail:
        """Before version 3, a log had only the places of the pulls."""
        return self._driven if 'track' in self.latest else self._read_along

    def trail(self, sight: Sight) -> np.ndarray:
        return self.way.rows(sight) + np.array([self.delay, 0, 0, 0])

    def series(self) -> np.ndarray:
        rows = self._pulls.rows().copy()
        rows['time'] += self.delay
        return rows

    def distance(self) -> float:
        """The last status is old if the node was killed, and the pulls' points cut corners."""
        return max(self.status.get('distance', 0), self._read_along.metres)

    def interruptions(self) -> list[Interruption]:
        """An end that came too soon is one of them."""
        found = self._interruptions.until(self._end)
        well, words = self.ending()
        if not well:
            found.append(Interruption(self._end, self._end, 'ended early', words))
        return [each._replace(start=each.start + self.delay, end=each.end + self.delay)
                for each in found]

    @property
    def has_ended(self) -> bool:
        return self._stopped or self.status.get('state') == 'finished'

    @property
    def unlisted(self) -> int:
        return self._interruptions.left_out

    def ending(self) -> tuple[bool, str]:
        """Whether the run ended as it should, and how."""
        if self.log.source != 'log':
            return True, f'This is a {self.log.source}, and not a run of the forager.'
        state = self.status.get('state', 'driving')
        detail = self.status.get('detail', '')
        if state == 'finished':
            return self._ending_by_itself(self.status['reasons'][:1])
        doing = f'the robot was {DOING.get(state, state)}' + (f' ({detail})' if detail else '')
        if self._stopped:
            return False, f'The run was stopped while {doing}.'
        if self.running:
            return True, 'The run is going on, so this may yet change.'
        return False, (f'The log breaks off while {doing}. The program was stopped or lost power, '
                       'or it is still running.')

    def _ending_by_itself(self, ending: list[Remark]) -> tuple[bool, str]:
        claim = self.claim
        why = first_clause(ending, self.settings.minimize)
        at_a_limit = any(each.reason is Ending.LIMIT_REACHED for each in ending)
        # A map is as good as its time allows, and its claim says how good that is.
        cut_short = at_a_limit and not self.settings.maps
        if claim and cut_short and (claim.cleared < 1 if self.settings.sweeps
                                    else claim.verdict != 'found'):
            goal = 'all the floor was decided' if self.settings.sweeps else 'the robot was sure'
            return False, f'The run was cut short before {goal}: {why}.'
        return True, f'The run ended by itself: {why}.'


def readings_in(pull: Record) -> np.ndarray:
    """Rows of stamp, x, y, value, count and top. Where the log has only means, so have they."""
    rows = pull['singles'] + (pull['stamp'], 0, 0, 0) if 'singles' in pull else pull.get('readings')
    if rows is not None:
        return np.column_stack([rows, np.ones(len(rows)), rows[:, 3]])
    if 'parts' in pull:
        return np.column_stack([np.full(len(pull['parts']), pull['stamp']),
                                pull['parts'][:, [0, 1, 3, 2, 5]]])
    return np.array([[pull['stamp'], *pull['point'], pull['value'], pull['count'], np.nan]])


def sets_aside(doubt: records.Doubt) -> bool:
    """The doubts that only ask for a place to be read again leave its readings as they are."""
    return not isinstance(doubt, records.Recheck | records.Thinned | records.Gone
                          | records.Superseded | records.Differs)


def settings_of(log: RunLog) -> MissionSettings:
    given = log.settings | log.added
    if log.added.get('source_kind') and MissionSettings(**MissionSettings.pick(log.settings)).maps:
        # The report of a map is then about the sources in its readings.
        of_a_map = 'map_accuracy', 'map_relative_accuracy', 'threshold'
        given = {name: value for name, value in given.items() if name not in of_a_map}
        given['channels'] = {channel: {name: own[name] for name in own if name not in of_a_map[:2]}
                             for channel, own in (given.get('channels') or {}).items()}
    settings = MissionSettings(**MissionSettings.pick(given))
    # A log must never make us import its author's code.
    return settings if settings.policy in POLICIES else replace(settings, policy='ucb')


def _made(kind: type, record: Record) -> Any:
    return kind(**{field.name: record[field.name] for field in fields(kind)})


def told(record: Record) -> Claim:
    return _made(Claim, record | {name: [_made(kind, spot) for spot in record[name]]
                                  for name, kind in (SPOT_LISTS | {'maps': ChannelMap}).items()})


def is_a_claim(record: Record) -> bool:
    return record['type'] in ('findings', 'status') and 'verdict' in record


def names_a_best(record: Record) -> bool:
    return record['type'] in ('best', 'no_best') or (record['type'] == 'status'
                                                     and 'verdict' in record)


def best_in(record: Record) -> BestSpot | None:
    spot = {'best': record, 'status': record.get('best')}.get(record['type'])
    return _made(BestSpot, spot) if spot else None
