"""What each robot has read, as running totals for squares of the floor.

Only its origin changes a square, and gives it a higher version each time. The highest version
wins, so copies may come twice, late or by way of another robot, and the size follows the floor.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..._checks import Point
from ..._tuning import TUNING
from ..reading_store import ROW, grouped, merged
from .wire import SQUARE, Block

SIDE = 0.5  # metres; part of the message's format


class Square(NamedTuple):
    """As SQUARE. The `edition` changes when the totals are revised, and not just added to."""

    column: int
    row: int
    right: int  # where in the square the robot last stood, or else first read, in 256ths
    up: int
    edition: int = 0
    version: int = 0
    readings: float = 0.0
    pulls: float = 0.0
    scatter: float = 0.0
    mean: float = 0.0

    def revised(self, *totals: float) -> 'Square':
        return Square(*self[:4], (self.edition + 1) % 2 ** 16, 0, *totals)


@dataclass
class Account:
    """One origin's squares. `held` is the version up to which none is missing."""

    name: str
    squares: dict[tuple[int, int], Square] = field(default_factory=dict)  # by column and row
    held: int = 0
    _last_read: Point = field(default=(math.inf, math.inf), init=False, compare=False)

    def table(self) -> np.ndarray:
        return np.array(list(self.squares.values()), SQUARE)

    def block(self, origin: int, after: int, most: int) -> Block:
        squares = sorted((each for each in self.squares.values()
                          if after < each.version <= self.held), key=lambda each: each.version)
        through = self.held if len(squares) <= most else squares[most].version - 1
        return Block(origin, self.name, after, through, np.array(squares[:most], SQUARE))

    def merge(self, block: Block) -> tuple[list[Square], bool]:
        """Return the readings that are new, as squares, and whether old ones were revised."""
        news, revised = [], False
        for new in map(Square._make, block.squares.tolist()):
            old = self.squares.get(new[:2], Square(*new[:5]))
            if old.version >= new.version:
                continue
            self.squares[new[:2]], more = new, new.readings - old.readings
            if old.edition == new.edition and more > 0:
                news.append(new._replace(
                    readings=more, pulls=max(0, new.pulls - old.pulls),
                    mean=new.mean + (new.mean - old.mean) * old.readings / more))
            else:
                revised |= old.version > 0
        if block.after <= self.held:
            self.held = max(self.held, block.through)
        return news, revised

    def add(self, rows: np.ndarray) -> None:
        """One pull of the origin's own, as rewards."""
        before, self._last_read = self._last_read, (rows['x'].item(-1), rows['y'].item(-1))
        stands = math.dist(before, self._last_read) < TUNING.progress
        for x, y, value, count, pulls in rows[['x', 'y', 'value', 'count', 'pulls']].tolist():
            old = self.squares.get(_place(x, y)[:2], Square(*_place(x, y)))
            if stands:  # it may see into a nook from here, and from nowhere else in the square
                old = Square._make(_place(x, y) + old[4:])
            total, gap = old.readings + count, value - old.mean
            squares = (old.scatter ** 2 * max(old.readings - 1, 0)
                       + gap ** 2 * old.readings * count / total)
            self._write(old._replace(readings=total, pulls=old.pulls + pulls,
                                     scatter=_scatter(squares, total),
                                     mean=old.mean + gap * (count / total)))

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Where the squares of these points are said to have been read."""
        alone = (Square(*_place(x, y)) for x, y in points.tolist())
        return places(np.array([self.squares.get(each[:2], each) for each in alone], SQUARE))

    def restate(self, rows: np.ndarray) -> None:
        """All of the origin's own readings, some of which may have been voided or moved."""
        rows = merged(rows, grouped(rows['x'] // SIDE, rows['y'] // SIDE))[0]
        gone = dict(self.squares)
        for x, y, mean, count, pulls, squares in rows[['x', 'y', 'value', 'count', 'pulls',
                                                       'squares']].tolist():
            old = gone.pop(_place(x, y)[:2], Square(*_place(x, y)))
            scatter = _scatter(squares, count)
            if (abs(old.readings - count) > 1e-5 * count
                    or abs(old.mean - mean) > 1e-9 * abs(mean) + TUNING.finest_noise * scatter):
                self._write(old.revised(count, pulls, scatter, mean))
        for old in gone.values():
            if old.readings:
                self._write(old.revised())

    def outbid(self, version: int) -> None:
        """Give every square a version above this, which an earlier process may have used."""
        self.held = max(self.held, version)
        for old in list(self.squares.values()):
            self._write(old.revised(*old[6:]))

    def _write(self, square: Square) -> None:
        self.held += 1
        self.squares[square[:2]] = square._replace(version=self.held)


def _scatter(squares: float, count: float) -> float:
    return min(math.sqrt(squares / max(count - 1, 1)), 1e37)


def _place(x: float, y: float) -> tuple[int, int, int, int]:
    (column, right), (row, up) = (divmod(math.floor(value / SIDE * 256), 256) for value in (x, y))
    return column, row, right, up


def places(squares: np.ndarray) -> np.ndarray:
    return SIDE * np.column_stack([squares['column'] + (squares['right'] + 0.5) / 256,
                                   squares['row'] + (squares['up'] + 0.5) / 256])


def as_rows(squares: np.ndarray, reader: int, gain: float, offset: float) -> np.ndarray:
    """As the store's rows, but of no pull of ours, and in our own sensor's rewards."""
    squares = squares[squares['count'] > 0]
    rows = np.zeros(len(squares), ROW)
    rows['robot'], rows['pull'], (rows['x'], rows['y']) = -1 - reader, -1, places(squares).T
    rows['count'], rows['pulls'] = squares['count'], squares['pulls']
    rows['value'] = (squares['mean'] - offset) / gain
    rows['squares'] = (squares['scatter'].astype(float) / gain) ** 2 * (rows['count'] - 1).clip(0)
    return rows
