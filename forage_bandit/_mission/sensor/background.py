"""What the sensor reads on clean floor, and so which high readings its noise explains."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, pdtrik, stdtrit

from ..._bandits.beliefs.noise import SIGNIFICANT, usual_size
from ..arrays import counts_of, grouped
from ..evidence.squares import UNHEARD
from .tiles import Tiles

FEWEST_PULLS = 8  # The noise is not estimated from fewer.
# The chance that noise gives a stray reading (one outside any pull) that counts as an exceedance.
# It is tiny because a stray is the highest of an unknown number, perhaps hours of them.
STRAY_CHANCE = 1e-9
_FALSE_EXCEEDANCES = 0.02  # The expected number of false exceedances in a whole search.
_FEWEST_READINGS = 2000  # That allowance is spread over at least this many readings.
_BLOCK = 3  # The side of a block in tiles. Most such blocks are clean floor, even beside a plume.
_NOISIER = 3.0  # A block with over this multiple of the median variance holds more than noise.
# The most degrees of freedom that one square may give, so that a long stay does not speak for the
# whole floor.
_MOST_FREEDOM = 20
# The degrees of freedom of a difference between two readings. It is under 1, because the next
# difference uses one of the same readings.
_FREEDOM_OF_A_DIFFERENCE = 2 / 3
# The greatest factor by which an uncertain noise is scaled up. Beyond that, a needless look is
# better than a missed exceedance.
_MOST_ALLOWANCE = 2.0
_MOST_CLICKS = 2  # A sensor that never reads more counts single clicks, or says yes and no.
_SAMPLING_ERROR = 1.4  # Two estimates of one noise seldom differ by a greater factor.
_FEWEST_BLOCKS = 3  # A median of fewer blocks could not outvote one that holds a leak.


@dataclass(frozen=True)
class Background:
    """What the sensor reads on clean floor."""

    level: float
    noise: float = 0.0  # The standard deviation of one reading.
    # The same, inferred from means, so that it includes correlated noise.
    long_run_noise: float = 0.0
    freedom: float = np.inf  # The degrees of freedom of those estimates.
    step: float = 0.0  # The sensor's resolution: the least difference between two of its values.
    # The chance that noise alone takes one reading over the `ceiling`.
    chance: float = _FALSE_EXCEEDANCES / _FEWEST_READINGS

    def ceiling(self, counts: np.ndarray, chance: float | None = None) -> np.ndarray:
        """The highest mean of `counts` readings that noise explains: its upper `chance` quantile.

        A sensor that moves in whole steps has a Poisson tail, which is longer than a Gaussian one.
        """
        chance = chance or self.chance
        noise = np.where(counts > 1.5, max(self.noise, self.long_run_noise), self.noise)
        if self.freedom < 1e4:  # Use Student's t, since the noise is only an estimate.
            noise *= min(float(stdtrit(self.freedom, chance) / ndtri(chance)), _MOST_ALLOWANCE)
        excess = -ndtri(chance) * noise / np.sqrt(counts)
        if self.step > self.noise / 30:
            expected = (noise / self.step) ** 2 * counts
            few = (expected > 0) & (expected < 1e4)
            excess[few] = (np.ceil(pdtrik(1 - chance, expected[few])) + 0.5
                           - expected[few]) * self.step / counts[few]
        return self.level + excess

    @cached_property
    def highest(self) -> float:
        """The highest single reading that noise explains."""
        return float(self.ceiling(np.ones(1))[0])

    def explains(self, squares: np.ndarray, threshold: float) -> np.ndarray:
        """Whether noise accounts for each square's highest reading, and for its mean if that is
        over the threshold too."""
        explained = squares['peak'] <= self.highest
        several = explained & (squares['count'] > 1) & (squares['mean'] > threshold)
        explained[several] = squares['mean'][several] <= self.ceiling(
            squares['count'][several].astype(float))
        return explained

    def on_plateau(self, squares: np.ndarray, threshold: float) -> 'Background | None':
        """The background of some squares, if they show a steady level surely under the threshold.

        Noise passes the threshold more often on such raised floor, and is no sign of a leak there.
        """
        counts = counts_of(squares)
        mean = float(np.average(squares['mean'], weights=counts))
        if counts.sum() < FEWEST_PULLS or mean <= self.level:
            return None
        variance = ((counts - 1) @ squares['scatter'].astype(float) ** 2
                    + counts @ (squares['mean'] - mean) ** 2) / (counts.sum() - 1)
        # The variance of counts grows with their mean.
        noise = self.noise
        if noise > 0 and 0 <= self.level * self.step <= 2 * noise ** 2:
            noise = math.sqrt(noise ** 2 + (mean - self.level) * self.step)
        error = max(noise, self.long_run_noise) / math.sqrt(counts.sum())
        if variance > (_SAMPLING_ERROR * noise) ** 2 or mean + SIGNIFICANT * error > threshold:
            return None
        return replace(self, level=mean, noise=noise)


def background_of(tiles: Tiles, level: float, threshold: float) -> Background:
    """Estimate the noise and the resolution of the sensor on clean floor, which reads `level`.

    The noise comes from the quieter blocks of floor, so that a plume does not pass for noise.
    """
    squares = tiles.squares
    counts = tiles.squares['count']
    blocks = grouped(*(tiles.points // (_BLOCK * tiles.size)).T)[tiles.index]
    noise, long_run_noise, freedom = _noises(tiles, blocks)
    values = np.unique(squares['top'][squares['top'] > UNHEARD])
    steps = np.diff(values[values <= max(threshold, level + 3 * noise)])
    step = float(steps.min()) if len(steps) else 0.0
    if np.isin(values, range(_MOST_CLICKS + 1)).all():
        # Clicks may be too rare for the median block to have one, so all but one block are pooled.
        clicks = np.bincount(blocks, counts * squares['mean'].clip(0))
        noise = max(noise, math.sqrt((clicks.sum() - clicks.max()) / counts.sum()))
        step = 1.0
    found = Background(level, noise, long_run_noise, freedom, step,
                       _FALSE_EXCEEDANCES / max(_FEWEST_READINGS, float(counts.sum())))
    quiet = squares['top'] <= threshold
    if quiet.all() or found.highest <= threshold or quiet.sum() < FEWEST_PULLS:
        return found
    # Whiffs may come in most blocks. So the readings under the threshold must show the noise that
    # is said to explain those over it, or else it must be no more than that of counting.
    calm = Tiles(squares[quiet], tiles.size)
    calm_level = float(np.average(calm.mean, weights=calm.count))
    counting = step * max(0.0, float(np.average(tiles.mean, weights=tiles.count)) - values[0])
    most = _SAMPLING_ERROR * max(_untruncated(_noises(calm, blocks[quiet])[0],
                                              threshold - calm_level), math.sqrt(counting))
    return found if noise <= most else replace(found, noise=most,
                                               long_run_noise=long_run_noise * most / noise)


def _untruncated(deviation: float, headroom: float) -> float:
    """The standard deviation of a Gaussian, from that of its part below some cut.

    `headroom` is the distance from the mean of that part to the cut.
    """
    cuts = np.linspace(0, 4, 17)
    shifts = np.exp(-cuts ** 2 / 2) / math.sqrt(2 * math.pi) / ndtr(cuts)
    kept = np.sqrt(1 - shifts * (shifts + cuts))
    return deviation and deviation / float(np.interp(headroom / deviation, (cuts + shifts) / kept,
                                                     kept))


def _noises(tiles: Tiles, blocks: np.ndarray) -> tuple[float, float, float]:
    """Return a Background's `noise`, `long_run_noise` and `freedom`."""
    counts = tiles.squares['count']
    at, sizes = tiles.differences
    several = np.flatnonzero(counts > 1)
    single = counts[at] == 1
    noise, freedom = _typical(
        blocks[np.r_[several, at[single]]],
        np.r_[tiles.squares['scatter'][several].astype(float), sizes[single]],
        np.r_[np.minimum(counts[several] - 1, _MOST_FREEDOM),
              np.full(single.sum(), _FREEDOM_OF_A_DIFFERENCE)])
    return noise, _typical(blocks[at], sizes, np.ones(len(at)))[0], freedom


def _typical(blocks: np.ndarray, sizes: np.ndarray, freedoms: np.ndarray) -> tuple[float, float]:
    """The root mean square of the sizes in the quieter blocks, and its degrees of freedom."""
    totals = np.bincount(blocks, freedoms)
    full = totals >= 3
    if np.count_nonzero(full) < _FEWEST_BLOCKS:
        # With too few blocks for a median, the sizes that a leak causes are left out one by one.
        noisy = len(sizes) and np.median(sizes) > 0
        return usual_size(sizes) if noisy else 0.0, max(float(totals.sum()), 3.0)
    variances = np.bincount(blocks, freedoms * sizes ** 2)[full] / totals[full]
    usual = variances <= _NOISIER * np.sort(variances)[(len(variances) - 1) // 2]
    return (float(np.average(variances[usual], weights=totals[full][usual])) ** 0.5,
            float(totals[full][usual].sum()))
