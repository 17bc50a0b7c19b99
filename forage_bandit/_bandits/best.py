"""The best arm so far, and how sure that is."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from .beliefs import Belief

_DRAWS = 400
_MOST_RIVALS = 4000
_NO_CHANCE = 4.5  # standard deviations


@dataclass(frozen=True)
class Best:
    """An arm, its mean reward with a credible interval, and the chance that no other arm is
    better by more than `tolerance`."""

    arm: Any
    mean: float
    low: float
    high: float
    probability: float
    tolerance: float


def best_arm(belief: Belief, among: np.ndarray | bool = True) -> int | None:
    """The arm with the highest estimate, of those that were read."""
    candidates = (belief.weights > 0) & among
    if not candidates.any():
        return None
    return int(np.where(candidates, belief.moments()[0], -np.inf).argmax())


def assess(belief: Belief, tolerance: float | None = None, level: float = 0.95,
           among: np.ndarray | bool = True) -> Best | None:
    """The default tolerance is a tenth of the best estimate's height above the average one."""
    arm = best_arm(belief, among)
    if arm is None:
        return None
    means, deviations = belief.moments()
    if tolerance is None:
        tolerance = max(0.0, float(means[arm] - means[np.isfinite(deviations)].mean()) / 10)
    reach = NormalDist().inv_cdf((1 + level) / 2) * float(deviations[arm])
    spreads = np.maximum(deviations + deviations[arm], 1e-300)
    with np.errstate(over='ignore'):
        threats = np.where(among, (means - means[arm] - tolerance) / spreads, -np.inf)
    threats[arm] = -np.inf
    rivals = np.argsort(-threats)[:min(_MOST_RIVALS, np.count_nonzero(threats > -_NO_CHANCE))]
    if not len(rivals):
        probability = 1.0
    elif np.isinf(deviations[rivals]).any():
        probability = 0.0
    else:
        # A generator of its own: asking must not change the policy's later choices.
        draws = belief.sample(np.r_[arm, rivals], _DRAWS, np.random.default_rng(0))
        probability = float(np.mean(draws[1:].max(axis=0) <= draws[0] + tolerance))
    mean = float(means[arm])
    return Best(arm, mean, mean - reach, mean + reach, probability, tolerance)
