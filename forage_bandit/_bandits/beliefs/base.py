"""What every belief offers."""

from abc import abstractmethod

import numpy as np

from .history import History
from .outlook import Distribution, Outlook, Question


class Belief(Distribution):
    """A Gaussian posterior, which learns from readings.

    Only `update` and `derive` change what is believed; every other method is a question.
    """

    steps = 0  # The pulls that were taken, if they are counted.
    misfit = 1.0  # A factor that widens the best arm's interval, if the prior is only fitted.
    doubted: int | None = None  # An arm whose last reading wants a second look.

    @abstractmethod
    def update(self, arm: int, reward: float, weight: float, pulls: int = 1) -> None:
        """Take the mean of `weight` readings, which took `pulls` steps."""

    @abstractmethod
    def derive(self, history: History) -> None:
        """Take all earlier pulls at once, before any update."""

    def limits(self, width: float) -> np.ndarray:
        """The upper credible limits, `width` standard deviations above the means."""
        means, deviations = self.moments()
        return means + width * deviations

    def absorb(self, arm: int, reward: float, weight: float, pulls: float) -> None:
        """As `update`, for what another robot has read."""
        self.update(arm, reward, weight)

    def own_means(self) -> np.ndarray:
        """What each arm's own readings say, as far as the belief keeps that apart."""
        return self.moments()[0]

    def pulls_at(self, arm: int) -> float:
        return float(self.weights[arm])

    def excess_noise(self, arms: np.ndarray) -> float:
        """By how many times the readings at these arms are noisier than the usual; at least 1."""
        return 1.0

    def outlook(self, question: Question) -> Outlook:
        return Outlook(self, question)
