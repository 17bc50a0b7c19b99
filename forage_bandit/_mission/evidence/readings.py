"""Every reading that this robot has taken, with the standing that the records have left it.

The newest are kept one by one. Older ones merge, first within a pull and a small square, and then
across pulls, so the store is bounded by the floor's area and not by time.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._bandits.beliefs.history import lone_spikes, residuals
from ..._bandits.beliefs.noise import usual_size
from ..._checks import Point
from ..arrays import greatest, grouped, highest_of_each
from ..records import (
    Doubt,
    Gone,
    MisreadWind,
    Moved,
    Recheck,
    Record,
    Standing,
    Superseded,
    Thinned,
)
from ..settings import MissionSettings
from .sensor_model import Unaveraging
from .whiffs import Whiffs

_RAW_ROWS = 2048  # So many of the newest readings stay as they came, which is 17 minutes at 2 Hz.
# Beyond this many merged rows, the oldest merge across pulls. That keeps the state file near half a
# megabyte.
_MERGED_ROWS = 8192
_LEANER = 16  # A further channel is only mapped, so it needs that many times fewer of both.
# docs/formats.md describes the columns.
ROW = np.dtype([(name, float) for name in (
    'robot', 'sequence', 'count', 'pull', 'pulls', 'stamp', 'x', 'y', 'value', 'squares', 'rise',
    'fall', 'spike', 'standing', 'top', 'correction', 'windy', 'wind_east', 'wind_north',
    'whiffs')])
WIND = 'windy', 'wind_east', 'wind_north'
# Values of the column `spike`, for readings that the belief leaves out.
LONE = 1
VOID = 2
FORMER = 3  # It is of an earlier search, and so only a part of the prior.
SIDE = 0.25  # The side of a square, in metres. It is part of the stored formats.
_AVERAGED = ('pull', 'stamp', 'value', 'rise', 'fall', 'correction', *WIND, 'whiffs')
_SHORTEST_SLOPE = 0.25  # Over fewer seconds than this, a slope is all noise.


class ReadingStore:
    """This robot's readings, as rows of the type ROW.

    `robots` names the values of the column `robot`. `pulls` and `sequence` are the numbers that the
    next pull and the next reading will get. That of a further `channel` merges much sooner.
    """

    def __init__(self, settings: MissionSettings, rows: np.ndarray | None = None,
                 robots: Sequence[str] = (), pulls: int = 0, sequence: int = 0,
                 channel: str = '') -> None:
        self.robots = list(dict.fromkeys([*robots, settings.robot_name]))
        self.pulls = pulls
        self.sequence = sequence
        self._robot = self.robots.index(settings.robot_name)
        self.settings = settings
        self._raw_rows = _RAW_ROWS // (_LEANER if channel else 1)
        self._merged_rows = _MERGED_ROWS // (_LEANER if channel else 1)
        self._rows = np.zeros(0, ROW) if rows is None else rows
        self._size = len(self._rows)
        # Each channel has room for another number of rows, or all would merge in one long step.
        self._spare = zlib.crc32(channel.encode(errors='replace')) % self._raw_rows
        if channel:
            self._rows = np.concatenate([self._rows, np.zeros(self._spare, ROW)])
        self._last: tuple[float, float] | None = None  # The last pull's stamp and mean.
        self._averaging = Unaveraging(settings.averaging_time)
        self._whiffs = Whiffs(in_ohms=settings.minimize)

    def rows(self) -> np.ndarray:
        """The stored rows. They are never changed in place, so another thread may read them."""
        return self._rows[:self._size]

    def clear(self) -> None:
        """Drop all readings. The numbering goes on, so that no number is used twice."""
        self._rows = np.zeros(0, ROW)
        self._size = 0
        self._last = None

    def apply(self, record: Record, round_began: int) -> bool:
        """Mark or move the readings that a record names; return whether a belief would change."""
        if not isinstance(record, Doubt | Moved | MisreadWind):
            return False
        self._rows = self._rows.copy()
        rows = self.rows()
        chosen = np.flatnonzero((rows['pull'] >= record.first) & (rows['pull'] <= record.last))
        if isinstance(record, Moved):
            places = (_unbent if record.gradual else moved_whole)(
                rows['x'][chosen] + 1j * rows['y'][chosen], record)
            rows['x'][chosen] = places.real
            rows['y'][chosen] = places.imag
            return len(chosen) > 0
        if isinstance(record, MisreadWind):
            for name in WIND:
                rows[name][chosen] = 0
            return False
        chosen = chosen[record.covers(rows['x'][chosen], rows['y'][chosen])]
        if isinstance(record, Thinned):
            chosen = _all_but_the_last(rows, chosen[rows['spike'][chosen] == 0], record.side or 1)
        elif isinstance(record, Gone):
            standings = rows['standing'][chosen]
            chosen = chosen[(standings == Standing.STALE) | (
                (standings == Standing.SOUND) & (rows['pull'][chosen] < round_began))]
        rows['standing'][chosen] = np.maximum(rows['standing'][chosen], record.standing)
        if isinstance(record, Recheck):
            return False
        if isinstance(record, Superseded):
            chosen = chosen[rows['spike'][chosen] != VOID]
        believed = (rows['spike'][chosen] < VOID).any()
        rows['spike'][chosen] = FORMER if isinstance(record, Superseded) else VOID
        return bool(believed)

    def add(self, readings: np.ndarray, counts: np.ndarray, rounds: Sequence[int] = (),
            wind: Point | None = None) -> np.ndarray:
        """Take one pull, as rows of stamp, x, y and value; return it as stored.

        Rows that stand for several readings may also have their `squares` and their `top`.
        `rounds` are the pulls at which the latest rounds began. Rows never merge across those.
        """
        new = np.zeros(len(readings), ROW)
        new['stamp'], new['x'], new['y'], new['value'] = readings.T[:4]
        new['robot'] = self._robot
        new['pull'] = self.pulls
        new['count'] = counts
        new['sequence'] = self.sequence + counts.cumsum() - counts
        new['pulls'] = counts / counts.sum()
        new['top'] = new['value']
        if readings.shape[1] > 4:
            new['squares'], new['top'] = readings.T[4:]
        heard = new[~self.settings.is_bound(new['value'])]
        slope = self._slope(heard)
        new['rise'] = max(slope, 0)
        new['fall'] = max(-slope, 0)
        if self._last and self.settings.averaging_time:
            new['correction'] = self._averaging.latest(*self._last) - self._last[1]
        if wind:
            new['windy'], new['wind_east'], new['wind_north'] = 1, *wind
        if self._last and self.settings.seeks_gas:
            new['whiffs'] = self._whiffs.shown_by(self.settings.sign * self._last[1]
                                                  ) / counts.sum()
        self.pulls += 1
        self.sequence += int(counts.sum())
        if self._size + len(new) > len(self._rows):
            kept = self._compacted(self.rows(), rounds)
            # On a vast floor little merges, and each try takes longer, so the tries get rarer.
            room = len(new) + max(self._raw_rows, len(kept) // 2 - _MERGED_ROWS) + self._spare
            self._rows = np.concatenate([kept, np.zeros(room, ROW)])
            self._size = len(kept)
        self._rows[self._size:self._size + len(new)] = new
        self._size += len(new)
        return new

    def parts(self, readings: np.ndarray) -> np.ndarray:
        """A pull's readings, merged as far as that changes no verdict. The store is not changed.

        The highest stays apart if it is over the threshold, so that it keeps its exact place.
        """
        rows = np.zeros(len(readings), ROW)
        rows['stamp'], rows['x'], rows['y'], rows['value'] = readings.T
        rows['count'] = 1
        rows['top'] = rows['value']
        rewards = self.settings.rewards(rows['value'])
        highest = (np.arange(len(rows)) == rewards.argmax()) & (rewards > self.settings.limit)
        return np.sort(self._merged(rows, grouped(self._kinds(rows), highest)), order='stamp')

    def _slope(self, rows: np.ndarray) -> float:
        """The reading's change per second from the last pull to this one.

        It is stored with the rows, since merging loses their order in time.
        """
        last = self._last
        self._last = None
        if len(rows):
            shares = rows['count'] / rows['count'].sum()
            self._last = float(shares @ rows['stamp']), float(shares @ rows['value'])
        if last is None or self._last is None or self._last[0] <= last[0]:
            return 0.0
        return (self._last[1] - last[1]) / max(self._last[0] - last[0], _SHORTEST_SLOPE)

    def _compacted(self, rows: np.ndarray, rounds: Sequence[int]) -> np.ndarray:
        old = rows[:-self._raw_rows]
        recent = rows[-self._raw_rows:]
        if not len(old):
            return rows
        old = self._merged(old, grouped(old['pull'], self._kinds(old), old['spike']))
        if len(old) > self._merged_rows:
            oldest = old[:-self._merged_rows // 4]
            old = old[-self._merged_rows // 4:]
            old = np.concatenate([self._across_pulls(oldest, rounds), old])
        return np.concatenate([old, recent])

    def _kinds(self, rows: np.ndarray) -> np.ndarray:
        """Rows may merge if they have one robot, square and standing, lie on one side of the
        threshold, and are all values or all one bound."""
        bound = self.settings.is_bound(rows['value'])
        return grouped(rows['robot'], rows['x'] // SIDE, rows['y'] // SIDE, rows['standing'],
                       self.settings.sign * rows['top'] > self.settings.limit, bound,
                       bound * rows['value'])

    def _across_pulls(self, rows: np.ndarray, rounds: Sequence[int]) -> np.ndarray:
        """Merge old rows across pulls, but not across rounds.

        Lone spikes are kept apart, or they could never again be told from the rest.
        """
        kinds = self._kinds(rows)
        usual = rows['spike'] == 0
        squares = grouped(rows['x'] // SIDE, rows['y'] // SIDE,
                          self.settings.is_bound(rows['value']))
        columns = squares[usual], rows['value'][usual], rows['count'][usual]
        rows['spike'][usual] = LONE * lone_spikes(*columns, usual_size(residuals(*columns)))
        return self._merged(rows, grouped(kinds, rows['spike'],
                                          np.searchsorted(rounds, rows['pull'], 'right')))

    def _merged(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """One row a group, with its mean place and highest reading, so that no verdict changes."""
        result, first = merged(rows, groups, (*_AVERAGED, 'x', 'y'))
        highest = highest_of_each(groups, self.settings.sign * rows['top'])
        result['top'] = rows['top'][highest[groups[first]]]
        return result


def moved_whole(places: Any, record: Moved) -> Any:
    return places * np.exp(1j * record.turn) + record.shift


def _unbent(places: np.ndarray, record: Moved) -> np.ndarray:
    """Correct a track for a loop closure, so that its end moves and turns as the record says.

    Odometry errs a little with each metre. So each step is turned by its share of the turn, and
    what is then left of the jump at the end is shared out too.
    """
    steps = np.diff(places, prepend=places[:1])
    jump = record.shift
    if not (travel := abs(steps).cumsum()).any():
        return places + jump
    shares = travel / travel[-1]
    bends = (steps * (np.exp(1j * record.turn * shares) - 1)).cumsum()
    return places + bends + (jump - bends[-1]) * shares


def _all_but_the_last(rows: np.ndarray, chosen: np.ndarray, side: float) -> np.ndarray:
    """The chosen rows, less those of the last single pull in each square of `side` metres."""
    squares = grouped(rows['x'][chosen] // side, rows['y'][chosen] // side)
    pulls = rows['pull'][chosen]
    latest = greatest(squares, pulls, len(chosen))
    return chosen[(pulls < latest[squares]) | (rows['pulls'][chosen] > 1.5)]


def merged(rows: np.ndarray, groups: np.ndarray,
           averaged: Sequence[str] = _AVERAGED) -> tuple[np.ndarray, np.ndarray]:
    """Merge the rows of each group. Return them, oldest first, and each one's first member's index.

    That member gives it the columns that are neither summed nor averaged.
    """
    _, first = np.unique(groups, return_index=True)
    result = rows[first]
    counts = rows['count']

    def total(column: np.ndarray) -> np.ndarray:
        return np.bincount(groups, column, len(first))

    result['count'] = total(counts)
    result['pulls'] = total(rows['pulls'])
    # The mean is taken about the first member, so that equal numbers stay exact.
    for name in averaged:
        result[name] += total(counts * (rows[name] - result[name][groups])) / result['count']
    gaps = rows['value'] - result['value'][groups]
    result['squares'] = total(rows['squares'] + counts * gaps ** 2)
    order = np.argsort(result['pull'], kind='stable')
    return result[order], first[order]
