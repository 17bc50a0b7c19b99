"""Builds each policy from its options."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._checks import number, one_of, positive, whole
from .arms import Arms
from .batching import Batched, NearbyReadings
from .beliefs import Belief, IndependentBelief, JointBelief
from .chooser import Chooser
from .exp3 import Exp3, Exp3P, Exp3S, exp3_gamma, exp3s_gamma
from .field_belief import FieldBelief
from .goals import GainPerStep, GoalChoice, HighestLimit
from .graphical import GraphicalBlockUcl, Rules
from .lep import Features, Lep
from .options import Options, covariance, finite_array, interval, per_arm
from .ucb import Ucb
from .ucl import Ucl

PRIORS = ('flat', 'independent', 'correlated')
_DEFAULT_HORIZON = 10_000


@dataclass
class _Order:
    """What every builder is given."""

    arms: Arms
    options: Options
    rng: np.random.Generator
    noise_std: float | None
    start: int
    batch: int = 1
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


def _belief(order: _Order, prior: str) -> Belief:
    arms, options, noise_std = order.arms, order.options, order.noise_std
    if prior == 'flat' or (prior == 'correlated' and arms.links is None
                           and 'prior_covariance' not in options):
        return IndependentBelief(arms.count, noise_std)
    mean = options.take('prior_mean', np.zeros(arms.count), per_arm, arms)
    if prior == 'correlated' and 'prior_covariance' not in options:
        return FieldBelief(arms.links, noise_std, mean, options.take('prior_std', None, positive),
                           options.take('length_scale', None, number, 0.1, 100),
                           options.take('half_life', None, number, 8), _exponent(options, True))
    if noise_std is None:
        raise ValueError("noise_std is needed to weigh readings against a prior of one's own")
    if prior == 'correlated':
        return JointBelief(noise_std, mean,
                           options.take('prior_covariance', None, covariance, arms.count))
    deviations = options.take('prior_std', None, per_arm, arms)
    if deviations is None or (deviations <= 0).any():
        raise ValueError("prior='independent' needs a prior_std above 0")
    return IndependentBelief(arms.count, noise_std, mean, (noise_std / deviations) ** 2)


def _exponent(options: Options, learnt: bool = False) -> float:
    return options.take('exponent', 0.5 if learnt else 1.0, number, 0.1, 10)


def _ucl(order: _Order, blocks: bool) -> Chooser:
    belief = _belief(order, _prior(order.options, 'flat'))
    return Ucl(belief, order.rng, _exponent(order.options, isinstance(belief, FieldBelief)), blocks)


def _graphical(order: _Order) -> Chooser:
    options = order.options
    belief = _belief(order, _prior(options, 'correlated'))
    learnt = isinstance(belief, FieldBelief)  # the paper's rules go with every other belief
    choice: GoalChoice
    if options.take('goal_choice', 'gain' if learnt else 'limit', one_of,
                    ('gain', 'limit')) == 'gain':
        choice = GainPerStep(order.arms.count, order.rng, order.rounds(None),
                             belief.half_life if isinstance(belief, FieldBelief) else None)
    else:
        choice = HighestLimit(order.rng, options.choice('ties', 'random', 'nearest') == 'nearest')
    clock = options.take('clock', 'elapsed' if learnt else 'goal', one_of, ('goal', 'elapsed'))
    rules = Rules(_exponent(options, learnt), clock == 'elapsed',
                  options.choice('transit_rewards', True, False),
                  options.choice('leave_early', learnt, not learnt))
    return GraphicalBlockUcl(order.arms, belief, order.start, choice, rules)


def _ucb(order: _Order) -> Chooser:
    low, high = order.reward_range()
    return Ucb(order.arms.count, order.rng, order.options.take('alpha', 2.0, positive), high - low)


def _exp3(order: _Order) -> Chooser:
    count, rounds = order.arms.count, order.rounds(None)
    gamma = order.gamma() or (rounds and exp3_gamma(count, rounds))
    return Exp3(count, order.rng, order.reward_range(), gamma)


def _exp3p(order: _Order) -> Chooser:
    options = order.options
    return Exp3P(order.arms.count, order.rng, order.reward_range(), order.gamma(), order.rounds(),
                 options.take('delta', 0.05, positive, 1),
                 options.choice('tuning', 'auer', 'tight') == 'tight')


def _exp3s(order: _Order) -> Chooser:
    count, rounds, options = order.arms.count, order.rounds(), order.options
    tuned = exp3s_gamma(count, rounds, options.take('hardness', None, whole, 1))
    return Exp3S(count, order.rng, order.reward_range(), order.gamma() or tuned,
                 options.take('alpha', 1 / rounds, positive, 1))


def _feature_source(name: str, value: Any) -> Features:
    if callable(value):
        return value
    table = finite_array(name, value)
    return (lambda round_: table[round_ % len(table)]) if table.ndim == 3 else (lambda _: table)


def _lep(order: _Order) -> Chooser:
    count, rounds, options = order.arms.count, order.rounds(), order.options
    features = options.take('features', None, _feature_source)
    if features is None and order.arms.links is not None:
        features = order.features = NearbyReadings(order.arms, order.reward_range())
    margin = options.choice('margin', False, True)
    eta = options.take('eta', (rounds * (4 if margin else count + 2)) ** -0.5, positive)
    return Lep(count, order.rng, order.reward_range(), features or (lambda _: np.ones((count, 1))),
               eta, margin * eta * count / 2)


_BUILDERS: dict[str, Callable[[_Order], Chooser]] = {
    'ucl': partial(_ucl, blocks=False), 'block_ucl': partial(_ucl, blocks=True),
    'graphical_block_ucl': _graphical, 'ucb': _ucb, 'exp3': _exp3, 'exp3p': _exp3p,
    'exp3s': _exp3s, 'lep': _lep,
}
POLICIES = tuple(_BUILDERS)


def build_chooser(name: str, arms: Arms, start: int | None, given: dict[str, Any]) -> Chooser:
    """The named policy; on a graph it is a Walker. With no start, it begins at a random arm."""
    options = Options(one_of('policy', name, POLICIES), given)
    rng = options.take('seed', None, _generator) or np.random.default_rng()
    if start is None:
        start = int(rng.integers(arms.count))
    order = _Order(arms, options, rng, options.take('noise_std', None, positive), start)
    if name != 'graphical_block_ucl':
        order.batch = options.take('batch', 1 if name == 'block_ucl' else arms.span, whole, 1)
    chooser = _BUILDERS[name](order)
    options.refuse_others()
    if name == 'graphical_block_ucl' or (arms.links is None and order.batch == 1):
        return chooser
    return Batched(arms, chooser, start, order.batch, order.noise_std, order.features)


def _generator(name: str, seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f'{name} must be a whole number from 0 up, not {seed!r}') from None
