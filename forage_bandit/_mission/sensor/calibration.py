"""Each sensor's gain and offset, from the places where the robots' tracks cross."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.beliefs.noise import SIGNIFICANT, SPIKE, SPIKE_SHARE
from ..arrays import grouped, places
from ..evidence.ledger import Calibration
from ..evidence.readings import merged
from ..evidence.squares import as_rows
from ..records import SAME_SPOT, Record, Unrepeated, of_kind
from ..settings import MissionSettings

_CROSSING = 0.4  # Metres within which two readings are of the same place.
_FEWEST_CROSSINGS = 10  # A sensor is not found at fault on fewer.
# The least total weight of the crossings from which a sensor is calibrated. One with n and m
# readings weighs nm / (n + m).
_LEAST_WEIGHT = 4.0
_MOST_READINGS = 60  # More at one crossing add nothing, since two robots never stand exactly alike.
_USUAL_GAIN = 0.4  # The prior standard deviation of the gain between sensors of one kind.
_MOST_GAIN = 4.0  # A sensor that differs by a greater factor is taken to be faulty.
# A constant sensor is stuck if the other disagrees with it at over this share of the crossings. On
# clean floor both may rightly read one value.
_MOSTLY = 0.75
_TOTALS = np.dtype([(name, float) for name in ('x', 'y', 'count', 'mean', 'scatter')])


def calibrations(own: int, tables: dict[int, np.ndarray], settings: MissionSettings,
                 records: Sequence[Record]) -> dict[int, Calibration]:
    """The calibration of each robot's sensor against ours.

    `tables` has each origin's sound squares of the present round.
    """
    # Two visits to a plume never read alike, so its model finds each sensor's clean air itself.
    if settings.seeks_gas and not settings.sweeps:
        return dict.fromkeys(tables, Calibration(crossed=True))
    # A sensor that has not repeated itself has no one gain and offset.
    failed = {each.about for each in of_kind(Unrepeated, records)}
    return calibrate(own, {origin: table[:0] if origin in failed else table
                           for origin, table in tables.items()}, settings.never_dropped)


def calibrate(own: int, tables: dict[int, np.ndarray], limit: float) -> dict[int, Calibration]:
    """Calibrate each sensor against all that were calibrated before it, starting from our own.

    Where only one of two robots read over the `limit`, a leak may have begun or ended between their
    visits. Such a crossing says nothing of a gain or an offset.
    """
    tables = {origin: _pooled(table) for origin, table in tables.items()}
    left = {origin: table for origin, table in tables.items() if len(table) and origin != own}
    results = {origin: Calibration() for origin in tables}
    pool = tables[own]
    blamed: list[str] = []  # The fault that each comparison finds with our own sensor.
    while left:
        pairs = {origin: _crossings(table, pool) for origin, table in left.items()}
        origin = max(left, key=lambda each: len(pairs[each][0]))
        theirs, ours = pairs[origin]
        table = left.pop(origin).copy()
        if len(theirs):
            mine = _crossings(table, tables[own])
            if len(mine[0]):
                blamed.append(_fault(mine[1], mine[0], tables[own], table))
            fault = _fault(theirs, ours, table, pool)
            alike = (theirs['mean'] > limit) == (ours['mean'] > limit)
            results[origin] = (Calibration(fault=fault) if fault
                               else _fit(theirs[alike], ours[alike]))
        if not results[origin].fault:
            table['mean'] = (table['mean'] - results[origin].offset) / results[origin].gain
            pool = np.concatenate([pool, table])
    faults = [fault for fault in blamed if fault]
    return results | {own: Calibration(fault=faults[0] if 2 * len(faults) > len(blamed) else '')}


def _pooled(squares: np.ndarray) -> np.ndarray:
    rows = as_rows(squares)
    # Squares are pooled to about the width of a crossing, so that none counts twice.
    spots = grouped(rows['x'] // SAME_SPOT, rows['y'] // SAME_SPOT)
    rows = merged(rows, spots, ('value', 'x', 'y'))[0]
    totals = np.zeros(len(rows), _TOTALS)
    totals[['x', 'y', 'count', 'mean']] = rows[['x', 'y', 'count', 'value']]
    totals['scatter'] = np.sqrt(rows['squares'] / np.maximum(rows['count'] - 1, 1))
    return totals


def _crossings(table: np.ndarray, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not len(pool):
        return table[:0], pool
    gaps, nearest = cKDTree(places(pool)).query(places(table), 3,
                                                distance_upper_bound=_CROSSING)
    best = nearest[np.arange(len(table)), np.r_[pool['count'], 0][nearest].argmax(axis=1)]
    near = np.isfinite(gaps[:, 0])
    return table[near], pool[best[near]]


def _noise(squares: np.ndarray) -> float:
    several = squares[squares['count'] > 1]['scatter'].astype(float)
    return float(np.sqrt(np.mean(several ** 2))) if len(several) >= _FEWEST_CROSSINGS else np.nan


def _fault(theirs: np.ndarray, ours: np.ndarray, all_theirs: np.ndarray,
           all_ours: np.ndarray) -> str:
    """'stuck' or 'wild' if their sensor is at fault beside ours, or else ''.

    `theirs` and `ours` were read at the same places, and the other two are all that each has read.
    """
    if len(all_theirs) >= _FEWEST_CROSSINGS and len(ours) > 1:
        constant = not np.ptp(all_theirs['mean']) and not all_theirs['scatter'].any()
        if constant and np.ptp(ours['mean']) and np.mean(ours['mean'] != theirs['mean']) > _MOSTLY:
            return 'stuck'
    low, high = np.quantile(all_ours['mean'], (0.02, 0.98))
    noisy = _noise(theirs) > max(SPIKE * _noise(ours), SPIKE_SHARE * (high - low)) > 0
    return 'wild' if noisy else ''


def _fit(theirs: np.ndarray, ours: np.ndarray) -> Calibration:
    """The gain and offset of their sensor, from pairs of readings at the same places.

    The difference is regressed on the weighted mean, so that neither's noise biases the slope.
    """
    counts = np.array([theirs['count'], ours['count']], float).clip(max=_MOST_READINGS)
    weights = 1 / (1 / counts).sum(axis=0)
    share = counts[0] / counts.sum(axis=0)
    gaps = theirs['mean'] - ours['mean']
    levels = ours['mean'] + share * gaps
    if weights.sum() < _LEAST_WEIGHT:
        return Calibration()
    scatter = np.array([theirs['scatter'], ours['scatter']], float)
    variances = (scatter ** 2 / counts).sum(axis=0)
    weights = weights / weights.sum()
    middle = weights @ levels
    gap = weights @ gaps
    share = weights @ share
    needed = SIGNIFICANT * (1 + 3 / len(gaps))

    def regressed(on: np.ndarray) -> tuple[float, float, float]:
        """The slope of the gaps, and the standard errors of that and of their mean."""
        on = on - weights @ on
        leverage = weights * on / (weights @ on ** 2 or np.inf)
        slope = leverage @ gaps
        misfits = np.maximum((gaps - gap - slope * on) ** 2, variances)
        return slope, (leverage ** 2 @ misfits) ** 0.5, (weights ** 2 @ misfits) ** 0.5

    slope, slope_error, gap_error = regressed(levels)
    unlike = abs(slope) > needed * slope_error
    # More noise also looks like more gain, except against the sensor that seems to read less.
    least, least_error, _ = regressed((ours if slope > 0 else theirs)['mean'])
    proven = unlike and least * np.sign(slope) > needed * least_error
    slope = slope / (1 + (slope_error / _USUAL_GAIN) ** 2) if proven else 0.0
    if not (proven or abs(gap) > needed * gap_error):
        gap = 0.0
    gain = (1 + (1 - share) * slope) / max(1 - share * slope, 1e-9)
    if not 1 / _MOST_GAIN <= gain <= _MOST_GAIN:
        return Calibration(fault='wild' if len(gaps) >= _FEWEST_CROSSINGS else '')
    offset = middle + (1 - share) * gap - gain * (middle - share * gap)
    return Calibration(float(gain), float(offset), bool(proven or not unlike))
