"""The sensor's noise, in each of the ways in which some search measures it."""

import numpy as np

from ..._bandits.beliefs.history import residuals
from ..._bandits.beliefs.noise import FEWEST_RESIDUALS, Noise, usual_size
from ..arrays import counts_of, places
from ..evidence.squares import UNHEARD
from .background import FEWEST_PULLS
from .tiles import Tiles, differences

# The most degrees of freedom that one square gives, so that a long stay does not speak for the
# noise of the whole floor.
_MOST_REPEATS = 20
# The standard deviation of a receiver's reading in decibels, until it is measured.
_USUAL_NOISE = 3.0
# That guess counts as this many degrees of freedom, so a short stay outweighs it.
_USUAL_NOISE_WEIGHT = 3
_NEAR = 1.0  # Metres between two squares that were read in turn, up to which they are compared.


def noise_within_tiles(squares: np.ndarray, at: np.ndarray, sizes: np.ndarray) -> float:
    """The standard deviation of one reading, from the differences between squares of a tile.

    With too few of those it uses the scatter within squares, or else differences across tiles,
    which overstate it.
    """
    if len(at) >= FEWEST_RESIDUALS:
        return usual_size(sizes)
    within = squares['scatter'][squares['count'] > 1].astype(float)
    return usual_size(within if within.any() else differences(squares, np.zeros(len(squares)))[1])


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


def noise_within_patches(at: np.ndarray, values: np.ndarray, counts: np.ndarray, means: np.ndarray,
                         noise: Noise) -> float:
    """From one reading to the next, since the belief's own noise includes the slope in a patch.

    It is that of the higher patches if those are noisier, as they are for a detector.
    """
    high = means[at] >= means.min() + np.ptp(means) / 3
    sizes = [residuals(at, values, counts, chosen) for chosen in (True, high)]
    found = max((usual_size(each) for each in sizes if len(each) >= FEWEST_RESIDUALS), default=0)
    return noise.long_run() * (found / noise.std if found and noise.std else 1)


def receiver_noise(squares: np.ndarray) -> float:
    repeats = (squares['count'] - 1).clip(0, _MOST_REPEATS) * (squares['top'] > UNHEARD)
    return float(np.average(np.r_[squares['scatter'].astype(float), _USUAL_NOISE] ** 2,
                            weights=np.r_[repeats, _USUAL_NOISE_WEIGHT])) ** 0.5


def counter_click(squares: np.ndarray) -> float:
    """What one click adds to a reading: 1 for counts, and the calibration for a dose rate.

    For Poisson noise that is the variance over the mean. It is measured within each square, and
    over three that were read in turn, which cancels a slope. The field's own curve would inflate
    that where it is high, so high levels are left out.
    """
    squares = squares[np.lexsort((squares['pull'], squares['origin']))]
    means = squares['mean'].clip(0)
    counts = counts_of(squares)
    if not means.any():
        return 1.0
    bends = np.diff(means, 2) ** 2 / (1 / counts[2:] + 4 / counts[1:-1] + 1 / counts[:-2])
    variances = np.r_[squares['scatter'].astype(float) ** 2, bends]
    levels = np.r_[means, (means[2:] + means[1:-1] + means[:-2]) / 3]
    steps = np.hypot(*np.diff(places(squares), axis=0).T)
    near = np.maximum(steps[1:], steps[:-1]) <= _NEAR
    weights = np.r_[(counts - 1).clip(0, _MOST_REPEATS), near / 2] * (levels > 0)
    if not weights.any():  # With no two readings alike in place, one is taken to be 20% off.
        return float(np.median(means[means > 0])) / 25
    weights *= levels <= 2 * np.median(levels[weights > 0])
    return max(float(weights @ variances / (weights @ levels)), 1e-6 * float(means.mean()))


def gas_noise(gas: np.ndarray, squares: np.ndarray) -> float:
    """The noise of the gas, from differences along the track in the cleaner half of the squares."""
    gas = gas[np.lexsort((squares['pull'], squares['origin']))]
    higher = np.maximum(gas[2:], gas[:-2])
    # The squares of one pull share its correction for the lag, so next but one are compared.
    steps = abs(gas[2:] - gas[:-2])[higher <= np.median(gas)]
    return 1.5 * float(np.median(steps)) if len(steps) else 0.0
