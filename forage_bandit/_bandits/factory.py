"""Builds each policy from its options."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._checks import MAX_REWARD, InputError, number, one_of, positive, whole
from .arms import Arms
from .bandit import Bandit
from .beliefs.base import Belief
from .beliefs.given import IndependentBelief, JointBelief
from .beliefs.kernel import MAX_KERNEL_ARMS
from .beliefs.learnt import LearntBelief
from .beliefs.posterior import FieldBelief
from .options import Options, covariance, finite_array, interval, per_arm
from .papers.exp3 import Exp3, Exp3P, Exp3S, exp3_gamma, exp3s_gamma
from .papers.graphical import GraphicalBlockUcl, Rules
from .papers.lep import Features, FeatureTable, Lep
from .papers.ucb import Ucb
from .papers.ucl import Ucl
from .policies.base import Strategy
from .policies.batching import Batched, NearbyReadings
from .policies.foreign import Foreign, construct, is_foreign, options_in

PRIORS = ('flat', 'independent', 'correlated')
_DEFAULT_HORIZON = 10_000


@dataclass
class _Request:
    """What every builder is given. It leaves there the belief and features that it made."""

    arms: Arms
    options: Options
    rng: np.random.Generator
    noise_std: float | None
    start: int
    pace: float  # The pulls that are taken in the time of one hop.
    batch: int = 1
    belief: Belief | None = None
    features: NearbyReadings | None = None

    def rounds(self, default: int | None = _DEFAULT_HORIZON) -> Any:
        """The horizon, which is given in steps, in batches."""
        horizon = self.options.take('horizon', default, whole, 1)
        return horizon and math.ceil(horizon / self.batch)

    def reward_range(self) -> tuple[float, float]:
        return self.options.take('reward_range', (0.0, 1.0), interval)

    def gamma(self) -> float | None:
        return self.options.take('gamma', None, positive, 1)


def _prior(options: Options, default: str) -> str:
    if 'prior_covariance' in options:
        default = 'correlated'
    elif default == 'flat' and 'prior_std' in options:
        default = 'independent'
    return options.take('prior', default, one_of, PRIORS)


def _belief(request: _Request, prior: str) -> Belief:
    arms = request.arms
    options = request.options
    noise_std = request.noise_std
    if prior == 'flat' or (prior == 'correlated' and arms.links is None
                           and 'prior_covariance' not in options):
        return IndependentBelief(arms.count, noise_std)
    mean = options.take('prior_mean', np.zeros(arms.count), per_arm, arms)
    if prior == 'correlated' and 'prior_covariance' not in options:
        whole('the number of arms under the learnt prior', arms.count, 1, MAX_KERNEL_ARMS)
        return FieldBelief(arms, noise_std, mean,
                           options.take('prior_std', None, positive, MAX_REWARD),
                           options.take('length_scale', None, number, 0.1, 100),
                           options.take('half_life', None, number, 8), request.pace)
    if noise_std is None:
        raise InputError("noise_std is needed to weigh readings against a prior of one's own")
    if prior == 'correlated':
        return JointBelief(noise_std, mean,
                           options.take('prior_covariance', None, covariance, arms.count))
    deviations = options.take('prior_std', None, per_arm, arms)
    if deviations is None or (deviations <= 0).any():
        raise InputError("prior='independent' needs a prior_std above 0")
    return IndependentBelief(arms.count, noise_std, mean,
                             (noise_std / np.maximum(deviations, 1e-100 * noise_std)) ** 2)


def _ucl_belief(request: _Request, default_prior: str) -> tuple[Belief, float]:
    """With the exponent of its limits' level."""
    request.belief = _belief(request, _prior(request.options, default_prior))
    return request.belief, request.options.take('exponent', 1.0, number, 0.1, 10)


def _ucl(request: _Request, blocks: bool) -> Strategy:
    belief, exponent = _ucl_belief(request, 'flat')
    return Ucl(belief, request.rng, exponent, blocks)


def _graphical(request: _Request) -> Strategy:
    options = request.options
    belief, exponent = _ucl_belief(request, 'correlated')
    learnt = isinstance(belief, LearntBelief)  # The paper's rules go with every other belief.
    choice = options.take('goal_choice', 'gain' if learnt else 'limit', one_of, ('gain', 'limit'))
    horizon = request.rounds(None) if choice == 'gain' else None
    if choice == 'limit':
        choice = options.choice('ties', 'random', 'nearest')
    clock = options.take('clock', 'elapsed' if learnt else 'goal', one_of, ('goal', 'elapsed'))
    rules = Rules(exponent, choice, clock == 'elapsed',
                  options.choice('transit_rewards', True, False),
                  options.choice('leave_early', learnt, not learnt),
                  request.pace if learnt else 1.0, request.arms.count if learnt else 1,
                  horizon or math.inf, getattr(belief, 'half_life', None) or 0.0)
    return GraphicalBlockUcl(request.arms, belief, request.start, request.rng, rules)


def _ucb(request: _Request) -> Strategy:
    low, high = request.reward_range()
    alpha = request.options.take('alpha', 2.0, positive, MAX_REWARD)
    return Ucb(request.arms.count, request.rng, alpha, high - low)


def _exp3(request: _Request) -> Strategy:
    count = request.arms.count
    rounds = request.rounds(None)
    gamma = request.gamma() or (rounds and exp3_gamma(count, rounds))
    return Exp3(count, request.rng, request.reward_range(), gamma)


def _exp3p(request: _Request) -> Strategy:
    options = request.options
    return Exp3P(request.arms.count, request.rng, request.reward_range(), request.gamma(),
                 request.rounds(), options.take('delta', 0.05, positive, 1),
                 options.choice('tuning', 'auer', 'tight') == 'tight')


def _exp3s(request: _Request) -> Strategy:
    count = request.arms.count
    rounds = request.rounds()
    options = request.options
    tuned = exp3s_gamma(count, rounds, options.take('hardness', None, whole, 1))
    return Exp3S(count, request.rng, request.reward_range(), request.gamma() or tuned,
                 options.take('alpha', 1 / rounds, positive, 1))


def _feature_source(name: str, value: Any) -> Features:
    return value if callable(value) else FeatureTable(finite_array(name, value))


def _lep(request: _Request) -> Strategy:
    count = request.arms.count
    rounds = request.rounds()
    options = request.options
    features = options.take('features', None, _feature_source)
    if features is None and request.arms.links is not None:
        features = request.features = NearbyReadings(request.arms, request.reward_range())
    margin = options.choice('margin', False, True)
    eta = options.take('eta', (rounds * (4 if margin else count + 2)) ** -0.5, positive,
                       MAX_REWARD)
    return Lep(count, request.rng, request.reward_range(),
               features or FeatureTable(np.ones((count, 1))), eta,
               eta * count / 2 if margin else 0.0)


_BUILDERS: dict[str, Callable[[_Request], Strategy]] = {
    'ucl': partial(_ucl, blocks=False), 'block_ucl': partial(_ucl, blocks=True),
    'graphical_block_ucl': _graphical, 'ucb': _ucb, 'exp3': _exp3, 'exp3p': _exp3p,
    'exp3s': _exp3s, 'lep': _lep,
}
POLICIES = tuple(_BUILDERS)


def build_bandit(name: str, arms: Arms, start: int | None, given: dict[str, Any],
                 pace: float = 1.0) -> Bandit:
    """On a graph its strategy is a GraphStrategy. With no start, it begins at a random arm."""
    if is_foreign(name):
        return _foreign(name, arms, start or 0, given)
    options = Options(one_of('policy', name, POLICIES), given)
    rng = options.take('seed', None, _generator) or np.random.default_rng()
    if start is None:
        start = int(rng.integers(arms.count))
    noise_std = options.take('noise_std', None, positive, MAX_REWARD)
    request = _Request(arms, options, rng, noise_std, start, pace)
    if name != 'graphical_block_ucl':
        request.batch = options.take('batch', 1 if name == 'block_ucl' else arms.span, whole, 1)
    strategy = _BUILDERS[name](request)
    options.refuse_others()
    if name == 'graphical_block_ucl' or (arms.links is None and request.batch == 1):
        return Bandit(strategy, request.belief, rng)
    return Bandit(Batched(arms, strategy, start, request.batch, request.belief, request.features),
                  IndependentBelief(arms.count, noise_std), rng)


def _foreign(name: str, arms: Arms, start: int, given: dict[str, Any]) -> Bandit:
    """On a graph the way to its choice is walked, and it is told what is read on that too."""
    options = {key: value for key, value in given.items() if value is not None} | options_in(name)
    offered = {'start': arms.names[start], **{key: options.pop(key, None) for key in (
        'seed', 'noise_std', 'horizon', 'reward_range')}}
    batch = whole('batch', options.pop('batch', 1), 1)
    transit_rewards = one_of('transit_rewards', options.pop('transit_rewards', True), (True, False))
    strategy: Strategy = Foreign(construct(name, arms, offered, options), arms, transit_rewards)
    if arms.links is not None:
        strategy = Batched(arms, strategy, start, batch, None, None)
    return Bandit(strategy, IndependentBelief(arms.count, offered['noise_std']),
                  np.random.default_rng(0))


def _generator(name: str, seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f'{name} must be a whole number from 0 up, not {seed!r}') from None
