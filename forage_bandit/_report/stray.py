"""A high reading of a recording that its estimate leaves out, and a report must not pass over."""

import numpy as np

from .._bandits.beliefs.noise import SPIKE
from .._mission.arrays import distances
from .._mission.belief.situation import Situation
from .._mission.events import BestSpot
from .._storage.log_reader import RunLog


def stray_reading(now: Situation, log: RunLog,
                  best: BestSpot | None) -> tuple[float, float, float] | None:
    """A recording's strongest reading, if it beats the best spot and no estimate explains it.

    A robot would have read that place again. In a recording it is a lone spike, or off the floor.
    Only a search for the best spot needs this. The others account for such a reading themselves.
    """
    settings = now.settings
    rows = log.readings
    if rows is None or best is None or not len(rows):
        return None
    patches = now.patches.locate_all(rows[:, :2])
    rewards = settings.sign * rows[:, 2]
    estimates = now.transform.undo(now.belief.moments()[0])
    expected = np.where(patches < 0, -np.inf, estimates[patches])
    bars = np.maximum(settings.sign * best.value, expected)
    noise = np.maximum(log.noise or 0.0, now.belief.noise.std * now.transform.stretch(bars))
    excess = rewards - bars - SPIKE * np.where(patches < 0, (log.noise or 0.0) / 2, noise)
    # The top of a peak is sharper than its patch's mean.
    excess[distances(rows[:, :2], best.point) <= settings.radius] = 0
    x, y, value = rows[excess.argmax()].tolist()
    return (x, y, value) if excess.max() > 0 else None
