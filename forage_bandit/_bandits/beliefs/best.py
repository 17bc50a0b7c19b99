"""The best arm so far, and how sure that is."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from .base import Belief
from .outlook import Question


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


def assess(belief: Belief, tolerance: float | None, level: float) -> Best | None:
    """The default tolerance is a tenth of the best estimate's height above the average one."""
    if not belief.weights.any():
        return None
    outlook = belief.outlook(Question(tolerance=tolerance))
    mean = float(outlook.means[outlook.best])
    reach = (NormalDist().inv_cdf((1 + level) / 2) * belief.misfit
             * float(outlook.deviations[outlook.best]))
    return Best(outlook.best, mean, mean - reach, mean + reach, outlook.probability(),
                outlook.tolerance)
