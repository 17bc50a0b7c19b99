"""Earlier pulls as columns, from which a belief is derived."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from .noise import FEWEST_RESIDUALS, SPIKE, SPIKE_SHARE


@dataclass(frozen=True)
class History:
    """A row is one pull, or several at one arm that were merged. The oldest comes first."""

    arms: np.ndarray
    rewards: np.ndarray  # The mean of the row's readings.
    weights: np.ndarray  # The number of those readings.
    scatter: np.ndarray  # The standard deviation of those readings.
    pulls: np.ndarray
    ages: np.ndarray  # The pulls that have been taken since.
    spikes: np.ndarray  # Rows that were found to be lone spikes before they were merged.

    def __getitem__(self, rows: np.ndarray) -> 'History':
        return History(*(getattr(self, field.name)[rows] for field in fields(self)))

    def rows(self) -> Iterator[tuple[int, float, float]]:
        """Each row's arm, reward and weight."""
        return zip(self.arms.tolist(), self.rewards.tolist(), self.weights.tolist(), strict=True)

    def sums(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's number of readings, and their total."""
        return (np.bincount(self.arms, self.weights, count).astype(float),
                np.bincount(self.arms, self.weights * self.rewards, count).astype(float))

    def residuals(self) -> np.ndarray:
        """The sizes of differences that only noise explains, as of one reading."""
        repeats = residuals(self.arms, self.rewards, self.weights, self.pulls == 1)
        if len(repeats) >= FEWEST_RESIDUALS:
            return repeats
        within = self.scatter[self.weights > 1]
        return within if within.any() else residuals(0 * self.arms, self.rewards, self.weights)


def residuals(groups: np.ndarray, values: np.ndarray, weights: np.ndarray,
              usable: np.ndarray | bool = True) -> np.ndarray:
    """From each row to the next of its group, in the rows' order."""
    order = np.argsort(groups, kind='stable')
    order = order[(np.ones(len(groups), bool) & usable)[order]]
    pairs = groups[order[1:]] == groups[order[:-1]]
    before = order[:-1][pairs]
    after = order[1:][pairs]
    sizes = abs(values[after] - values[before]) / np.sqrt(1 / weights[before] + 1 / weights[after])
    return sizes[np.argsort(after)]


def lone_spikes(groups: np.ndarray, values: np.ndarray, weights: np.ndarray,
                noise_std: float) -> np.ndarray:
    """The rows far from their group's median, with which neither neighbour in time agrees."""
    if not len(groups):
        return np.zeros(0, bool)
    order = np.lexsort((values, groups))
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    running = weights[order].cumsum()
    ends = sizes.cumsum()
    totals = np.bincount(group, weights)
    # Of two rows alone, the one nearer to all other groups is the median.
    lean = np.where(np.bincount(group, values) / sizes > np.median(values), 1 - 1e-6, 1 + 1e-6)
    middles = running.searchsorted(running[ends - 1] - totals + lean * totals / 2)
    medians = values[order[np.clip(middles, ends - sizes, ends - 1)]]
    limits = np.maximum(SPIKE * noise_std * np.sqrt(1 / weights + 1 / totals[group]),
                        SPIKE_SHARE * np.ptp(medians))
    gaps = values - medians[group]
    order = np.argsort(groups, kind='stable')
    sides = np.where(abs(gaps) > limits, np.sign(gaps), 0)[order]
    agree = (sides[1:] == sides[:-1]) & (groups[order[1:]] == groups[order[:-1]])
    lone = np.empty(len(groups), bool)
    lone[order] = (sides != 0) & ~np.r_[agree, False] & ~np.r_[False, agree]
    return lone
