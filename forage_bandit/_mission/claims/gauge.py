"""The sensor's noise as the evidence shows it, and the two tests that rest on it.

One is a mixture sequential probability ratio test of whether the readings round a place lie below
the threshold. The other asks whether the noise of clean floor can explain a high reading.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, pdtrik, stdtrit

from ..._bandits.beliefs.noise import usual_size
from ..._tuning import TUNING
from ..evidence.readings import grouped
from ..evidence.squares import UNHEARD
from ..settings import MissionSettings
from .tiles import Tiles

_ALTERNATIVES = np.array([1, 0.45, 0.15])  # Shares of the margin by which the field may fall short.
_PRIORS = np.log([0.75, 0.2, 0.05])
_FALSE_EXCEEDANCES = 0.02  # So many are to be expected of noise alone, in a whole search.
_FEWEST_READINGS = 2000  # A search is taken to need at least so many.
_BLOCK = 3  # Tiles. Most blocks of this side are clean floor, also beside a plume.
_NOISIER = 3.0  # Times the median block's variance, beyond which a block holds more than noise.
_MOST_FREEDOM = 20  # That one square may give, so that a long stay does not speak for the floor.
_SHARED = 2 / 3  # The freedom of a difference, since the next one shares a reading with it.
_MOST_ALLOWANCE = 2.0  # Times the noise. Beyond that, a needless look is the lesser evil.
_MOST_CLICKS = 2  # A sensor that never reads more counts single clicks, or says yes and no.


@dataclass(frozen=True)
class Background:
    """What the sensor reads on clean floor."""

    level: float
    noise: float = 0.0  # The standard deviation of one reading.
    long_run_noise: float = 0.0  # The same, as it shows in the mean of several.
    freedom: float = np.inf  # The degrees of freedom of those estimates.
    step: float = 0.0  # Between two values that it can give.
    chance: float = _FALSE_EXCEEDANCES / _FEWEST_READINGS

    def ceiling(self, counts: np.ndarray, chance: float | None = None) -> np.ndarray:
        """The highest mean of so many readings that noise explains.

        A sensor that moves in whole steps has a Poisson tail, which is longer than a Gaussian one.
        """
        chance = chance or self.chance
        noise = np.where(counts > 1.5, max(self.noise, self.long_run_noise), self.noise)
        if self.freedom < 1e4:  # Student's allowance for a noise that is known only roughly.
            noise *= min(float(stdtrit(self.freedom, chance) / ndtri(chance)), _MOST_ALLOWANCE)
        excess = -ndtri(chance) * noise / np.sqrt(counts)
        if self.step > self.noise / 30:
            expected = (noise / self.step) ** 2 * counts
            few = (expected > 0) & (expected < 1e4)
            excess[few] = (np.ceil(pdtrik(1 - chance, expected[few])) + 0.5
                           - expected[few]) * self.step / counts[few]
        return self.level + excess


@dataclass(frozen=True)
class Gauge:
    """It works on plain rewards, since a logarithm would make little of a gas in whiffs."""

    threshold: float
    background: Background
    margin: float = 1.0  # From the background to the threshold.
    noise: float = np.inf  # Of one reading, were the field at the threshold; infinite until known.
    rate: float = 1.0  # Readings a second.
    scatter: float = np.inf  # The noise as it was measured, with no allowance for a hot place.

    @classmethod
    def of(cls, squares: np.ndarray, settings: MissionSettings) -> 'Gauge':
        """With no threshold set, as on a patrol, half the height of the peak stands in for it."""
        threshold, pulls = settings.limit, float(squares['pulls'].sum(dtype=float))
        if not len(squares):
            return cls(threshold, Background(threshold))
        tiles = Tiles(squares, settings.patch_size)
        usual = float(np.quantile(tiles.mean, TUNING.usual_level))
        rate = tiles.count.sum() / (max(pulls, 1) * settings.sample_period)
        at, sizes = _differences(squares, tiles.index)
        noise = _noise(squares, at, sizes)
        if settings.threshold is None:
            threshold = usual + max((tiles.mean.max() - usual) / 2, 4 * noise / rate ** 0.5)
        if round(pulls, 3) < TUNING.gauge_pulls:  # A noise that is not known explains nothing.
            return cls(threshold, Background(threshold))
        background = _background(tiles, at, sizes, min(usual, threshold), threshold)
        margin, levels = abs(threshold - usual), tiles.mean[tiles.index[at]]
        for chosen in (levels <= threshold + margin, abs(levels - threshold) <= margin / 2):
            if np.count_nonzero(chosen) >= TUNING.gauge_pulls:
                found = usual_size(sizes[chosen])
                noise = found if chosen[levels < threshold].all() else max(noise, found)
        low = tiles.mean[tiles.mean < threshold]
        # The variance of counts grows with their mean.
        if len(low) and low.mean() > 0 and squares['top'].min() >= 0:
            noise = max(noise, usual_size(sizes[levels < threshold])
                        * (threshold / low.mean()) ** 0.5)
        noise = max(noise, settings.noise_std * settings.noise_gain,
                    _between_tiles(tiles, abs(tiles.mean - usual) <= margin / 2))
        if (rise := tiles.mean.max() - threshold) > 0:  # Its flanks may raise all the floor.
            margin = max(margin, min(TUNING.coarse_margin * noise / rate ** 0.5, rise / 4))
        margin = max(margin, noise / (TUNING.longest_look * rate) ** 0.5 * 3,
                     1e-9 * abs(threshold)) or 1.0
        # A hot place may be noisier than any that was seen, so no glance clears one.
        glance = max(1.0, rate * max(1.0, settings.response_time))
        return cls(threshold, background, margin,
                   max(noise, TUNING.least_noise * margin * glance ** 0.5), rate, noise)

    def unexplained(self, squares: np.ndarray) -> np.ndarray:
        """The squares with a reading over the threshold that clean floor would not give.

        It is the highest reading that is too high for noise, or else the mean of them all.
        """
        found = np.zeros(len(squares), bool)
        at = np.flatnonzero(squares['top'] > self.threshold)
        high, ceiling = squares[at], self.background.ceiling
        found[at] = high['peak'] > ceiling(np.ones(1))
        several = ~found[at] & (high['count'] > 1) & (high['mean'] > self.threshold)
        found[at[several]] = high['mean'][several] > ceiling(high['count'][several].astype(float))
        return found

    def shortfalls(self, rewards: np.ndarray) -> np.ndarray:
        """How far readings are below the threshold. One wild reading must decide nothing."""
        return np.clip(self.threshold - rewards, -TUNING.wild * self.margin - 3 * self.noise,
                       2 * self.margin + 3 * self.noise)

    def evidence(self, counts: np.ndarray, shortfalls: np.ndarray) -> np.ndarray:
        """The log likelihood ratio for a field below the threshold, against one that is at it.

        Where the field is at or above it, the ratio ever reaches k with a chance of at most 1/k.
        """
        steps = self.margin / self.noise * _ALTERNATIVES[:, None]
        terms = steps * (shortfalls / self.noise) - counts * steps ** 2 / 2 + _PRIORS[:, None]
        most = terms.max(axis=0)
        return most + np.log(np.exp(terms - most).sum(axis=0))

    def needed(self, confidence: float) -> float:
        """The evidence at which a robot may stop looking. Readings overshoot it by a part of their
        step, for which Siegmund's correction allows."""
        return max(0.5, -math.log(max(1 - confidence, 1e-9))
                   - TUNING.overshoot * self.margin / self.noise * max(1, self.rate) ** 0.5)

    def enough(self, confidence: float) -> float:
        """The evidence with which a place is clear. It is a little less than a robot gathers, or
        each new estimate of the noise would call it back to some place that had just passed."""
        return (1 - TUNING.leeway) * self.needed(confidence)

    @property
    def glance(self) -> float:
        """The readings that usually clear a place."""
        return min(TUNING.glance * (self.noise / self.margin) ** 2, TUNING.longest_look * self.rate)

    @property
    def patience(self) -> float:
        """The readings after which a place is left undecided."""
        return min(max(TUNING.glances * self.glance, TUNING.shortest_look * self.rate),
                   TUNING.longest_look * self.rate)


def _differences(squares: np.ndarray, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Between one robot's squares of one tile: the index of each, and its size as of one reading.

    Each is compared with the one that was read next, so a leak that began between two visits does
    not pass for noise.
    """
    order = np.lexsort((squares['pull'], squares['origin'], tiles))
    a, b = order[:-1], order[1:]
    paired = (tiles[a] == tiles[b]) & (squares['origin'][a] == squares['origin'][b])
    a, b, means, counts = a[paired], b[paired], squares['mean'], squares['count'].astype(float)
    return a, abs(means[a] - means[b]) / np.sqrt(1 / counts[a] + 1 / counts[b])


def _noise(squares: np.ndarray, at: np.ndarray, sizes: np.ndarray) -> float:
    """With too few differences within tiles it falls back on coarser ones, which overstate it."""
    if len(at) >= TUNING.opening:
        return usual_size(sizes)
    within = squares['scatter'][squares['count'] > 1].astype(float)
    return usual_size(within if within.any() else _differences(squares, np.zeros(len(squares)))[1])


def _between_tiles(tiles: Tiles, among: np.ndarray) -> float:
    """Noise that lasts for some seconds shows between neighbouring tiles, and not within one.

    Each tile is compared with the mean of two on opposite sides of it, which cancels a slope.
    """
    a, b = tiles.neighbours[:, :4].ravel(), tiles.neighbours[:, 4:].ravel()
    middle = np.repeat(np.arange(len(among)), 4)
    in_a_row = (a >= 0) & (b >= 0) & among[middle]
    a, b, middle = a[in_a_row], b[in_a_row], middle[in_a_row]
    if len(middle) < TUNING.gauge_pulls:
        return 0.0
    return usual_size(abs(tiles.mean[middle] - (tiles.mean[a] + tiles.mean[b]) / 2) / np.sqrt(
        1 / tiles.count[middle] + (1 / tiles.count[a] + 1 / tiles.count[b]) / 4))


def _background(tiles: Tiles, at: np.ndarray, sizes: np.ndarray, level: float,
                threshold: float) -> Background:
    """The noise is that of the median block of floor, so that whiffs do not pass for noise."""
    squares, counts = tiles.squares, tiles.squares['count']
    blocks = grouped(*(tiles.points // (_BLOCK * tiles.size)).T)[tiles.index]
    several, single = np.flatnonzero(counts > 1), at[counts[at] == 1]
    noise, freedom = _typical(
        blocks[np.r_[several, single]],
        np.r_[squares['scatter'][several].astype(float), sizes[counts[at] == 1]],
        np.r_[np.minimum(counts[several] - 1, _MOST_FREEDOM), np.full(len(single), _SHARED)])
    values = np.unique(squares['top'][squares['top'] > UNHEARD])
    steps = np.diff(values[values <= max(threshold, level + 3 * noise)])
    step = float(steps.min()) if len(steps) else 0.0
    if np.isin(values, range(_MOST_CLICKS + 1)).all():
        # Clicks may be too rare for the median block to have one, so all but one block are pooled.
        clicks = np.bincount(blocks, counts * squares['mean'].clip(0))
        noise, step = max(noise, math.sqrt((clicks.sum() - clicks.max()) / counts.sum())), 1.0
    return Background(level, noise, _typical(blocks[at], sizes, np.ones(len(at)))[0], freedom, step,
                      _FALSE_EXCEEDANCES / max(_FEWEST_READINGS, float(counts.sum())))


def _typical(blocks: np.ndarray, sizes: np.ndarray, freedoms: np.ndarray) -> tuple[float, float]:
    """The root mean square of the sizes in the quieter blocks, and its degrees of freedom."""
    totals = np.bincount(blocks, freedoms)
    if np.count_nonzero(full := totals >= 3) < 3:  # The squares must then outvote a leak.
        noisy = len(sizes) and np.median(sizes) > 0
        return usual_size(sizes) if noisy else 0.0, max(float(totals.sum()), 3.0)
    variances = np.bincount(blocks, freedoms * sizes ** 2)[full] / totals[full]
    usual = variances <= _NOISIER * np.sort(variances)[(len(variances) - 1) // 2]
    return (float(np.average(variances[usual], weights=totals[full][usual])) ** 0.5,
            float(totals[full][usual].sum()))
