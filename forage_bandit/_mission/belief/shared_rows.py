"""What the rest of the team has read, as rows of rewards."""

import numpy as np

from ..arrays import grouped
from ..evidence.readings import ROW, SIDE, merged

_MOST_PARTS = 64  # New rows are merged once so many batches wait, which bounds the memory.


class SharedRows:
    def __init__(self, rows: np.ndarray | None = None) -> None:
        self._parts = [np.zeros(0, ROW) if rows is None else rows]

    def rows(self) -> np.ndarray:
        """A row for each robot and square. The array is never changed in place."""
        if len(self._parts) > 1:
            rows = np.concatenate(self._parts)
            self._parts = [merged(rows, _by_square(rows), ('value', 'x', 'y'))[0]]
        return self._parts[0]

    def add(self, rows: np.ndarray) -> None:
        self._parts.append(rows)
        if len(self._parts) > _MOST_PARTS:
            self.rows()

    def readings(self) -> float:
        return float(sum(part['count'].sum() for part in self._parts))


def _by_square(rows: np.ndarray) -> np.ndarray:
    return grouped(rows['robot'], rows['x'] // SIDE, rows['y'] // SIDE)


def added_since(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The team's readings that came while a map was being cut."""
    if after is before:
        return after[:0]
    rows = np.concatenate([after, before])
    groups = _by_square(rows)
    signs = np.r_[np.ones(len(after)), -np.ones(len(before))]
    added = rows[np.unique(groups, return_index=True)[1]]
    added['count'], added['pulls'], totals = (
        np.bincount(groups, signs * column, len(added))
        for column in (rows['count'], rows['pulls'], rows['count'] * rows['value']))
    added['value'] = totals / np.maximum(added['count'], 0.5)
    return added[added['count'] > 0.5]
