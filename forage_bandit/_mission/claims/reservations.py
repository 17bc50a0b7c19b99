"""What stands against an all-clear, though all that was searched seems clear."""

import numpy as np
from scipy import ndimage

from ..._maps.grid import UNKNOWN, to_world
from ..._maps.polygon import inside
from ..._tuning import TUNING
from ..reading_store import VOID
from ..search import Search


def reservations(search: Search) -> list[str]:
    return list(filter(None, [
        'the pose has just jumped' * search.misplaced, _unmapped(search), over_range(search),
        ('some readings were no_signal, which with minimize may be what is sought'
         * (search.settings.minimize and search.model.deaf))]))


def over_range(search: Search) -> str:
    return 'readings stayed beyond valid_range, which may be a hot spot' * search.overranged


def dead_sensor(search: Search) -> str:
    """It never varied, or once repeated a value far longer than its other readings explain."""
    rows = search.store.rows()
    rows = rows[rows['spike'] != VOID]
    values = rows['value']
    changes = np.flatnonzero((values[1:] != values[:-1]) | (rows['squares'][1:] > 0)) + 1
    starts = np.r_[0, changes]
    lengths = np.diff(starts, append=len(values))
    if len(values) < 2 or values[start := starts[lengths.argmax()]] in search.settings.no_signal:
        return ''
    if not len(changes):
        return f'the sensor has read {values[0]:g} throughout, and may be dead'
    if _surprise(lengths, values[starts] == values[start]) < TUNING.least_surprise:
        return ''
    return f'the sensor read {values[start]:g} for {lengths.max()} readings, and may have been dead'


def _surprise(lengths: np.ndarray, alike: np.ndarray) -> float:
    """The nats by which the longest run is unlikely, at the rate that the others show.

    A counter rests at zero, so runs of the same value are the measure where there are enough.
    """
    if alike.sum() > TUNING.like_runs:
        lengths, departures = lengths[alike], alike.sum() - 1
    else:
        departures = (len(lengths) - 1) / 2  # each makes two runs
    return float(departures * np.log(lengths.sum() / (lengths.sum() - lengths.max()))
                 - np.log1p(departures))  # any of them could have been the longest


def _unmapped(search: Search) -> str:
    polygon, blocks = search.settings.search_polygon, search.patches.fingerprint
    if not (search.settings.explore and search.frontiers.beyond[~search.searched].any()):
        return ''
    unknown = np.nonzero(ndimage.binary_erosion(blocks.data == UNKNOWN, iterations=2))
    count = inside(polygon, np.column_stack(to_world(blocks, *unknown))).sum()
    area = count * blocks.resolution ** 2
    if area < TUNING.pocket:
        return ''
    return f'{area:.0f} m2 of the polygon are not on the map, and may be reached from outside it'


def edges(search: Search) -> str:
    """What the open edges of the map mean for a claim."""
    if not search.settings.explore:
        open_ = search.patches.beyond[search.searched].sum() >= TUNING.pocket
        return 'the map has open edges, so this covers the known map only' if open_ else ''
    if search.frontiers.beyond[search.searched].any():
        return 'the building may go on beyond the map'
    return ('edges of the map that did not open were given up, so this covers the known map only'
            * bool(search.frontiers.given_up))
