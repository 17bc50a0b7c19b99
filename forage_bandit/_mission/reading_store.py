"""Every reading of a mission: what is believed is derived from these, and from nothing else.

The newest are kept one by one. Older ones merge, first within a pull and a small square, and then
across pulls, so the store is bounded by the floor's area and not by time.
"""

from collections.abc import Sequence

import numpy as np

from .._bandits.beliefs.history import lone_spikes, residuals
from .._bandits.beliefs.noise import usual_size
from .._tuning import TUNING

# docs/formats.md describes the columns.
ROW = np.dtype([(name, float) for name in (
    'robot', 'sequence', 'count', 'pull', 'pulls', 'stamp', 'x', 'y', 'value', 'squares', 'rise',
    'fall', 'spike')])
LONE, VOID = 1, 2  # values of the column `spike`
_AVERAGED = ('pull', 'stamp', 'value', 'rise', 'fall')
_SHORTEST_SLOPE = 0.25  # seconds; over less, a slope is all noise


class ReadingStore:
    """`robots` names the values of the column `robot`. `pulls` and `sequence` are the next ones."""

    def __init__(self, robot: str, no_signal: Sequence[float] = (), rows: np.ndarray | None = None,
                 robots: Sequence[str] = (), pulls: int = 0, sequence: int = 0) -> None:
        self.robots = list(dict.fromkeys([*robots, robot]))
        self.pulls, self.sequence = pulls, sequence
        self._robot, self._no_signal = self.robots.index(robot), no_signal
        self._rows = np.zeros(0, ROW) if rows is None else rows
        self._size = len(self._rows)
        self._last: tuple[float, float] | None = None  # the last pull's stamp and mean

    def rows(self) -> np.ndarray:
        """They are never changed in place, so another thread may read them."""
        return self._rows[:self._size]

    def clear(self) -> None:
        """The numbering goes on, so that no name is used twice."""
        self._rows, self._size, self._last = np.zeros(0, ROW), 0, None

    def void(self, first: int, last: int, disc: Sequence[float] | None = None,
             spare: float = 0.0) -> None:
        """These pulls are kept, but no longer believed. The options are those of the event Void."""
        rows, chosen = self._own_copy(first, last)
        if disc:
            chosen = chosen[np.hypot(rows['x'] - disc[0], rows['y'] - disc[1])[chosen] <= disc[2]]
        if spare:
            chosen = chosen[rows['spike'][chosen] == 0]
            squares = grouped(rows['x'][chosen] // spare, rows['y'][chosen] // spare)
            latest = np.full(len(chosen), -1.0)
            np.maximum.at(latest, squares, pulls := rows['pull'][chosen])
            chosen = chosen[(pulls < latest[squares]) | (rows['pulls'][chosen] > 1.5)]
        rows['spike'][chosen] = VOID

    def move(self, first: int, last: int, by: complex, gradual: bool) -> None:
        rows, chosen = self._own_copy(first, last)
        places = rows['x'][chosen] + 1j * rows['y'][chosen]
        travel = abs(np.diff(places, prepend=places[:1])).cumsum()
        places += by * (travel / travel[-1] if gradual and travel.any() else 1)
        rows['x'][chosen], rows['y'][chosen] = places.real, places.imag

    def _own_copy(self, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows, which may now be changed, and the indices of those of some pulls."""
        self._rows = self._rows.copy()
        rows = self.rows()
        return rows, np.flatnonzero((rows['pull'] >= first) & (rows['pull'] <= last))

    def add(self, readings: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Take one pull, as rows of stamp, x, y and value; return it as stored."""
        new = np.zeros(len(readings), ROW)
        new['stamp'], new['x'], new['y'], new['value'] = readings.T
        new['robot'], new['pull'], new['count'] = self._robot, self.pulls, counts
        new['sequence'] = self.sequence + counts.cumsum() - counts
        new['pulls'] = counts / counts.sum()
        slope = self._slope(new[~np.isin(new['value'], self._no_signal)])
        new['rise'], new['fall'] = max(slope, 0), max(-slope, 0)
        self.pulls, self.sequence = self.pulls + 1, self.sequence + int(counts.sum())
        if self._size + len(new) > len(self._rows):
            kept = self._compacted(self.rows())
            self._rows = np.concatenate([kept, np.zeros(len(new) + TUNING.raw_rows, ROW)])
            self._size = len(kept)
        self._rows[self._size:self._size + len(new)] = new
        self._size += len(new)
        return new

    def _slope(self, rows: np.ndarray) -> float:
        """From the last pull to this one. Kept, since merging loses the order in time."""
        last, self._last = self._last, None
        if len(rows):
            shares = rows['count'] / rows['count'].sum()
            self._last = float(shares @ rows['stamp']), float(shares @ rows['value'])
        if last is None or self._last is None or self._last[0] <= last[0]:
            return 0.0
        return (self._last[1] - last[1]) / max(self._last[0] - last[0], _SHORTEST_SLOPE)

    def _compacted(self, rows: np.ndarray) -> np.ndarray:
        old, recent = rows[:-TUNING.raw_rows], rows[-TUNING.raw_rows:]
        if not len(old):
            return rows
        old = merged(old, grouped(old['pull'], self._kinds(old), old['spike']))[0]
        if len(old) > TUNING.merged_rows:
            oldest, old = old[:-TUNING.merged_rows // 4], old[-TUNING.merged_rows // 4:]
            old = np.concatenate([self._across_pulls(oldest), old])
        return np.concatenate([old, recent])

    def _kinds(self, rows: np.ndarray) -> np.ndarray:
        """Rows of one kind may merge: of one robot and square, and all heard or all not."""
        unheard = np.isin(rows['value'], self._no_signal)
        return grouped(rows['robot'], rows['x'] // TUNING.square, rows['y'] // TUNING.square,
                       unheard, unheard * rows['value'])

    def _across_pulls(self, rows: np.ndarray) -> np.ndarray:
        """Lone spikes merge apart, or they could never again be told from the rest."""
        kinds, usual = self._kinds(rows), rows['spike'] == 0
        columns = kinds[usual], rows['value'][usual], rows['count'][usual]
        rows['spike'][usual] = LONE * lone_spikes(*columns, usual_size(residuals(*columns)))
        return merged(rows, grouped(kinds, rows['spike']))[0]


def grouped(*keys: np.ndarray) -> np.ndarray:
    """Numbers the distinct combinations of the keys, in order of the first key."""
    order = np.lexsort(keys[::-1])
    changes = np.zeros(len(order), bool)
    for key in keys:
        changes[1:] |= key[order[1:]] != key[order[:-1]]
    groups = np.empty(len(order), int)
    groups[order] = changes.cumsum()
    return groups


def merged(rows: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row a group, oldest first, and the index of each one's first member.

    That member gives it its name and its place, which unlike a mean cannot lie in a wall.
    """
    _, first = np.unique(groups, return_index=True)
    result, counts = rows[first], rows['count']

    def total(column: np.ndarray) -> np.ndarray:
        return np.bincount(groups, column, len(first))

    result['count'], result['pulls'] = total(counts), total(rows['pulls'])
    for name in _AVERAGED:  # about the first member, so that equal numbers stay exact
        result[name] += total(counts * (rows[name] - result[name][groups])) / result['count']
    gaps = rows['value'] - result['value'][groups]
    result['squares'] = total(rows['squares'] + counts * gaps ** 2)
    order = np.argsort(result['pull'], kind='stable')
    return result[order], first[order]
