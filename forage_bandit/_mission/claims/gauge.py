"""The sequential test of whether the readings round a place lie below a threshold."""

import math
from dataclasses import dataclass

import numpy as np

from ..._bandits.beliefs.history import History
from ..._bandits.beliefs.noise import usual_size
from ..._tuning import TUNING
from ..search import Search

_ALTERNATIVES = np.array([1, 0.45, 0.15])  # of the margin
_PRIORS = np.log([0.75, 0.2, 0.05])


@dataclass(frozen=True)
class Gauge:
    """In rewards, not warped: a logarithm would make little of a gas that comes in whiffs."""

    threshold: float
    margin: float  # from the usual level of the floor to the threshold
    noise: float  # of one reading, were the field at the threshold; infinite until it is known
    rate: float  # readings a second
    scatter: float = np.inf  # the noise as it was measured, with no allowance

    @classmethod
    def of(cls, search: Search, history: History) -> 'Gauge':
        """With no threshold set, as on a patrol, half the height of the peak stands in for it."""
        settings, (weights, totals) = search.settings, history.sums(search.patches.count)
        if history.pulls.sum() < TUNING.gauge_pulls:
            return cls(settings.sign * (settings.threshold or 0.0), 1.0, np.inf, 1.0)
        means, rate = totals / np.maximum(weights, 1e-300), history.weights.sum() / (
            history.pulls.sum() * settings.sample_period)
        usual = float(np.quantile(means[weights > 0], TUNING.usual_level))
        noise = usual_size(history.residuals())
        threshold = (usual + max((means[weights > 0].max() - usual) / 2, 4 * noise / rate ** 0.5)
                     if settings.threshold is None else settings.sign * settings.threshold)
        margin, levels = abs(threshold - usual), means[history.arms]
        for rows in (levels <= threshold + margin, abs(levels - threshold) <= margin / 2):
            if np.count_nonzero(rows) >= TUNING.gauge_pulls:
                found = usual_size(history[rows].residuals())
                noise = found if rows[levels < threshold].all() else max(noise, found)
        if (low := history.rewards[levels < threshold]).any() and low.min() >= 0:
            # The variance of counts grows with their mean.
            noise = max(noise, usual_size(history[levels < threshold].residuals())
                        * (threshold / low.mean()) ** 0.5)
        believed = search.belief.noise
        noise = max(noise, believed.std * believed.given) * (
            believed.long_run() / believed.std if believed.std else 1)
        if (rise := means[weights > 0].max() - threshold) > 0:  # its flanks may raise all the floor
            margin = max(margin, min(TUNING.coarse_margin * noise / rate ** 0.5, rise / 4))
        margin = max(margin, noise / (TUNING.longest_look * rate) ** 0.5 * 3,
                     1e-9 * abs(threshold)) or 1.0
        # A hot place may be noisier than any that was seen, so no glance clears one.
        glance = max(1.0, rate * max(1.0, settings.response_time))
        return cls(threshold, margin, max(noise, TUNING.least_noise * margin * glance ** 0.5), rate,
                   noise)

    def shortfalls(self, rewards: np.ndarray) -> np.ndarray:
        """How far readings are below the threshold. One wild reading must decide nothing."""
        return np.clip(self.threshold - rewards, -TUNING.wild * self.margin - 3 * self.noise,
                       2 * self.margin + 3 * self.noise)

    def evidence(self, counts: np.ndarray, shortfalls: np.ndarray) -> np.ndarray:
        """The log likelihood ratio for a field below the threshold, against one that is at it.

        Where the field is at or above it, the ratio ever reaches k with a chance of at most 1/k.
        """
        steps = self.margin / self.noise * _ALTERNATIVES[:, None]
        return np.logaddexp.reduce(steps * (shortfalls / self.noise) - counts * steps ** 2 / 2
                                   + _PRIORS[:, None])

    def needed(self, confidence: float) -> float:
        """The evidence that decides. Readings overshoot it, by a share of their step."""
        return max(0.5, -math.log(max(1 - confidence, 1e-9))
                   - TUNING.overshoot * self.margin / self.noise * max(1, self.rate) ** 0.5)

    @property
    def glance(self) -> float:
        """The readings that usually clear a place."""
        return min(TUNING.glance * (self.noise / self.margin) ** 2, TUNING.longest_look * self.rate)

    @property
    def patience(self) -> float:
        """The readings after which a place is left undecided."""
        return min(max(TUNING.glances * self.glance, TUNING.shortest_look * self.rate),
                   TUNING.longest_look * self.rate)
