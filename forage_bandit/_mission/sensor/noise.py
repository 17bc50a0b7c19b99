"""Measures the sensor's noise, by comparing readings that were taken close together."""

from typing import NamedTuple

import numpy as np

from ..._bandits.beliefs.noise import usual_size
from ..arrays import counts_of, grouped, highest_of_each, places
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
# compares means of about `count` readings.
_SAMPLE = np.dtype([('size', float), ('level', float), ('freedom', float), ('block', int),
                    ('count', float)])


class Spread(NamedTuple):
    deviation: float
    freedom: float


def noise_samples(tiles: Tiles) -> np.ndarray:
    """The scatter within each square, and the bend over each three that a robot read in turn."""
    squares = tiles.squares
    blocks = _blocks(tiles)[tiles.index]
    within = np.zeros(len(squares), _SAMPLE)
    within['block'] = blocks
    within['size'] = squares['scatter']
    within['level'] = squares['mean']
    within['freedom'] = np.minimum(squares['count'] - 1, _MOST_FREEDOM)
    within['count'] = 1
    threes = _threes(places(squares), squares, np.ones(len(squares), bool), tiles.size)
    bends = _bends(threes, squares['mean'], counts_of(squares), blocks)
    return np.concatenate([within[squares['count'] > 1], bends])


def tile_samples(tiles: Tiles, among: np.ndarray) -> np.ndarray:
    """The bends over some whole tiles. They also show noise that is correlated for some seconds."""
    # A tile goes by one of its squares, since several robots and visits may share it.
    read = tiles.squares[highest_of_each(tiles.index, tiles.squares['mean'])]
    threes = _threes(tiles.points, read, among, 2 * tiles.size)
    # Where the track turns, a bend does not cancel the slope of the field.
    turns = np.hypot(*(tiles.points[threes].swapaxes(1, 2) @ [1, -2, 1]).T) > tiles.size / 2
    bends = _bends(threes[~turns], tiles.mean, tiles.count, _blocks(tiles))
    return bends if len(bends) >= FEWEST_PULLS else bends[:0]  # One edge could spoil so few.


def _blocks(tiles: Tiles) -> np.ndarray:
    return grouped(*(tiles.points // (_BLOCK * tiles.size)).T)


def _threes(points: np.ndarray, squares: np.ndarray, among: np.ndarray,
            farthest: float) -> np.ndarray:
    """The indices of each three points that lie one after the other along one robot's track.

    Going by time keeps a drift, or a leak that began between two visits, from passing for noise.
    """
    order = np.lexsort((squares['pull'], squares['origin']))
    order = order[among[order]]
    near = np.hypot(*np.diff(points[order], axis=0).T) <= farthest
    near &= np.diff(squares['origin'][order]) == 0
    return order[np.flatnonzero(near[1:] & near[:-1])[:, None] + range(3)]


def _bends(threes: np.ndarray, means: np.ndarray, counts: np.ndarray,
           blocks: np.ndarray) -> np.ndarray:
    """The second difference of each three of the means, which cancels the slope of the field."""
    bends = np.zeros(len(threes), _SAMPLE)
    bends['size'] = abs(means[threes] @ [1, -2, 1]) / np.sqrt(1 / counts[threes] @ [1, 4, 1])
    bends['level'] = means[threes].mean(axis=1)
    bends['freedom'] = _FREEDOM_OF_A_BEND
    bends['block'] = blocks[threes[:, 1]]
    bends['count'] = counts[threes[:, 1]]
    return bends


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
