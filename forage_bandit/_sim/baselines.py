"""What one might run in place of a bandit policy, for `forage bench` to compare."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._bandits.arms import Arms, Routes
from .._bandits.beliefs.base import Belief
from .._bandits.beliefs.given import IndependentBelief, JointBelief
from .._bandits.policies.base import fair_argmax

MAX_GP_ARMS = 3500  # its covariance is dense


class Baseline(ABC):
    """Walks one plan to its end, then makes the next. Arms are indices."""

    def __init__(self, arms: Arms, start: int, noise_std: float, truth: np.ndarray,
                 rng: np.random.Generator) -> None:
        assert arms.links is not None
        self._arms = arms
        self._at = start
        self._rng = rng
        self._near = ((arms.links > 0) + sparse.identity(arms.count)).tocsr()
        self._belief = self._prior(noise_std, truth)
        self._time = 1
        self._ahead: list[int] = []  # the plan, last step first

    def _prior(self, noise_std: float, truth: np.ndarray) -> Belief:
        return IndependentBelief(self._arms.count, noise_std)

    @abstractmethod
    def _plan(self) -> list[int]: ...

    def next_arm(self) -> int:
        self._ahead = self._ahead or self._plan()[::-1]
        return self._ahead[-1]

    def observe(self, arm: int, reward: float) -> None:
        self._belief.update(arm, reward, 1)
        self._at = self._ahead.pop()
        self._time += 1

    def _routes(self) -> Routes:
        return Routes(self._arms, self._at)

    def _way_to(self, goal: int) -> list[int]:
        return [goal] if goal == self._at else self._routes().path(goal)

    def _way_to_unread(self) -> list[int]:
        unread = self._belief.weights == 0
        if not unread.any():
            return []
        routes = self._routes()
        return routes.path(int(np.where(unread, routes.hops, np.inf).argmin())) or [self._at]

    def _upper_bounds(self) -> np.ndarray:
        return self._belief.limits(math.sqrt(2 * math.log(self._time + 1)))


class FullSurvey(Baseline):
    """Reads every patch, nearest first, then stays where a patch and its neighbours were best."""

    _goal: int | None = None

    def _plan(self) -> list[int]:
        if self._goal is None:
            if way := self._way_to_unread():
                return way
            weights = self._belief.weights
            means, _ = self._belief.moments()
            self._goal = int((self._near @ (means * weights) / (self._near @ weights)).argmax())
        return self._way_to(self._goal)


class HillClimbing(Baseline):
    """Steps to whichever of its patch and the neighbours has the highest upper bound."""

    def _plan(self) -> list[int]:
        near = self._near.indices[self._near.indptr[self._at]:self._near.indptr[self._at + 1]]
        return [int(near[fair_argmax(self._upper_bounds()[near], self._rng)])]


class GUcb(Baseline):
    """G-UCB (Zhang, Johansson and Li): after one tour, takes the path of least optimistic regret
    to the highest bound, and doubles that patch's readings."""

    def _plan(self) -> list[int]:
        if way := self._way_to_unread():
            return way
        bounds = self._upper_bounds()
        near = self._near
        goal = int(bounds.argmax())
        regrets = (bounds[goal] - bounds)[near.indices] + 1e-9 * np.ptp(bounds) + 1e-300
        _, before = csgraph.dijkstra(sparse.csr_matrix((regrets, near.indices, near.indptr)),
                                     indices=self._at, return_predecessors=True)
        plan = [goal] * max(1, int(self._belief.weights[goal]))
        while plan[-1] != self._at and before[plan[-1]] != self._at:
            plan.append(int(before[plan[-1]]))
        return plan[::-1]


class GpUcb(Baseline):
    """GP-UCB (Srinivas et al.) with a Matern kernel of the graph. It alone is told the truth's
    mean and peak height. Its beta is cut to a fifth, as in that paper's experiments."""

    def _prior(self, noise_std: float, truth: np.ndarray) -> Belief:
        laplacian = csgraph.laplacian(self._near.astype(float)).toarray()
        root = np.linalg.inv(np.eye(len(truth)) + 6 * laplacian)
        root = root @ root
        root *= (truth.max() - truth.mean()) / 2.5 / np.linalg.norm(root, axis=1, keepdims=True)
        return JointBelief(noise_std, np.full(len(truth), truth.mean()), root @ root.T)

    def _plan(self) -> list[int]:
        beta = 2 * math.log(self._arms.count * (self._time * math.pi) ** 2 / (6 * 0.1))
        return self._way_to(int(self._belief.limits(math.sqrt(beta / 5)).argmax()))


BASELINES: dict[str, type[Baseline]] = {'survey': FullSurvey, 'hill_climbing': HillClimbing,
                                        'g_ucb': GUcb, 'gp_ucb': GpUcb}
