"""The one model of the sensor: its background, its noise at each level, and what those explain."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, pdtrik, stdtrit

from ..._bandits.beliefs.noise import SIGNIFICANT, usual_size
from ..arrays import counts_of, places
from ..evidence.squares import on_scale
from ..settings import MissionSettings
from .noise import FEWEST_PULLS, Spread, click_of, noise_samples, quiet_spread, tile_samples
from .tiles import Tiles

# The chance that noise gives a stray reading (one outside any pull) that counts as an exceedance.
# It is tiny because a stray is the highest of an unknown number, perhaps hours of them.
STRAY_CHANCE = 1e-9
_FALSE_EXCEEDANCES = 0.02  # The expected number of false exceedances in a whole search.
_FEWEST_READINGS = 2000  # That allowance is spread over at least this many readings.
_USUAL_LEVEL = 0.4  # This quantile of the floor's readings is taken for its background.
# The greatest factor by which an uncertain noise is scaled up. Beyond that, a needless look is
# better than a missed exceedance.
_MOST_ALLOWANCE = 2.0
_PASS = 2.0  # The seconds in which a robot passes a tile, and so sees the correlated noise once.
_MOST_CLICKS = 2  # A sensor that never reads more counts single clicks, or says yes and no.
_SAMPLING_ERROR = 1.4  # Two estimates of one noise seldom differ by a greater factor.
# A change of the reading matters from this share of its level on, since it may be a loss of gain.
# For a level far from zero or near it, the bounds are these shares of the way to the limit.
_MATERIAL = 1 / 4
_LEAST_MATERIAL = 1 / 50


@dataclass(frozen=True)
class SensorFit:
    """All values are rewards. A reading is high from the `limit` on, which may be infinite."""

    limit: float
    background: float
    known: bool = False  # There were enough pulls to tell.
    noise: float = 0.0  # The standard deviation of one reading on clean floor.
    # The same, inferred from means, so that it includes correlated noise.
    long_run_noise: float = 0.0
    freedom: float = np.inf  # The degrees of freedom of those estimates.
    growth: float = 0.0  # The variance that each unit above the background adds.
    # The part of that which counting explains. Only this may excuse a reading, since the rest is
    # measured on high readings, where a leak that came or went passes for noise.
    counting: float = 0.0
    click: float = 1.0  # What one click adds to a reading, if the sensor is a counter.
    step: float = 0.0  # The resolution: the least difference between two values.
    rate: float = 1.0  # Readings a second.
    # The chance that noise alone takes one reading over the `highest`.
    chance: float = _FALSE_EXCEEDANCES / _FEWEST_READINGS
    # The noise between readings at one spot, without the fading that differs from place to place.
    at_one_spot: Spread = field(default=Spread(0.0, 0.0))
    tiles: Tiles | None = field(default=None, repr=False)  # The readings that it was fitted to.

    @property
    def is_a_counter(self) -> bool:
        """Whether the readings vary as counts of their own step do."""
        return self.background > 0 and self.step / 2 < self.click < 2 * self.step

    def noise_at(self, levels: Any) -> Any:
        """The noise of one reading at these levels, as it counts toward a mean."""
        return np.sqrt(max(self.noise, self.long_run_noise) ** 2
                       + self.growth * np.maximum(levels - self.background, 0))

    def _least_variance(self, level: float) -> float:
        return self.noise ** 2 + self.counting * max(0, level - self.background)

    def error_of_mean(self, level: float, count: float) -> float:
        """The standard error of a mean at one spot, which no stay rids of the correlated noise."""
        shared = max(self.long_run_noise ** 2 - self.noise ** 2, 0)
        return math.sqrt(self._least_variance(level) / count
                         + shared / min(count, _PASS * max(self.rate, 1 / _PASS)))

    def material(self, level: float) -> float:
        """The least change of a reading at this level that could matter to an all-clear."""
        margin = abs(self.limit - self.background)
        if np.isinf(margin):
            return _MATERIAL * abs(level)
        return float(np.clip(_MATERIAL * abs(level), _LEAST_MATERIAL * margin, _MATERIAL * margin))

    def highest_mean(self, counts: np.ndarray, chance: float | None = None) -> np.ndarray:
        """The highest mean of `counts` readings that noise explains: its upper `chance` quantile.

        A sensor that moves in whole steps has a Poisson tail, which is longer than a Gaussian one.
        """
        if not self.known:
            return np.full(len(counts), self.limit)
        chance = chance or self.chance
        noise = np.where(counts > 1.5, self.noise_at(self.background), self.noise)
        if self.freedom < 1e4:  # Use Student's t, since the noise is only an estimate.
            noise *= min(float(stdtrit(self.freedom, chance) / ndtri(chance)), _MOST_ALLOWANCE)
        excess = -ndtri(chance) * noise / np.sqrt(counts)
        if self.step > self.noise / 30:
            expected = (noise / self.step) ** 2 * counts
            few = (expected > 0) & (expected < 1e4)
            excess[few] = (np.ceil(pdtrik(1 - chance, expected[few])) + 0.5
                           - expected[few]) * self.step / counts[few]
        return min(self.background, self.limit) + excess

    @cached_property
    def highest(self) -> float:
        """The highest single reading that noise explains."""
        return float(self.highest_mean(np.ones(1))[0])

    def unexplained(self, squares: np.ndarray) -> np.ndarray:
        """The squares with a reading over the limit that noise would not give."""
        found = squares['top'] > self.limit
        found[found] = ~self._explains(squares[found])
        found[self._high_runs(squares)] = True
        if self.tiles and found.any():
            at = np.flatnonzero(found)
            tiles = self.tiles.at(places(squares[at]))
            for tile in np.unique(tiles[(tiles >= 0) & (self.tiles.mean[tiles] < self.limit)
                                        & (self.tiles.count[tiles] >= FEWEST_PULLS)]):
                if plateau := self._on_plateau(self.tiles.squares[self.tiles.index == tile]):
                    on_it = at[tiles == tile]
                    found[on_it] = ~plateau._explains(squares[on_it])
        return found

    def _explains(self, squares: np.ndarray) -> np.ndarray:
        """Whether noise accounts for each square's highest reading, and for its mean if that is
        over the limit too."""
        explained = (squares['peak'] <= self.highest) & on_scale(squares)
        several = explained & (squares['count'] > 1) & (squares['mean'] > self.limit)
        explained[several] = squares['mean'][several] <= self.highest_mean(
            counts_of(squares[several]))
        return explained

    def _high_runs(self, squares: np.ndarray) -> np.ndarray:
        """The squares that one robot read in a row, and that are too high for noise together."""
        at = np.flatnonzero((squares['mean'] > self.limit) & (squares['top'] > self.limit)
                            & (squares['stray'] == 0))
        if len(at) < 2:
            return at[:0]
        at = at[np.lexsort((squares['pull'][at], squares['origin'][at]))]
        high = squares[at]
        runs = np.r_[0, ((np.diff(high['pull']) > 1) | (np.diff(high['origin']) != 0)).cumsum()]
        counts = np.bincount(runs, high['count'])
        means = np.bincount(runs, high['count'] * high['mean']) / counts
        return at[(means > self.highest_mean(counts))[runs]]

    def _on_plateau(self, squares: np.ndarray) -> 'SensorFit | None':
        """The fit to some squares, if they show a steady level surely under the limit.

        Noise passes the limit more often on such raised floor, and is no sign of a leak there.
        """
        counts = counts_of(squares)
        mean = float(np.average(squares['mean'], weights=counts))
        variance = ((counts - 1) @ squares['scatter'].astype(float) ** 2
                    + counts @ (squares['mean'] - mean) ** 2) / (counts.sum() - 1)
        noise = math.sqrt(self._least_variance(mean))
        error = self.noise_at(mean) / math.sqrt(counts.sum())
        if (mean <= self.background or variance > (_SAMPLING_ERROR * noise) ** 2
                or mean + SIGNIFICANT * error > self.limit):
            return None
        return replace(self, background=mean, noise=noise)


def fit_sensor(squares: np.ndarray, settings: MissionSettings) -> SensorFit:
    """The fit to some squares that are trusted."""
    limit = settings.never_dropped
    if not len(squares):
        return SensorFit(limit, limit)
    tiles = Tiles(squares, settings.patch_size)
    background = float(np.quantile(tiles.mean, _USUAL_LEVEL))
    if np.isinf(settings.limit):  # A source adds its counts to the background's.
        limit += max(background, 0)
    pulls = float(squares['pulls'].sum(dtype=float))
    readings = float(tiles.count.sum())
    samples = noise_samples(tiles)
    noise, freedom = quiet_spread(samples[samples['count'] == 1])
    clean = abs(tiles.mean - background) <= abs(limit - background)
    long_run_noise = max(quiet_spread(tile_samples(tiles, clean)).deviation,
                         settings.noise_std * settings.noise_gain)
    if not len(samples):  # The readings lie so far apart that their differences must do.
        long_run_noise = long_run_noise or usual_size(abs(np.diff(tiles.mean)) / 2 ** 0.5)
    values = np.unique(squares['top'][on_scale(squares)])
    steps = np.diff(values[values <= max(limit, background + 3 * noise)])
    step = float(steps.min()) if len(steps) else 0.0
    if np.isin(values, range(_MOST_CLICKS + 1)).all():
        # Clicks may be too rare for the median block to have one, so all but one tile are pooled.
        clicks = tiles.count * tiles.mean.clip(0)
        noise = max(noise, math.sqrt((clicks.sum() - clicks.max()) / readings))
        step = 1.0
    fit = SensorFit(
        limit, background, round(pulls, 3) >= FEWEST_PULLS, noise, long_run_noise, freedom,
        click=click_of(samples, squares['mean']), step=step,
        rate=readings / (max(pulls, 1) * settings.sample_period),
        chance=_FALSE_EXCEEDANCES / max(_FEWEST_READINGS, readings),
        at_one_spot=quiet_spread(samples[samples['freedom'] >= 1]), tiles=tiles)
    fit = _without_whiffs(fit, tiles, values)
    counting = _counting_growth(fit, tiles)
    return replace(fit, counting=counting, growth=max(counting, _measured_growth(fit, squares)))


def _counting_growth(fit: SensorFit, tiles: Tiles) -> float:
    """Readings that are never negative may be counts, whose variance grows with their mean."""
    low = tiles.mean[tiles.mean < fit.limit]
    if len(low) and low.mean() > 0 and tiles.squares['top'].min() >= 0:
        return float(fit.noise ** 2 / low.mean())
    return 0.0


def _measured_growth(fit: SensorFit, squares: np.ndarray) -> float:
    """From repeats near the limit, since the bends of a slope are mostly the field's own."""
    margin = fit.limit - fit.background
    if not 0 < margin < np.inf:
        return 0.0
    near = squares['scatter'][(abs(squares['mean'] - fit.limit) <= margin / 2)
                              & (squares['count'] > 1)].astype(float)
    if len(near) < FEWEST_PULLS:
        return 0.0
    return float((usual_size(near) ** 2 - fit.noise ** 2) / margin)


def _without_whiffs(fit: SensorFit, tiles: Tiles, values: np.ndarray) -> SensorFit:
    """Whiffs may come in most blocks. So the readings under the limit must show the noise that is
    said to explain those over it, or else it must be no more than that of counting."""
    quiet = tiles.squares['top'] <= fit.limit
    if quiet.all() or fit.highest <= fit.limit or quiet.sum() < FEWEST_PULLS or not len(values):
        return fit
    calm = Tiles(tiles.squares[quiet], tiles.size)
    samples = noise_samples(calm)
    headroom = fit.limit - float(np.average(calm.mean, weights=calm.count))
    counting = fit.step * max(0.0, float(np.average(tiles.mean, weights=tiles.count)) - values[0])
    most = _SAMPLING_ERROR * max(math.sqrt(counting), _untruncated(
        quiet_spread(samples[samples['count'] == 1]).deviation, headroom))
    if fit.noise <= most:
        return fit
    return replace(fit, noise=most, long_run_noise=fit.long_run_noise * most / fit.noise)


def _untruncated(deviation: float, headroom: float) -> float:
    """The standard deviation of a Gaussian, from that of its part below some cut.

    `headroom` is the distance from the mean of that part to the cut.
    """
    cuts = np.linspace(0, 4, 17)
    shifts = np.exp(-cuts ** 2 / 2) / math.sqrt(2 * math.pi) / ndtr(cuts)
    kept = np.sqrt(1 - shifts * (shifts + cuts))
    return deviation and deviation / float(np.interp(headroom / deviation, (cuts + shifts) / kept,
                                                     kept))
