"""The date that a log or a recording is shown with."""

from datetime import datetime, timezone

DATE = '%Y-%m-%d %H:%M UTC'
_EPOCH = 1e9, 4e9  # Seconds since 1970 that are a date, from 2001 to 2096.


def date_of(seconds: float) -> str:
    """It is '' for the time of a simulation, or of a clock that was never set."""
    if not _EPOCH[0] < seconds < _EPOCH[1]:
        return ''
    return datetime.fromtimestamp(seconds, timezone.utc).strftime(DATE)
