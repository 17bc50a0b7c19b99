"""What a Gaussian belief says of the best arm, and of the arms that may beat it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from .noise import Noise

SURE = 0.9  # The probability from which the best arm counts as found, if none is asked for.
TOLERANCE = 0.1  # By default, a rival must win by this share of the best peak's height.
_NO_THREAT = 3.7  # An arm that falls short by so many standard deviations is left out of the draws.
# A peak stands so many standard deviations above the ground. The highest of many estimates of level
# ground stays below that.
_STANDS_OUT = 4.0
_DRAWS = 400  # So many Monte Carlo draws give a probability with a standard error of 2.5% at worst.
_MOST_RIVALS = 600  # Only so many of the closest rivals are drawn, which bounds the cost.
_TINY = np.finfo(float).tiny


def foot(means: np.ndarray, top: float) -> float:
    """The level from which a peak's height counts: the average of all but its upper half.

    With that half, a flat top that takes up most of the floor would have next to no height.
    """
    lower = means[means <= (means.min(initial=top) + top) / 2]
    return float(lower.mean()) if len(lower) else top


class Distribution(ABC):
    """A Gaussian over the arms' means. `weights` counts each arm's readings."""

    weights: np.ndarray
    noise: Noise

    @abstractmethod
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's mean and standard deviation, which is infinite where nothing is known."""

    @abstractmethod
    def sample(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Joint draws of some arms' means, as [arm, draw]."""


@dataclass(frozen=True, eq=False)
class Question:
    """Is `best` the best of the arms `among`, to within `tolerance`? Each has a default.

    A further peak is taken to have the `peak_width`, or with 0 the best one's own. It can be looked
    for only at the `reachable` arms.
    `estimates` replace the belief's means, where the asker knows better.
    """

    among: np.ndarray | bool = True
    best: int | None = None
    tolerance: float | None = None
    estimates: np.ndarray | None = None
    peak_width: float = 0.0
    reachable: np.ndarray | bool = True


class Outlook:
    """The answer to a `Question`, from the belief at one moment. All values are rewards.

    Until something is read, `best` is just some arm.
    """

    def __init__(self, belief: Distribution, question: Question) -> None:
        self._belief = belief
        self.read = belief.weights > 0
        self._moments = means, self.deviations = belief.moments()
        self.means = means if question.estimates is None else question.estimates
        self.among = np.ones(len(self.read), bool) & question.among
        candidates = self.read & self.among if (self.read & self.among).any() else self.among
        self.best = (int(np.where(candidates, self.means, -np.inf).argmax())
                     if question.best is None else question.best)
        top = float(self.means[self.best])
        height = top - foot(self.means[np.isfinite(self.deviations)], top)
        self.tolerance = TOLERANCE * height if question.tolerance is None else question.tolerance

    @cached_property
    def ground(self) -> float:
        """The level from which peaks rise: that of the lowest tenth of what was read."""
        means = self.means[self.read] if self.read.any() else self.means
        return float(np.partition(means, len(means) // 10)[len(means) // 10])

    def standing_out(self, arm: int) -> float:
        """The chance that an arm is raised above the ground, and not just by the noise."""
        rise = float(self.means[arm]) - self.ground
        return float(ndtr(rise / max(float(self._moments[1][arm]), _TINY) - _STANDS_OUT))

    @property
    def hidden(self) -> np.ndarray:
        """The unread arms at which a higher peak is not ruled out."""
        return np.zeros(len(self.means), bool)

    @property
    def doubt(self) -> np.ndarray:
        """How much a reading at each arm would tell, from 0 to 1."""
        return 1.0 * ~self.read

    @property
    def ruled_out(self) -> float:
        """The width of the narrowest peak that can stand at no unread arm, or infinity."""
        return 0.0

    def limits(self, width: float, rung: int = 0) -> np.ndarray:
        """The upper credible limits. Their level is that of `width` standard deviations."""
        return self.means + width * self.deviations

    def probability(self, unseen: float = 0.0) -> float:
        """The chance that no arm beats the best one by more than the tolerance.

        `unseen` is the share of the floor for which the readings cannot vouch.
        """
        return self._unbeaten / (1 + unseen)

    @cached_property
    def _unbeaten(self) -> float:
        """The share of joint draws in which no arm beats the best one by the tolerance."""
        best = self.best
        means = self.means
        deviations = self.deviations
        with np.errstate(over='ignore'):
            threats = (means - means[best] - self.tolerance) / np.maximum(
                np.hypot(deviations, deviations[best]), _TINY)
        rivals = np.flatnonzero(self.among & (threats > -_NO_THREAT))
        rivals = rivals[rivals != best]
        rivals = np.sort(rivals[np.argsort(-threats[rivals])[:_MOST_RIVALS]])
        if not len(rivals) or np.isinf(deviations[rivals]).any():
            return float(not len(rivals))
        # It has a generator of its own, since asking must not change the policy's later choices.
        arms = np.r_[best, rivals]
        errors = (self._belief.sample(arms, _DRAWS, np.random.default_rng(0))
                  - self._moments[0][arms, None]) / np.maximum(self._moments[1][arms, None], _TINY)
        values = means[arms, None] + deviations[arms, None] * errors
        return float(np.mean(values[1:].max(axis=0) <= values[0] + self.tolerance))
