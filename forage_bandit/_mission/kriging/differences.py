"""Where two maps of one floor differ by more than the errors of both."""

import numpy as np
from scipy.special import ndtr

from ..arrays import distances, parts_of
from ..events import Change
from .field_map import INTERVAL, FieldMap

# The chance that two maps of an unchanged field differ anywhere, if their errors were normal. Real
# ones have longer tails, so this is far below the 5% that is promised.
_FALSE_CHANGE = 1e-3


def comparable(old: FieldMap, new: FieldMap) -> np.ndarray:
    """A mask of the patches that both have read, or passed beside."""
    return old.near_readings(1) & new.near_readings(1)


def differences(old: FieldMap, new: FieldMap, channel: str, channels: int) -> list[Change]:
    """A change for each connected piece of floor that has risen, and each that has fallen.

    The chance of a false one is shared among all patches of so many `channels`.
    """
    patches = new.patches
    rises = new.values - old.values
    errors = np.where(rises > 0, np.hypot(new.values - new.lows, old.highs - old.values),
                      np.hypot(new.highs - new.values, old.values - old.lows)) / INTERVAL
    both = comparable(old, new) & (errors > 0)
    scores = np.zeros(patches.count)
    scores[both] = rises[both] / errors[both]
    chances = 2 * ndtr(-abs(scores)) * patches.count * channels
    changes = []
    for sign in (1, -1):
        changed = np.flatnonzero((sign * scores > 0) & (chances < _FALSE_CHANGE))
        parts = parts_of(patches.ways, changed)
        for part in (changed[parts == each] for each in np.unique(parts)):
            # One glitch raises the estimates round it, but not the readings.
            read = part[new.readings[part] > 0]
            if len(read) < 2:
                continue
            top = read[abs(rises[read]).argmax()]
            point = patches.waypoint(top)
            radius = distances(patches.waypoints[part], point).max() + patches.cells.patch_size
            changes.append(Change(
                *point, new.values.item(top), new.lows.item(top), new.highs.item(top),
                1 - float(chances[part].min()), old.values.item(top), float(radius), channel))
    return changes
