"""What a robot read and where it went, in a size that does not grow with the length of its run."""

import math

import numpy as np

from .._checks import Point
from .._maps.sight import Sight
from .._mission.arrays import grouped, highest_of_each
from .._mission.records import Doubt

_MOST_ROWS = 4000  # Beyond this, a series is thinned.
# Rows of one `stretch` have no gap between them. A `doubted` one no longer counts.
_PULL = np.dtype([(name, float) for name in ('time', 'x', 'y', 'value', 'pull', 'stretch',
                                             'doubted')])


class Pulls:
    """Thinning keeps the highest and the lowest of each moment, so that no peak is lost."""

    def __init__(self) -> None:
        self._rows = np.zeros(0, _PULL)
        self._new = list[tuple]()
        self._stretch = 0

    def add(self, time: float, point: Point, value: float, pull: int, after_a_gap: bool) -> None:
        """A pull in which nothing was heard has the value nan."""
        if after_a_gap or math.isnan(value):
            self._stretch += 1
        if not math.isnan(value):
            self._new.append((time, *point, value, pull, self._stretch, False))
        if len(self._rows) + len(self._new) > _MOST_ROWS:
            rows = self.rows()
            moments = grouped(rows['time'] // (time / (_MOST_ROWS / 8) or 1), rows['doubted'])
            self._rows = rows[np.union1d(*(highest_of_each(moments, sign * rows['value'])
                                           for sign in (1, -1)))]

    def rows(self) -> np.ndarray:
        if self._new:
            self._rows = np.concatenate([self._rows, np.array(self._new, _PULL)])
            self._new = []
        return self._rows

    def doubt(self, record: Doubt) -> np.ndarray:
        """Mark the pulls that a record names, and return their times."""
        rows = self.rows()
        named = ((rows['pull'] >= record.first) & (rows['pull'] <= record.last)
                 & record.covers(rows['x'], rows['y']))
        rows['doubted'][named] = True
        return rows['time'][named]


class Trail:
    """A step of more than the `longest_stride` is a leap, whose way is not known."""

    def __init__(self, longest_stride: float) -> None:
        self._longest_stride = longest_stride
        self.metres = 0.0
        self._rows: list[tuple[float, float, float, int]] = []  # The last counts the leaps.

    def add(self, time: float, point: Point) -> None:
        _, x, y, leaps = self._rows[-1] if self._rows else (time, *point, 0)
        stride = math.dist((x, y), point)
        if stride <= self._longest_stride:
            self.metres += stride
        else:
            leaps += 1
        self._rows.append((time, *point, leaps))
        if len(self._rows) > _MOST_ROWS:  # The latest part is of most interest, and stays whole.
            self._rows[:-_MOST_ROWS // 4] = self._rows[:-_MOST_ROWS // 4:2]

    def places(self) -> list[Point]:
        """Some of them, the latest first."""
        return [(x, y) for _, x, y, _ in self._rows[::-max(1, len(self._rows) // 100)]]

    def rows(self, sight: Sight) -> np.ndarray:
        """Of time, x, y, and 1 where no line may be drawn from the row before."""
        rows = np.reshape(self._rows, (-1, 4)).astype(float)
        joined = np.flatnonzero(np.diff(rows[:, 3]) == 0)
        rows[:, 3] = 1
        rows[joined + 1, 3] = ~sight.joins(rows[joined, 1:3], rows[joined + 1, 1:3])
        return rows
