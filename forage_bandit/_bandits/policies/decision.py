"""The numbers behind a choice of a UCL policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Scores(NamedTuple):
    """Each arm's estimate and upper credible limit. The limit is -inf where no goal may be."""

    means: np.ndarray
    limits: np.ndarray
    level: float  # The limits lie so many standard deviations above the means.
    best: int | None = None  # If it is not simply the arm with the highest estimate.
    rung: int = 0


@dataclass(frozen=True)
class Rated:
    """An arm, its estimated mean and its upper credible limit."""

    arm: Any
    estimate: float
    limit: float


@dataclass(frozen=True)
class Rationale:
    """Why a goal was chosen. The `runner_up` has the highest limit of all other arms.

    The limits lie `level` standard deviations above the estimates. `block` counts the policy's
    choices from 1, and `block_length` is the pulls for which this one holds at its goal.
    """

    goal: Rated
    best: Rated
    runner_up: Rated | None
    level: float
    block: int
    block_length: int


class GoalBlock(NamedTuple):
    """A choice as it was made. It is cheap to keep, and is explained only on demand."""

    goal: int
    scores: Scores
    number: int
    length: int

    def explained(self, names: Sequence[Any]) -> Rationale:
        means, limits, level, best, _ = self.scores

        def rated(arm: int) -> Rated:
            return Rated(names[arm], means.item(arm), limits.item(arm))

        if best is None:  # The estimate of an arm whose limit is infinite means nothing.
            best = int(np.where(np.isfinite(limits), means, -np.inf).argmax())
        others = limits.copy()
        others[self.goal] = -np.inf
        runner_up = rated(int(others.argmax())) if others.max() > -np.inf else None
        return Rationale(rated(self.goal), rated(best), runner_up, level, self.number, self.length)
