"""A survey's times: seconds, or a clock's time with or without a date."""

import contextlib
import math
import re
from datetime import date

import numpy as np

from ..dates import date_of
from .numbers import to_number
from .table import name_and_unit

TIMES = ('stamp', 'time', 'timestamp', 't', 'datetime', 'date time', 'date_time', 'date/time',
         'utc', 'date')
_DAY = 86_400
_DAYS_TO_1970 = 25_569  # From the day at which a spreadsheet's dates begin.
_LONGEST_STEP = 600.0  # Seconds. Rows that are usually farther apart are no walk.
_SECONDS = {'ms': 1e-3, 'us': 1e-6, 'ns': 1e-9, 'min': 60.0, 'h': 3600.0}
_EPOCH = 1e9, 4e9  # Seconds since 1970 that are a date, from 2001 to 2096.
_CLOCK = re.compile(r'(\d\d?):(\d\d)(?::(\d\d))?([.,]\d+)?\s*([ap]m)?', re.IGNORECASE)
_ISO_DATE = re.compile(r'(\d{4})[-/.](\d\d?)[-/.](\d\d?)')


def read_times(heading: str, cells: list[str], mark: str) -> tuple[np.ndarray, str]:
    """Each cell's seconds or nan, and the date of the first, or '' if they hold none."""
    if 2 * sum(':' in cell for cell in cells) > sum(map(bool, cells)):
        seconds = np.array(list(map(_on_the_clock, cells)))
        known = np.flatnonzero(np.isfinite(seconds))
        if len(known) and seconds[known].max() < _DAY:  # It may go on past midnight.
            seconds[known] = np.unwrap(seconds[known], period=_DAY)
        # It is given as it was written, since 03/04 may be in March or in April.
        first = cells[known[seconds[known].argmin()]] if len(known) else ''
        return seconds, first[:40] if re.search(r'\d[-/.]\d+[-/.]\d|\d{4}\b.*:', first) else ''
    seconds = np.array([to_number(cell, mark) for cell in cells])
    seconds *= _SECONDS.get(name_and_unit(heading)[1].casefold(), 1.0)
    known = seconds[np.isfinite(seconds)]
    usual = float(np.median(known)) if len(known) else math.nan
    # A spreadsheet counts days. No walk is over within a few seconds, so these cannot be seconds.
    if date_of((usual - _DAYS_TO_1970) * _DAY) and 0 < np.ptp(np.percentile(known, (10, 90))) < 1:
        seconds = ((seconds - _DAYS_TO_1970) * _DAY).round(3)
        usual = (usual - _DAYS_TO_1970) * _DAY
    for scale in (1, 1e3, 1e6, 1e9):
        if _EPOCH[0] < usual / scale < _EPOCH[1]:
            seconds /= scale
            return seconds, date_of(seconds[seconds > _EPOCH[0]].min())
    return seconds, next((cell[:40] for cell in cells[:1] if _ISO_DATE.match(cell)), '')


def _on_the_clock(cell: str) -> float:
    if not (found := _CLOCK.search(cell)):
        return math.nan
    hours, minutes, seconds, fraction, half = found.groups('')
    if fraction and not seconds:  # It is a stopwatch's, such as 12:30.5.
        seconds = minutes
        minutes = hours
        hours = '0'
    hour = int(hours) % 12 + (12 if half.lower() == 'pm' else 0) if half else int(hours)
    time = 3600 * hour + 60 * int(minutes) + float(f'0{seconds}{fraction.replace(",", ".")}')
    if day := _ISO_DATE.search(cell):
        with contextlib.suppress(ValueError):
            return time + _DAY * date(*map(int, day.groups())).toordinal()
        return math.nan
    return time


def in_order(seconds: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """The times with the bad ones mended, and which those were; or None if they are no walk's.

    A time is bad if it cannot be read, or is out of order though its two neighbours are in order.
    """
    known = np.flatnonzero(np.isfinite(seconds))
    if len(known) > 3:
        times = seconds[known]
        steps = np.diff(times)
        alone = np.r_[steps[0] < 0 <= steps[1], (times[:-2] <= times[2:]) & (
            (steps[:-1] < 0) | (steps[1:] < 0)), steps[-2] >= 0 > steps[-1]]
        known = known[~alone]
    steps = np.diff(seconds[known])
    rows = np.arange(len(seconds))
    if not (len(steps) and (steps >= 0).all() and 0 < np.median(steps) <= _LONGEST_STEP):
        return None, np.zeros(len(seconds), bool)
    mended = np.interp(rows, known, seconds[known])
    return mended, ~np.isin(rows, known)
