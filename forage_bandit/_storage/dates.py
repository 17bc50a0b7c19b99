"""The date and the time of day that a log or a recording is shown with."""

import math
import re
from datetime import datetime, timezone

DAY = 86_400  # Seconds.
DATE = '%Y-%m-%d %H:%M:%S UTC'
CLOCK = re.compile(r'(\d\d?):(\d\d)(?::(\d\d))?([.,]\d+)?\s*([ap]m)?', re.IGNORECASE)
EPOCH = 1e9, 4e9  # Seconds since 1970 that are a date, from 2001 to 2096.


def date_of(seconds: float) -> str:
    """It is '' for the time of a simulation, or of a clock that was never set."""
    if not EPOCH[0] < seconds < EPOCH[1]:
        return ''
    return datetime.fromtimestamp(seconds, timezone.utc).strftime(DATE)


def time_of_day(text: str) -> float:
    """In seconds since midnight, or nan if the text holds none."""
    if not (found := CLOCK.search(text)):
        return math.nan
    hours, minutes, seconds, fraction, half = found.groups('')
    if fraction and not seconds:  # It is a stopwatch's, such as 12:30.5.
        hours, minutes, seconds = '0', hours, minutes
    hour = int(hours) % 12 + (12 if half.lower() == 'pm' else 0) if half else int(hours)
    return 3600 * hour + 60 * int(minutes) + float(f'0{seconds}{fraction.replace(",", ".")}')
