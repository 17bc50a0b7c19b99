"""Measures the sensor's noise, by comparing readings that were taken close together."""

from typing import NamedTuple

import numpy as np

from ..._bandits.beliefs.noise import usual_size
from ..arrays import counts_of, grouped, places
from .tiles import Tiles

FEWEST_PULLS = 8  # The noise is not estimated from fewer.
_BLOCK = 3  # The side of a block in tiles. Most such blocks are clean floor, even beside a plume.
_FEWEST_BLOCKS = 3  # A median of fewer blocks could not outvote one that holds a leak.
_NOISIER = 3.0  # A block with over this multiple of the median variance holds more than noise.
# The most degrees of freedom that one square may give, so that a long stay does not speak for the
# whole floor.
_MOST_FREEDOM = 20
# The degrees of freedom of a second difference. It is under 1, because the next one uses two of
# the same readings.
_FREEDOM_OF_A_BEND = 0.5
# A sample's `size` is scaled so that noise alone makes it as large as the noise of one reading. It
# is `of_readings` if it compares single ones, and `of_means` if it compares whole squares.
_SAMPLE = np.dtype([('size', float), ('level', float), ('freedom', float), ('block', int),
                    ('of_readings', bool), ('of_means', bool)])


class Spread(NamedTuple):
    deviation: float
    freedom: float


def noise_samples(tiles: Tiles) -> np.ndarray:
    """The scatter within each square, and the bend over each three that a robot read in turn.

    A bend cancels the slope of the field. Going by time keeps a leak that began between two visits
    from passing for noise.
    """
    order = np.lexsort((tiles.squares['pull'], tiles.squares['origin']))
    squares = tiles.squares[order]
    counts = counts_of(squares)
    means = squares['mean']
    within = np.zeros(len(squares), _SAMPLE)
    within['block'] = grouped(*(tiles.points // (_BLOCK * tiles.size)).T)[tiles.index[order]]
    bends = within[1:-1].copy()
    within['size'] = squares['scatter']
    within['level'] = means
    within['freedom'] = np.minimum(counts - 1, _MOST_FREEDOM)
    within['of_readings'] = True
    weights = 1 / counts[2:] + 4 / counts[1:-1] + 1 / counts[:-2]
    bends['size'] = abs(np.diff(means, 2)) / np.sqrt(weights)
    bends['level'] = (means[2:] + means[1:-1] + means[:-2]) / 3
    bends['freedom'] = _FREEDOM_OF_A_BEND
    bends['of_readings'] = counts[1:-1] == 1
    bends['of_means'] = True
    near = np.hypot(*np.diff(places(squares), axis=0).T) <= tiles.size
    return np.concatenate([within[counts > 1], bends[near[1:] & near[:-1]]])


def quiet_spread(samples: np.ndarray) -> Spread:
    """The root mean square in the quieter blocks, so that a plume does not pass for noise."""
    sizes = samples['size']
    totals = np.bincount(samples['block'], samples['freedom'])
    full = totals >= 2
    if np.count_nonzero(full) < _FEWEST_BLOCKS:
        # With too few blocks for a median, the sizes that a leak causes are left out one by one.
        noisy = len(sizes) and np.median(sizes) > 0
        return Spread(usual_size(sizes) if noisy else 0.0, max(float(totals.sum()), 3.0))
    totals = totals[full]
    variances = np.bincount(samples['block'], samples['freedom'] * sizes ** 2)[full] / totals
    usual = variances <= _NOISIER * np.sort(variances)[(len(variances) - 1) // 2]
    return Spread(float(np.average(variances[usual], weights=totals[usual])) ** 0.5,
                  float(totals[usual].sum()))


def noise_between_tiles(tiles: Tiles, among: np.ndarray) -> float:
    """The noise of one reading, as the differences between neighbouring tiles show it.

    Noise that is correlated over some seconds shows there, and not within one tile. Each tile is
    compared with the mean of two on opposite sides of it, which cancels a slope.
    """
    a = tiles.neighbours[:, :4].ravel()
    b = tiles.neighbours[:, 4:].ravel()
    middle = np.repeat(np.arange(len(among)), 4)
    in_a_row = (a >= 0) & (b >= 0) & among[middle]
    a = a[in_a_row]
    b = b[in_a_row]
    middle = middle[in_a_row]
    if len(middle) < FEWEST_PULLS:
        return 0.0
    return usual_size(abs(tiles.mean[middle] - (tiles.mean[a] + tiles.mean[b]) / 2) / np.sqrt(
        1 / tiles.count[middle] + (1 / tiles.count[a] + 1 / tiles.count[b]) / 4))


def click_of(samples: np.ndarray, means: np.ndarray) -> float:
    """What one click adds to a reading: 1 for counts, and the calibration for a dose rate.

    For Poisson noise that is the variance over the mean. The field's own curve would inflate that
    where it is high, so high levels are left out.
    """
    if not (means > 0).any():
        return 1.0
    samples = samples[samples['level'] > 0]
    if not len(samples):  # With no two readings alike in place, one is taken to be 20% off.
        return float(np.median(means[means > 0])) / 25
    low = samples[samples['level'] <= 2 * np.median(samples['level'])]
    return max(float(low['freedom'] @ low['size'] ** 2 / (low['freedom'] @ low['level'])),
               1e-6 * float(means.clip(0).mean()))
