"""The readings of each patch as one mean, at their mean place, with the noise of that mean."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..._bandits.beliefs.history import lone_spikes, residuals
from ..._bandits.beliefs.noise import FINEST_NOISE, usual_size
from ..arrays import grouped
from ..evidence.readings import merged

_GLITCHES = 0.05  # The greatest share of a sensor's readings that may be glitches.
_SPOT = 0.125  # Readings in one square of so many metres share their fading.
_MOST_FREEDOM = 4  # A long stay adds no more than this, since it shows the noise of one spot only.


class PatchMeans(NamedTuple):
    """An entry for each patch that was read."""

    patches: np.ndarray
    points: np.ndarray
    values: np.ndarray
    counts: np.ndarray
    effective: np.ndarray  # The number of independent readings that those are worth.
    scatter: np.ndarray  # The standard deviation of one reading.
    freedom: np.ndarray  # The degrees of freedom of that.
    step: float  # The least difference between two readings.

    def rescaled(self, base: float, span: float) -> 'PatchMeans':
        return self._replace(values=(self.values - base) / span,
                             scatter=self.scatter / span, step=self.step / span)

    def noise(self, among: np.ndarray | slice = slice(None)) -> float:
        """The standard deviation of one reading in these patches, or 0 if it is not known."""
        freedom = self.freedom[among]
        return float(freedom @ self.scatter[among] ** 2 / (freedom.sum() or 1.0)) ** 0.5


def patch_means(rows: np.ndarray, at: np.ndarray, noise_std: float, reach: float) -> PatchMeans:
    """`rows` are as in the store, and lie `at` these patches. A `noise_std` of 0 is not known.

    Lone readings that are more than the `reach` apart cannot tell noise from field. They are taken
    at face value, so that no high one is smoothed away.
    """
    columns = at, rows['value'], rows['count']
    spikes = lone_spikes(*columns, usual_size(residuals(*columns)))
    # Spikes that keep coming in one patch are a narrow plume, or whiffs.
    kept = ~spikes | (np.bincount(at, spikes) > 1 + _GLITCHES * np.bincount(at))[at]
    rows = rows[kept]
    squares, first = merged(rows, grouped(at[kept], rows['x'] // _SPOT, rows['y'] // _SPOT),
                            ('value', 'x', 'y'))
    read, owners = np.unique(at[kept][first], return_inverse=True)
    counts = squares['count']
    shared = _shared_noise(squares, owners)
    weights = counts / (1 + shared * np.maximum(counts - 1, 0))
    effective = np.bincount(owners, weights)
    x, y, values = (np.bincount(owners, weights * squares[name]) / effective
                    for name in ('x', 'y', 'value'))
    totals = np.bincount(owners, counts)
    scatter = np.bincount(owners, squares['squares']
                          + counts * (squares['value'] - values[owners]) ** 2)
    freedom = np.maximum(totals - 1, 0)
    scatter = np.sqrt(scatter / np.maximum(freedom, 1e-9))
    points = np.column_stack([x, y])
    if not freedom.any() and np.median(cKDTree(points).query(points, [2])[0]) > reach:
        noise_std = noise_std or FINEST_NOISE * float(np.ptp(values))
    if noise_std:
        scatter[:] = noise_std
        freedom[:] = _MOST_FREEDOM
    steps = np.diff(np.unique(rows['top']))
    return PatchMeans(read, points, values, totals, effective, scatter,
                      np.minimum(freedom, _MOST_FREEDOM),
                      float(steps.min()) if len(steps) else 0.0)


def _shared_noise(squares: np.ndarray, owners: np.ndarray) -> float:
    """The share of the noise that all readings of one spot have in common, as with fading.

    It is the intraclass correlation of the squares. A longer stay does not average that part out.
    """
    counts = squares['count']
    sizes = np.bincount(owners)
    repeats = np.bincount(owners, np.maximum(counts - 1, 0))
    within = np.bincount(owners, squares['squares']) / np.maximum(repeats, 1e-9)
    gaps = squares['value'] - (np.bincount(owners, squares['value']) / sizes)[owners]
    between = np.bincount(owners, gaps ** 2) / np.maximum(sizes - 1, 1)
    common = between - within * np.bincount(owners, 1 / counts) / sizes
    telling = (sizes > 1) & (repeats >= 1) & (within + between > 0)
    # Each patch has the same say, however noisy it is.
    scale = (within + between)[telling]
    common, within = ((each[telling] / scale).sum() for each in (common, within))
    return float(np.clip(common / (common + within or 1.0), 0, 1))
