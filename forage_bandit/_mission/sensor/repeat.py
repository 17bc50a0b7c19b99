"""The sensor must repeat itself: a place that is read again must read as it did before.

That fails if the zero drifts, the gain fades, or the sensor has frozen or been poisoned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._checks import Point
from ..arrays import distances, grouped, places
from ..evidence.log import EvidenceLog
from ..evidence.readings import SIDE, merged
from ..evidence.sensor_model import SensorModel
from ..records import LOOK, WITNESSES, is_sound
from .fit import SensorFit

# Standard errors within which two visits agree at once, and beyond which they differ after a whole
# look. Chance does that in one sweep of a thousand.
_AGREE = 2.0
DIFFER = 3.3
_RAISED_CHANCE = 1e-3  # A row is raised if noise would take it so high with no more than this.


class Reference(NamedTuple):
    """What a place has read. At a `top`, a higher reading is no disagreement."""

    point: Point
    level: float
    error: float
    top: bool


def track_of_the_round(log: EvidenceLog, model: SensorModel) -> np.ndarray:
    """A row for each square of each sound pull of this robot, in order, with its mean reward."""
    rows = log.rows()[is_sound(log.rows()) & (log.rows()['pull'] >= log.round_began)]
    rows['value'] = model.settings.sign * model.values(rows)
    rows = merged(rows, grouped(rows['pull'], *(places(rows) // SIDE).T), ('value', 'x', 'y'))[0]
    return rows[rows['sequence'].argsort()]


def references(track: np.ndarray, fit: SensorFit) -> list[Reference]:
    """Where a track began, and where it rose highest for more than a lone reading.

    Any place over the limit will do for the highest, so the nearest to the start is taken.
    """
    if len(track) < WITNESSES:
        return []
    first = track[:max(WITNESSES, track['pulls'].cumsum().searchsorted(WITNESSES))]
    level, error = _mean(first, fit, first['value'].std(ddof=1))
    start = np.average(places(first), 0, first['count'])
    # The rows of each run of three, from the lowest to the highest.
    ranked = np.arange(len(track) - 2)[:, None] + sliding_window_view(track['value'], 3).argsort()
    medians = track[ranked[:, 1]]
    levels = np.minimum(medians['value'], fit.limit)
    best = np.lexsort((distances(places(medians), start), -levels))[0]
    # A leak may raise the start too, which says nothing against the sensor.
    found = [Reference(tuple(start.tolist()), level, error, top=levels[best] == fit.limit)]
    if is_raised(medians[[best]], fit):
        two = track[ranked[best, 1:]]
        found.append(Reference(tuple(places(two).mean(axis=0).tolist()), levels[best],
                               _mean(two, fit)[1], top=True))
    return found


def _mean(rows: np.ndarray, fit: SensorFit, scatter: float = 0.0) -> tuple[float, float]:
    """Their mean and its standard error. They may `scatter` by more than noise, as on a slope."""
    level = float(np.average(rows['value'], weights=rows['count']))
    return level, max(fit.error_of_mean(level, rows['count'].sum()), scatter / len(rows) ** 0.5)


def is_raised(rows: np.ndarray, fit: SensorFit) -> np.ndarray:
    return rows['value'] > np.maximum(fit.highest_mean(rows['count'], _RAISED_CHANCE),
                                      fit.background + fit.material(fit.background))


def agrees(reference: Reference, again: np.ndarray, fit: SensorFit, period: float) -> bool | None:
    """Whether the rows that were read `again` at a place bear it out, or None until that shows."""
    if len(again) < WITNESSES:
        return None
    if reference.top and again['value'].max() > fit.limit:  # A plume comes in whiffs.
        return True
    level, error = _mean(again, fit, math.sqrt(np.mean(np.diff(again['value']) ** 2) / 2))
    gap = reference.level - level
    whole_look = again['pulls'].sum() * period >= LOOK
    allowed = max(fit.material(reference.level),
                  (DIFFER if whole_look else _AGREE) * math.hypot(reference.error, error))
    if (gap if reference.top else abs(gap)) <= allowed:
        return True
    return False if whole_look else None
