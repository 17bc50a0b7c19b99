"""The best arm so far, and how sure that is."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ..._tuning import TUNING
from .base import Belief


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
           among: np.ndarray | bool = True, readable: np.ndarray | bool = True,
           cautious: bool = False, narrow: bool = False, arm: int | None = None) -> Best | None:
    """The default tolerance is a tenth of the best estimate's height above the average one.

    A `cautious` answer is for one who stops at the first high one. Unless it allows for a
    `narrow` peak throughout, it does so in its highest claims. An `arm` that is given is assessed
    in place of the one with the highest estimate.
    """
    arm = best_arm(belief, among) if arm is None else arm
    if arm is None:
        return None
    means, deviations = belief.moments()
    if tolerance is None:
        tolerance = max(0.0, float(means[arm] - means[np.isfinite(deviations)].mean()))
        tolerance *= TUNING.tolerance
    reach = NormalDist().inv_cdf((1 + level) / 2) * belief.misfit * float(deviations[arm])
    reach *= belief.noise.excess_at_top()
    power = TUNING.caution if cautious else 1
    probability = _cleared(belief, arm, tolerance, among, narrow) ** power
    for hops in belief.unconfirmed(arm, np.ones(len(means), bool) & readable).values():
        probability *= 1 - TUNING.unconfirmed[hops]
    # The error of the draws counts for less where the product is small anyway.
    probability *= _unbeaten(belief, arm, tolerance, among, cautious,
                             math.ceil(TUNING.draws * max(probability, 0.2) ** 2))
    if cautious and not narrow and probability > TUNING.surest_of_broad:
        probability = float(np.clip(_cleared(belief, arm, tolerance, among, True) ** power,
                                    TUNING.surest_of_broad, probability))
    mean = float(means[arm])
    return Best(arm, mean, mean - reach, mean + reach, probability, tolerance)


def _cleared(belief: Belief, arm: int, tolerance: float, among: np.ndarray | bool,
             narrow: bool) -> float:
    """The highest peak is as likely in one part of the floor as in another."""
    hiding = belief.could_hide(arm, tolerance, narrow)
    hiding[arm] = 0
    return 1 - float(hiding.mean(where=among))


def widening(belief: Belief, best: int, cautious: bool) -> np.ndarray:
    """By how much each deviation is too small: at the top, where the noise may be greater."""
    means, read = belief.moments()[0], belief.weights > 0
    top = read & (means >= (means[best] + means[read].min()) / 2)
    return np.where(top, belief.noise.excess_at_top() * (belief.misfit if cautious else 1), 1.0)


def _unbeaten(belief: Belief, arm: int, tolerance: float, among: np.ndarray | bool,
              cautious: bool, draws: int) -> float:
    """The share of joint draws in which no arm beats this one by more than the tolerance."""
    means, deviations = belief.moments()
    widths = widening(belief, arm, cautious)
    spreads = np.maximum(widths * deviations + widths[arm] * deviations[arm], 1e-300)
    with np.errstate(over='ignore'):
        threats = np.where(among, (means - means[arm] - tolerance) / spreads, -np.inf)
    threats[arm] = -np.inf
    rivals = np.flatnonzero(threats > -TUNING.no_chance)
    rivals = rivals[np.argsort(-threats[rivals])[:TUNING.most_rivals]]
    if not len(rivals) or np.isinf(deviations[rivals]).any():
        return float(not len(rivals))
    # A generator of its own: asking must not change the policy's later choices.
    values = belief.sample(np.r_[arm, rivals], draws, np.random.default_rng(0))
    values += (widths - 1)[np.r_[arm, rivals], None] * (values - means[np.r_[arm, rivals], None])
    return float(np.mean(values[1:].max(axis=0) <= values[0] + tolerance))
