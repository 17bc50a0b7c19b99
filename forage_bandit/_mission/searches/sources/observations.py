"""The readings as a fit takes them: pooled into a few cells, each with a level and its noise."""

from dataclasses import dataclass

import numpy as np

from ...arrays import counts_of, grouped, highest_of_each, places
from ...evidence.squares import unheard
from ...sensor.fit import SensorFit
from .physics import DECIBELS, Physics

_MOST_CELLS = 128  # The most cells. The cost of a fit grows with the square of their number.
_SMALLEST = 0.5  # The side of the smallest cell, in metres.
_FINER_AT_THE_TOP = 6.0  # A cell at the highest level is so many times smaller than one far away.
# Readings at one spot share its misfit, so more than this many add little to its weight in a cell.
# The first is for a counter, and the second for a receiver.
_ENOUGH_COUNTS = 20.0
_ENOUGH_DECIBELS = 1.0
# The standard deviation of a receiver's reading in decibels, until it is measured.
_USUAL_NOISE = 3.0
# That guess counts as this many degrees of freedom, so a short stay outweighs it.
_USUAL_NOISE_WEIGHT = 3
_FEW_COUNTS = 8  # So many readings of a counter say little of its noise.


@dataclass(frozen=True, eq=False)
class Observations:
    """Each array has an entry for each cell. Levels count from `origin`, the highest of them.

    A level is log(power + offset). The offset, of about one click, keeps a count of 0 finite.
    """

    points: np.ndarray
    anchors: np.ndarray  # A place in the cell where the sensor really was.
    spreads: np.ndarray  # The mean squared metres from the point to the cell's readings.
    spots: np.ndarray  # The number of separate spots that were read.
    levels: np.ndarray
    offsets: np.ndarray
    variances: np.ndarray  # The variances of the levels, from the sensor's noise alone.
    origin: float
    click: float  # What one click adds to a counter's reading, relative to the power at `origin`.
    noise: float  # The standard deviation of a receiver's level.
    deaf: bool  # The lowest levels only stand for "no signal".

    @property
    def lowest(self) -> float:
        """A level that is about the background's."""
        return float(np.quantile(self.levels, 0.2))

    def variance_at(self, power: np.ndarray, count: float) -> np.ndarray:
        """The variance of the level of `count` future readings, where the power is `power`."""
        return (self.click / (power + self.click / count) + self.noise ** 2) / count


def observations(squares: np.ndarray, physics: Physics, fit: SensorFit) -> Observations:
    points = places(squares)
    counts = counts_of(squares)
    if physics.in_decibels:
        values = squares['mean'] / DECIBELS
        click = 0.0
        measured, freedom = fit.at_one_spot
        noise = float(np.average([measured ** 2, _USUAL_NOISE ** 2], weights=[
            freedom * bool(measured), _USUAL_NOISE_WEIGHT])) ** 0.5 / DECIBELS
    else:
        values = squares['mean'].clip(0)
        # A few counts may agree by chance, so at first the step between them stands for a click.
        click = max(fit.click, fit.step * min(1.0, _FEW_COUNTS / float(counts.sum())))
        noise = 0.0
    weights = counts / (1 + counts / (_ENOUGH_DECIBELS if physics.in_decibels else _ENOUGH_COUNTS))
    cells = quadtree_cells(points, values if physics.in_decibels else np.log(values + click),
                           _MOST_CELLS)
    shares = weights / np.bincount(cells, weights)[cells]

    def mean(column: np.ndarray) -> np.ndarray:
        return np.bincount(cells, shares * column)

    middles = np.column_stack([mean(axis) for axis in points.T])
    squared = ((points - middles[cells]) ** 2).sum(axis=1)
    means = mean(values)
    readings = 1 / mean(shares / counts)
    offsets = click / readings
    if physics.in_decibels:
        levels = means
        variances = noise ** 2 / readings
    else:
        variances = offsets / (means + offsets)
        # The logarithm of a noisy count is too low on average, by half its variance.
        levels = np.log(means + offsets) + variances * (1 - variances) / 2
    origin = float(levels.max())
    unit = np.exp(origin) if click else 1.0
    return Observations(middles, points[highest_of_each(cells, -squared)], mean(squared),
                        1 / mean(shares), np.maximum(levels - origin, -50), offsets / unit,
                        variances, origin, click / unit, noise,
                        bool(unheard(squares).any()))


def quadtree_cells(points: np.ndarray, levels: np.ndarray, most: int) -> np.ndarray:
    """The cell of each point in a quadtree, which is finest where the levels are highest."""
    heights = (levels - levels.min()) / max(float(np.ptp(levels)), 2.0)
    corners = points - np.floor(points.min(axis=0))
    sides = _SMALLEST * 2.0 ** np.arange(np.log2(max(corners.max(), 1) / _SMALLEST) + 2)
    tiers = [grouped(*(corners // side).T) for side in sides]
    # How much each cell deserves a split, and the cells that this adds.
    claims = []
    added = []
    for side, finer, tier in zip(sides[1:], tiers, tiers[1:], strict=False):
        claims.append(side * _FINER_AT_THE_TOP ** heights[highest_of_each(tier, heights)])
        added.append(np.bincount(tier[np.unique(finer, return_index=True)[1]]) - 1)
    every = np.concatenate(claims)
    order = np.argsort(-every, kind='stable')
    bar = every[order][np.concatenate(added)[order].cumsum() >= most].max(initial=0)
    depths = np.sum([claim[tier] <= bar for claim, tier in zip(claims, tiers[1:], strict=True)], 0)
    return grouped(depths, np.array(tiers)[depths, np.arange(len(points))])
