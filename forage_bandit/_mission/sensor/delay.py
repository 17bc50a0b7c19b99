"""Notices readings that are stamped later than they were taken.

Two passes over a slope then disagree, and agree again once each reading is put where the sensor was
some seconds before its stamp. On level floor a delay does not show.
"""

import numpy as np

from ..arrays import grouped
from ..records import SAME_SPOT, Delay, is_sound
from .sequential_test import SequentialTest

LONGEST_DELAY = 5.0  # In seconds.
# The delays that are tried, in seconds. A shorter one hardly moves a reading.
_DELAYS = np.arange(1, LONGEST_DELAY + 0.1, 0.5)
_ROWS = 1000  # The newest rows of the store, which are compared.
# The least evidence of a delay: the fall in the log of the variance, and the log likelihood ratio
# of all the readings.
_LEAST_GAIN = 0.3
_LEAST_EVIDENCE = 35.0


def delay(rows: np.ndarray, sign: float, sprt: SequentialTest) -> Delay | None:
    """A record, if shifting the stamps makes the readings of each place agree far better."""
    rows = rows[-_ROWS:][is_sound(rows[-_ROWS:])]
    if len(rows) < 2 or (np.diff(rows['stamp']) < 0).any():
        return None
    # The steep top of a strong source would outweigh all else.
    values = np.clip(sign * rows['value'] - sprt.threshold, -2 * sprt.margin, sprt.margin)

    def disagreement(seconds: float) -> tuple[float, float]:
        """The variance of the readings of one place, and its degrees of freedom."""
        squares = grouped(*(np.interp(rows['stamp'] - seconds, rows['stamp'], rows[axis])
                            // SAME_SPOT for axis in 'xy'))
        counts = np.bincount(squares)
        gaps = (values - (np.bincount(squares, values) / counts)[squares]) / sprt.margin
        freedom = float((counts - 1).sum())
        return float(gaps @ gaps) / max(freedom, 1), freedom

    (variance, freedom), seconds = min((disagreement(each), each) for each in _DELAYS.tolist())
    # No driver stamps its readings early, so the opposite shift shows how much chance can gain.
    undelayed = min(disagreement(each)[0] for each in (0.0, -seconds))
    gain = np.log((undelayed + 1e-4) / (variance + 1e-4))
    if gain < _LEAST_GAIN or gain * freedom / 2 < _LEAST_EVIDENCE:
        return None
    return Delay(seconds)
