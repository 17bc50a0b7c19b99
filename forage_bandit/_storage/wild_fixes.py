"""Positions at which the walker cannot have been, as after a wrong digit or a jump of GPS."""

import math
from itertools import zip_longest

import numpy as np
from scipy import ndimage

from .._mission.arrays import distances, grouped
from .extent import NEAR, areas_of

MOST_BAD = 0.2  # The share of a file's rows that may be left out.
_FASTEST = 40.0  # Metres a second, of a car. Whatever is faster shows that in its usual stride.
_STRIDES = 10  # So many usual strides, and the jitter, may lie between two fixes.
_JITTER = 5.0  # Metres.
_FEW = 3  # An area with no more rows is no survey of its own.


def wild_fixes(points: np.ndarray, times: np.ndarray | None, mapped: bool) -> np.ndarray:
    """A mask of the points, which may be nan. With no times, only lying alone gives one away, and
    on a map such a reading is simply off the floor."""
    wild = np.zeros(len(points), bool)
    placed = np.flatnonzero(~np.isnan(points[:, 0]))
    if len(placed) > _FEW and times is not None:
        wild[placed] = _out_of_reach(points[placed], times[placed])
    elif len(placed) > _FEW and not mapped:
        areas = areas_of(points[placed], NEAR, len(placed))
        alone = np.bincount(areas)[areas] <= _FEW
        wild[placed] = alone & (alone.mean() <= MOST_BAD)
    return wild


def _out_of_reach(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The track is cut at its leaps, and the pieces are judged outward from the longest."""
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]  # A receiver repeats its last fix.
    fixes = points[moved]
    stamps = times[moved]
    if len(fixes) <= _FEW:
        return np.zeros(len(points), bool)
    # The nearest of the next three fixes gives a stride that a wild one does not lengthen.
    strides = np.min([np.pad(np.hypot(*(fixes[ahead:] - fixes[:-ahead]).T), (0, ahead), 'edge')
                      for ahead in (1, 2, 3)], axis=0)
    slack = _JITTER + _STRIDES * ndimage.median_filter(strides, 11).clip(np.median(strides))
    usual_wait = np.median(np.diff(stamps))
    # While nothing was logged, the walker may have been driven.
    pauses = (np.diff(times)[moved[1:]] - usual_wait).clip(0)
    leaps = np.hypot(*np.diff(fixes, axis=0).T) > slack[:-1] + _FASTEST * pauses
    if leaps.mean() > 0.75:  # These are detectors that take turns, and no walk.
        return np.zeros(len(points), bool)
    wild = np.zeros(len(fixes), bool)
    pieces = np.split(np.arange(len(fixes)), np.flatnonzero(leaps) + 1)
    longest = int(np.argmax(list(map(len, pieces))))
    for outward in (pieces[longest:], [piece[::-1] for piece in pieces[longest::-1]]):
        good = outward[0][-1]
        for piece, following in zip_longest(outward[1:], outward[2:]):
            gap = distances(fixes[piece], fixes[good]).min()
            reach = slack[good] + _FASTEST * abs(stamps[piece[0]] - stamps[good])
            if following is not None and math.dist(fixes[following[0]], fixes[good]) < gap / 3:
                # A leap that is undone at once is not even a car's.
                is_wild = gap > max(slack[good], reach - _FASTEST * usual_wait)
            else:  # The next lane of a grid, or a second field, may follow with no time between.
                is_wild = len(piece) <= MOST_BAD * len(fixes) and gap > max(
                    reach, *np.ptp(fixes[piece], axis=0))
            wild[piece] = is_wild
            good = good if is_wild else piece[-1]
    places = grouped(*fixes.T)
    visits = np.bincount(places)[places]
    if np.median(visits) > _FEW:  # They are fixed detectors, of which one may stand far off.
        wild &= visits <= _FEW
    return wild[moved.cumsum() - 1]
