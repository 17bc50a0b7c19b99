"""Notices an anemometer whose sign, frame or unit is wrong.

The air's own velocity does not depend on how the robot drives. If the wind changes whenever the
robot turns or stops, the robot's motion has been taken off in the wrong way.
"""

import cmath
from collections.abc import Iterable

import numpy as np
from scipy.spatial import cKDTree

from ..evidence.readings import merged
from ..inputs.clock import LONGEST_GAP
from ..reasons import Advice, Remark
from ..records import MisreadWind, Record, of_kind

_APART = 3  # Pulls are compared with those this many later, so that a turn can lie between them.
# The least change of the robot's velocity that is used, in metres a second. A localiser's noise
# gives less.
_LEAST_CHANGE = 0.15
_FEWEST = 15  # The fewest comparisons that are judged. About three of them see the same turn.
# The share of the robot's velocity that may remain in the wind, as it does with a slow instrument.
_TOLERATED = 0.4
_STRAIGHT = 0.3  # The tangent of half the bend, up to which the track shows the heading.
_CROSSING = 1.0  # Metres within which two tracks feel the same draught.
_SURE = 3.0  # The standard errors by which a fault must show.
# The instrument's gains on the robot's own motion below and above which the advice blames its
# scale. A right one has 1.
_TOO_WEAK = 0.5
_TOO_STRONG = 1.6
# Within so many radians its frame counts as right, or as reversed, since the fit errs as much.
_ALIGNED = 0.3


def misread_wind(rows: np.ndarray, sample_period: float) -> MisreadWind | None:
    """A record about these rows of the store, if their wind cannot be right."""
    rows = rows[(rows['windy'] == 1) & (rows['pulls'] <= 1)]
    pulls = merged(rows, np.unique(rows['pull'], return_inverse=True)[1], (
        'stamp', 'x', 'y'))[0]
    if len(pulls) <= _FEWEST + _APART:
        return None
    places = pulls['x'] + 1j * pulls['y']
    stamps = pulls['stamp']
    spans = stamps[2:] - stamps[:-2]
    velocities = (places[2:] - places[:-2]) / np.where(spans > 0, spans, np.inf)
    winds = (pulls['wind_east'] + 1j * pulls['wind_north'])[1:-1]
    turns, gusts = (each[_APART:] - each[:-_APART] for each in (velocities, winds))
    unbroken = stamps[_APART + 2:] - stamps[:-_APART - 2] <= (_APART + 2) * max(sample_period,
                                                                                LONGEST_GAP)
    telling = unbroken & (abs(turns) >= _LEAST_CHANGE)
    if np.count_nonzero(telling) < _FEWEST:
        return None
    first = int(pulls['pull'][0])
    last = int(pulls['pull'][-1])
    energy = float((abs(turns[telling]) ** 2).sum())
    share = complex(np.vdot(turns[telling], gusts[telling]) / energy)
    error = np.sqrt(_APART * np.mean(abs(gusts - share * turns)[telling] ** 2) / 2 / energy)
    if abs(share) > _TOLERATED + _SURE * error:
        return MisreadWind(first, last, share.real, share.imag, open=True)
    if _is_mirrored(places, winds):
        return MisreadWind(first, last, mirrored=True, open=True)
    return None


def _is_mirrored(places: np.ndarray, winds: np.ndarray) -> bool:
    """Whether left and right are swapped: crossing tracks then agree better once that is undone."""
    before = np.diff(places)[:-1]
    after = np.diff(places)[1:]
    straight = abs(after - before) < _STRAIGHT * abs(after + before)
    places = places[1:-1][straight]
    winds = winds[straight]
    ways = (before + after)[straight]
    # A heading and its reverse mirror the wind alike, so the angle is doubled.
    mirrors = np.exp(2j * np.angle(ways))
    pairs = cKDTree(np.c_[places.real, places.imag]).query_pairs(_CROSSING, output_type='ndarray')
    one, other = pairs[abs(np.diff(mirrors[pairs])[:, 0]) > 1].T
    mirrored = winds.conj() * mirrors
    gains = np.tile(abs(winds[one] - winds[other]) - abs(mirrored[one] - mirrored[other]), 2)
    _, pulls, counts = np.unique(np.r_[one, other], return_inverse=True, return_counts=True)
    gains = np.bincount(pulls, gains) / counts
    return len(gains) >= _FEWEST and bool(
        gains.mean() > _SURE * gains.std() * np.sqrt(_APART / len(gains)))


def wind_doubt(records: Iterable[Record]) -> list[Remark]:
    """What is wrong with the wind, and how to mend it."""
    record = next((each for each in of_kind(MisreadWind, records) if each.open), None)
    if record is None:
        return []
    if record.mirrored:
        return [Remark(Advice.WIND_MIRRORED)]
    # The instrument reads the true apparent wind times this factor.
    gain, angle = cmath.polar(1 - complex(record.share_along, record.share_across))
    if gain < _TOO_WEAK:
        return [Remark(Advice.WIND_TOO_WEAK)]
    if abs(angle) < _ALIGNED or gain > _TOO_STRONG:
        return [Remark(Advice.WIND_TOO_STRONG, gain=gain)]
    if abs(angle) > cmath.pi - _ALIGNED:
        return [Remark(Advice.WIND_REVERSED)]
    return [Remark(Advice.WIND_TURNED, angle=-angle)]
