"""A survey's times: seconds, or a clock's time with or without a date."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timezone
from statistics import mode
from typing import NamedTuple

import numpy as np

from ..dates import CLOCK, DAY, date_of, time_of_day
from .headings import key, name_and_unit
from .numbers import to_number
from .table import Table

TIMES = ('stamp', 'time', 'timestamp', 't', 'datetime', 'date time', 'date_time', 'date/time',
         'utc', 'date')
_DAYS_TO_1970 = 25_569  # From the day at which a spreadsheet's dates begin.
_LONGEST_STEP = 600.0  # Seconds. Rows that are usually farther apart are no walk.
_LONGEST = 1000 * DAY  # A time that lies farther from the others is of a clock that was not set.
_SECONDS = {'ms': 1e-3, 'us': 1e-6, 'ns': 1e-9, 'min': 60.0, 'h': 3600.0}


class Times(NamedTuple):
    seconds: np.ndarray  # Of each row, or nan.
    name: str = ''  # Of their column.
    cells: Sequence[str] = ()

    def date(self, row: int) -> str:
        """It is given as it was written, since 03/04 may be in March or in April."""
        if self.cells and re.search(r'\d[-/.]\w+[-/.]\d|:\d\d:|\d{4}\b.*:', self.cells[row]):
            return self.cells[row][:40]
        return date_of(self.seconds[row])


def read_times(table: Table, mark: str) -> Times:
    keys = list(map(key, table.headings))
    named = [keys.index(name) for name in TIMES if name in keys and (  # T (°C) is a temperature.
        name != 't' or name_and_unit(table.headings[keys.index(name)])[1] in ('', 's', *_SECONDS))]
    clocks = [index for index in range(len(keys)) if re.fullmatch(
        rf'[^:]*{CLOCK.pattern}[^:]*(:\d\d)?', mode(table.first_cells(index)))]
    if not named + clocks:
        return Times(np.full(len(table.rows), math.nan))
    column = min(named + clocks, key=lambda index: keys[index] == 'date' and index not in clocks)
    name, unit = name_and_unit(table.headings[column])
    cells = table.column(column)
    if 2 * sum(':' in cell for cell in cells) > sum(map(bool, cells)):
        # A workbook gives a date the time of midnight.
        if 'date' in keys and keys[column] != 'date':
            cells = [f'{day.removesuffix(" 00:00:00")} {clock}'
                     for day, clock in zip(table.column(keys.index('date')), cells, strict=True)]
        return Times(_on_the_calendar(cells), name, cells)
    seconds = np.array([to_number(cell, mark) for cell in cells]) * _SECONDS.get(unit.casefold(), 1)
    known = seconds[np.isfinite(seconds)]
    if not len(known):
        return Times(seconds, name, cells)
    early, usual, late = np.percentile(known, (10, 50, 90))
    # A spreadsheet counts days. No walk is over within a few seconds, so these cannot be seconds.
    if date_of((usual - _DAYS_TO_1970) * DAY) and 0 < late - early < 1:
        seconds = ((seconds - _DAYS_TO_1970) * DAY).round(3)
    else:
        seconds /= next((scale for scale in (1e3, 1e6, 1e9) if date_of(usual / scale)), 1)
    return Times(seconds, name)


def _on_the_calendar(cells: list[str]) -> np.ndarray:
    """The day or the month comes first, whichever leaves fewer dates unread and makes the walk
    shorter. Where most dates cannot be read, the clock alone serves."""
    clocks = np.array(list(map(time_of_day, cells)))
    days: dict[str, int] = {}
    which = [days.setdefault(CLOCK.sub('00:00 ', cell[:60], 1), len(days)) for cell in cells]
    readings = [np.array([_midnight(day, day_first) for day in days])
                for day_first in (False, True)]
    midnights = min(readings, key=lambda each: (np.isnan(each).sum(),
                                                np.nansum(abs(np.diff(each)))))[which]
    if np.mean(abs(midnights) > DAY) > 0.5:
        return clocks + midnights
    known = np.isfinite(clocks)
    clocks[known] = np.unwrap(clocks[known], period=DAY)  # It may go on past midnight.
    return clocks


def _midnight(day: str, day_first: bool) -> float:
    from dateutil import parser
    try:
        date = parser.parse(day, default=datetime(1970, 1, 1), dayfirst=day_first,
                            tzinfos=lambda _, offset: offset or 0)
        return date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return math.nan


def _longest_rise(values: list[float]) -> list[int]:
    """The indices of the longest subsequence that never falls."""
    ends: list[float] = []  # The lowest value at which a subsequence of each length ends.
    lengths = []
    for value in values:
        length = bisect_right(ends, value)
        ends[length:length + 1] = [value]
        lengths.append(length)
    chosen: list[int] = []
    for index in reversed(range(len(values))):
        if lengths[index] == len(ends) - 1 - len(chosen):
            chosen.append(index)
    return chosen[::-1]


def in_order(seconds: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """The times with the bad ones mended, and which those were; or None if they are no walk's.

    A time is bad if it cannot be read, is of a clock that was not set, or breaks the order.
    Rows that share a time, as those of a scan or of a coarse clock do, are spread over one step.
    """
    read = np.flatnonzero(np.isfinite(seconds))
    read = read[abs(seconds[read] - np.median(seconds[read] if len(read) else 0)) < _LONGEST]
    known = read[_longest_rise(seconds[read].tolist())]
    times, first, which, counts = np.unique(seconds[known], True, True, True)
    steps = np.diff(times)
    if not len(steps) or len(known) < 0.9 * len(read) - 1 or np.median(steps) > _LONGEST_STEP:
        return None, np.zeros(len(seconds), bool)
    spreads = np.append(steps, math.inf).clip(max=np.median(steps)) / counts
    times = times[which] + (np.arange(len(known)) - first[which]) * spreads[which]
    rows = np.arange(len(seconds))
    return np.interp(rows, known, times), ~np.isin(rows, known)
