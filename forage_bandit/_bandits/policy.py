"""The public face of every policy: arms by name, and checked input."""

from collections.abc import Hashable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from .._checks import MAX_REWARD, InputError, number, whole
from .arms import Arms
from .bandit import Bandit
from .beliefs.base import Belief
from .beliefs.outlook import Question
from .factory import POLICIES, build_bandit
from .papers.randomised import Randomised
from .policies.decision import GoalBlock, Rationale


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


class Policy:
    """A bandit policy, made by `make_policy`. `arms` names its arms, in the graph's order."""

    def __init__(self, name: str, arms: Arms, bandit: Bandit) -> None:
        self._name = name
        self._arms = arms
        self._bandit = bandit
        self._strategy = bandit.strategy
        self._learn = bandit.observe if bandit.belief else bandit.strategy.learn
        self.arms: tuple[Any, ...] = tuple(arms.names)

    def next_arm(self) -> Any:
        """The arm to pull: on a graph, the current one or a neighbour. Asking changes nothing."""
        return self.arms[self._strategy.choose()]

    def next_block(self) -> tuple[Any, int]:
        """The next arm, and for how many pulls the policy will keep to it whatever they pay."""
        return self.next_arm(), self._strategy.held()

    def observe(self, arm: Hashable, reward: float, pulls: int = 1) -> None:
        """Learn an arm's reward, or the mean reward of several pulls of a block."""
        index = self._arms.index(arm)
        if type(reward) is not float or not -MAX_REWARD <= reward <= MAX_REWARD:
            reward = number('reward', float(reward) if _is_flag(reward) else reward,
                            -MAX_REWARD, MAX_REWARD)
        if pulls != 1 and not (type(pulls) is int and 1 < pulls <= self._strategy.held()):
            pulls = whole('pulls (at most what next_block gives)', pulls, 1,
                          max(1, self._strategy.held()))
        self._learn(index, reward, pulls)

    def best(self, tolerance: float | None = None, level: float = 0.95) -> Best | None:
        """The best arm so far with a credible interval at `level`; None before any reward.

        The default tolerance is a tenth of the best estimate's height above the average one.
        """
        if tolerance is not None:
            tolerance = number('tolerance', tolerance, 0)
        belief = self._belief()
        level = number('level', level, 0, 0.999999)
        if not belief.weights.any():
            return None
        outlook = belief.outlook(Question(tolerance=tolerance))
        mean = float(outlook.means[outlook.best])
        reach = (NormalDist().inv_cdf((1 + level) / 2) * belief.misfit
                 * float(outlook.deviations[outlook.best]))
        return Best(self.arms[outlook.best], mean, mean - reach, mean + reach,
                    outlook.probability(), outlook.tolerance)

    def estimates(self) -> dict[Any, tuple[float, float]]:
        """Each arm's estimated mean and its standard deviation, infinite where nothing is known."""
        means, deviations = self._belief().moments()
        pairs = zip(means.tolist(), deviations.tolist(), strict=True)
        return dict(zip(self.arms, pairs, strict=True))

    def decision(self) -> Rationale | None:
        """The numbers behind the present goal of a UCL policy; None while it reads an odd reward's
        arm again."""
        block = self._block()
        return block and block.explained(self.arms)

    def limits(self) -> dict[Any, float] | None:
        """Each arm's upper credible limit at that decision."""
        block = self._block()
        return block and dict(zip(self.arms, block.scores.limits.tolist(), strict=True))

    def _block(self) -> GoalBlock | None:
        if 'ucl' not in self._name or self._name not in POLICIES:
            raise InputError(f'{self._name} does not choose by credible limits')
        self._strategy.choose()
        return self._strategy.block

    def probabilities(self) -> dict[Any, float]:
        """Each arm's chance of being drawn in this round, for the Exp3 family and Lep."""
        strategy = getattr(self._strategy, 'inner', self._strategy)
        if not isinstance(strategy, Randomised):
            raise InputError(f'{self._name} does not draw its arms, so it has no probabilities')
        return dict(zip(self.arms, strategy.probabilities().tolist(), strict=True))

    def _belief(self) -> Belief:
        belief = self._bandit.belief
        if belief is None:
            raise InputError(f'{self._name} keeps estimates only when it is given a graph')
        return belief


def _is_flag(value: Any) -> bool:
    """Bernoulli rewards often come as Python's or numpy's booleans."""
    return type(value).__name__ in ('bool', 'bool_')


def make_policy(name: str, arms: Any, *, start: Hashable | None = None,
                noise_std: float | None = None, seed: Any = None, **options: Any) -> Policy:
    """Make a policy for a networkx graph, or for a number of arms named from 0.

    On a graph every policy moves along edges from `start`. `noise_std` is that of one reward, and
    is estimated if left out. docs/library.md lists the policies and their options.
    """
    known = Arms.of(arms)
    index = None if start is None else known.index(start, 'start')
    bandit = build_bandit(name, known, index, {'noise_std': noise_std, 'seed': seed, **options})
    return Policy(name, known, bandit)
