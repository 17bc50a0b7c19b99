"""The numbers of the page's charts over time, as shares of their width and height."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .floor import round_values
from .page_map import path
from .phrasing import value_range
from .replay import Replay
from .wording import clock

GRAIN = 1000  # The width and the height of a chart's inner drawing.


class Charts:
    """The times of a survey that has none count its rows."""

    def __init__(self, replay: Replay) -> None:
        self.end = replay.end or 1.0
        self._timed = replay.main.log.timed

    def moment(self, time: float) -> str:
        return clock(time) if self._timed else f'row {time + 1:.0f}'

    def span(self, start: float, end: float) -> str:
        if end <= start:
            return ''
        return clock(end - start) if self._timed else f'{end - start + 1:.0f} rows'

    def ticks(self) -> list[float]:
        steps = [1, 1.2, 1.8, 3, 6] if self._timed else [1, 2, 5]
        return [tick for tick in round_values(0, self.end, 4, steps)
                if 0 <= tick <= self.end and tick % 1 == 0]

    def chart(self, series: list[np.ndarray], number: Callable[[float], str],
              level: float | None = None) -> dict[str, Any]:
        """Each series has rows of time, value, the number of its stretch, and 1 if doubted."""
        low, high = value_range(*(rows[:, 1] for rows in series), np.array([level], float))

        def depth(value: Any) -> Any:
            return (high - value) / (high - low)

        lines = []
        for rows in series:
            points = GRAIN * np.column_stack([rows[:, 0] / self.end, depth(rows[:, 1])])
            doubted = rows[:, 3] > 0
            sound = np.insert(np.where(doubted[:, None], np.nan, points),
                              1 + np.flatnonzero(np.diff(rows[:, 2])), np.nan, axis=0)
            dots = np.insert(points[doubted], np.arange(doubted.sum()), np.nan, axis=0)
            lines.append([path(each) if len(each) else '' for each in (sound, dots)])
        return {'lines': lines, 'level': None if level is None else depth(level),
                'rules': {depth(tick): number(tick) for tick in round_values(low, high, 5)
                          if low <= tick <= high}}
