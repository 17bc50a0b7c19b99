"""A variance-stabilising transform of the rewards. It is logarithmic where they span decades."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..._bandits.beliefs.history import History

_FEWEST_PAIRS = 8  # A logarithmic scale is not considered on fewer pairs of neighbours.
_LEAST_EVIDENCE = 6.0  # The log likelihood ratio that it needs, so that chance does not choose it.
# This share of the usual difference between neighbours must be left at the top.
_MOST_SQUEEZE = 0.25


@dataclass(frozen=True)
class Transform:
    """Linear within `knee` of `origin`, and logarithmic beyond. With no knee, linear throughout."""

    origin: float = 0.0
    knee: float = 0.0

    def __call__(self, rewards: Any) -> Any:
        return self.knee * np.arcsinh((rewards - self.origin) / self.knee) if self.knee else rewards

    def undo(self, transformed: Any) -> Any:
        if not self.knee:
            return transformed
        return self.origin + self.knee * np.sinh(np.clip(transformed / self.knee, -230, 230))

    def stretch(self, rewards: Any) -> Any:
        """The rewards that one transformed unit is worth there."""
        return np.hypot(1, (rewards - self.origin) / self.knee) if self.knee else 1.0


def fit_transform(links: sparse.csr_matrix, history: History, resolution: float) -> Transform:
    """The one under which neighbours' readings differ alike at every level, if it is clearly best.

    Those differences hold the noise and the slope, and both grow with counts, light and gas.
    """
    weights, totals = history.sums(links.shape[0])
    read = np.flatnonzero(weights)
    means = totals[read] / weights[read]
    strays = history.rewards - means[read.searchsorted(history.arms)]
    squares = np.bincount(history.arms, history.weights * (strays ** 2 + history.scatter ** 2))
    variances = squares[read] / weights[read]
    a, b = sparse.triu(links[read][:, read]).nonzero()
    levels = (means[a] + means[b]) / 2
    gaps = np.sqrt((means[a] - means[b]) ** 2 + variances[a] + variances[b])
    gaps[gaps <= 1e-12 * abs(levels)] = 0  # Such gaps are only rounding errors.
    if np.count_nonzero(gaps) < _FEWEST_PAIRS:
        return Transform()

    def negative_log_likelihood(transform: Transform) -> float:
        """Of the gaps, if they are exponential with a mean in proportion to the stretch."""
        stretch = transform.stretch(levels) + np.zeros(len(levels))
        return float(np.log(stretch).mean() + np.log((gaps / stretch).mean()))

    # Below the noise or the sensor's step, a logarithm would only magnify them.
    least = max(resolution, float(np.quantile(gaps[gaps > 0], 0.25)), 1e-100 * np.ptp(means))
    knees = [knee for knee in least * 2.0 ** np.arange(16) if knee < np.ptp(means) / 3]
    best = min((Transform(float(origin), float(knee)) for origin in (levels.min(), levels.max())
                for knee in knees), key=negative_log_likelihood, default=Transform())
    gain = negative_log_likelihood(Transform()) - negative_log_likelihood(best)
    evened = gaps / best.stretch(levels)
    top = levels >= levels.max() - np.ptp(levels) / 4
    # A sensor that saturates has squeezed the top already.
    squeezed = evened[top].mean() < _MOST_SQUEEZE * evened.mean()
    return best if gain * len(gaps) > _LEAST_EVIDENCE and not squeezed else Transform()
