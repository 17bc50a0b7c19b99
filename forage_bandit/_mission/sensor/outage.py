"""Tells a receiver that has dropped out from floor on which the signal is too weak to hear.

A signal fades before it is lost. So a long stretch of "no signal" that begins or ends at a strong
reading is taken for an outage, unless a second visit has found the same floor silent again.
"""

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.beliefs.noise import FEWEST_RESIDUALS, usual_size
from ..arrays import places
from ..evidence.log import EvidenceLog
from ..records import SAME_SPOT, WITNESSES, Frozen, Standing
from ..settings import MissionSettings

_SHORTEST = 5.0  # Seconds. A shorter dropout leaves too few readings to mislead.
# A reading is strong if it lies so many standard deviations of the noise above the weakest one that
# was ever heard. A stretch that has ended is only read again. One that goes on withholds the
# all-clear, and so must have begun at a much stronger reading.
_STRONG = 1.5
_STRONG_IF_OPEN = 5.0


def outage(log: EvidenceLog, settings: MissionSettings) -> Frozen | None:
    """A record for the latest stretch of "no signal", if that is a new outage."""
    rows = log.rows()
    beside = WITNESSES
    if not settings.no_signal or not settings.unheard(
            rows['value'][rows['pull'].searchsorted(log.pulls - 2 * beside):]).any():
        return None
    deaf = settings.unheard(rows['value'])
    end = len(rows) - int(deaf[::-1].argmax())
    start = int(np.flatnonzero(np.r_[True, ~deaf[:end]])[-1])
    run = rows[start:end]
    heard = settings.sign * rows['value'][~deaf]
    if (run['pulls'].sum() * settings.sample_period < _SHORTEST or len(heard) < FEWEST_RESIDUALS
            or run['standing'][len(run) // 2] == Standing.SUSPECT):
        return None
    noises = _STRONG_IF_OPEN if end == len(rows) else _STRONG
    strong = heard.min() + noises * usual_size(abs(np.diff(heard)) / 2 ** 0.5)
    sides = [side for side in (np.s_[max(0, start - beside):start], np.s_[end:end + beside])
             if len(deaf[side]) == beside and not deaf[side].any()]
    if not any((settings.sign * rows['value'][side]).min() > strong for side in sides):
        return None
    silent_before, heard_there = (_near(run, rows[chosen]) for chosen in (
        deaf & (np.arange(len(rows)) < start), ~deaf))
    if (silent_before & ~heard_there).mean() > 0.5:
        return None
    return Frozen(round(run['pull'][0]), round(run['pull'][-1]),
                  value=run['value'].item(0), count=round(run['count'].sum()),
                  open=end == len(rows))


def _near(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    if not len(others):
        return np.zeros(len(rows), bool)
    return cKDTree(places(others)).query(places(rows))[0] <= SAME_SPOT
