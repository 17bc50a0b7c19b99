"""Plays a policy against Gaussian arms or a table of rewards, a block at a time."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._bandits.arms import Arms
from .._bandits.bandit import Bandit
from .._bandits.options import cost_table, finite_array, per_arm
from .._bandits.policies.foreign import Foreign, check_methods
from .._bandits.policy import Policy
from .._checks import MAX_REWARD, InputError, number, whole

_MAX_STEPS = 100_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """One value a step: the arm's position in `Policy.arms`, and three running totals.

    `regret` is against the best single arm up to each step, from the means or the table.
    """

    arms: np.ndarray
    regret: np.ndarray
    switches: np.ndarray
    cost: np.ndarray


def simulate(policy: Any, rewards: Any, steps: int | None = None, *, noise_std: float = 0.0,
             costs: Any = None, seed: Any = None, graph: Any = None) -> Run:
    """`rewards` is each arm's mean, or a table [step, arm]; Gaussian noise is added to either.

    The policy may be any object with `next_arm` and `observe`. Its arms are its `arms`, or else the
    keys of `rewards`, or numbers from 0. `costs` is a table [from, to], or `costs(from, to, rng)`
    for random ones. A move that is no edge of the `graph` is refused. That is by default the
    policy's own `graph` or `arms`, if one of those is a graph.
    """
    if graph is None:
        own = (getattr(policy, name, None) for name in ('graph', 'arms'))
        graph = next((each for each in own if hasattr(each, 'has_edge')), None)
    elif not hasattr(graph, 'has_edge'):
        raise InputError(f'graph must be a networkx graph, not {graph!r}')
    if not isinstance(policy, Policy):
        policy = _adopted(policy, rewards, graph)
    names = policy.arms
    rng = np.random.default_rng(seed)
    table = _table(rewards, policy)
    if steps is None and table.ndim == 1:
        raise InputError('steps is needed when rewards holds one mean an arm')
    steps = whole('steps', len(table) if steps is None else steps, 1, _MAX_STEPS)
    if table.ndim == 2 and steps > len(table):
        raise InputError(f'steps is {steps}, but the table of rewards has {len(table)} rows')
    cost_of = _cost_function(costs, policy)
    noise_std = number('noise_std', noise_std, 0, MAX_REWARD)
    chosen, lengths = _play(policy, table, steps, noise_std, rng, graph)

    arms = np.repeat(chosen, lengths)
    if table.ndim == 1:
        regret = (table.max() - table[arms]).cumsum()
    else:
        regret = table[:steps].cumsum(axis=0).max(axis=1) - table[np.arange(steps), arms].cumsum()
    switched = np.diff(arms, prepend=arms[0]) != 0
    paid = np.zeros(steps)
    if cost_of:
        for step in switched.nonzero()[0]:
            paid[step] = number('a cost', cost_of(names[arms[step - 1]], names[arms[step]], rng), 0)
    return Run(arms, regret, switched.cumsum(), paid.cumsum())


def _adopted(policy: Any, rewards: Any, graph: Any) -> Policy:
    check_methods(policy)
    names = getattr(policy, 'arms', graph)
    if not isinstance(names, Collection):
        names = (rewards if isinstance(rewards, Mapping)
                 else range(np.atleast_1d(finite_array('rewards', rewards)).shape[-1]))
    arms = Arms(list(names))
    return Policy(type(policy).__name__, arms,
                  Bandit(Foreign(policy, arms), None, np.random.default_rng(0)))


def _play(policy: Policy, table: np.ndarray, steps: int, noise_std: float,
          rng: np.random.Generator, graph: Any) -> tuple[list[int], list[int]]:
    """A block's pulls are observed as their mean, which is all that a policy uses of them."""
    index_of = policy._arms.indices
    means = table.tolist() if table.ndim == 1 else None
    chosen: list[int] = []
    lengths = []
    step = 0
    noise: list[float] = []
    while step < steps:
        arm, pulls = policy.next_block()
        index = index_of[arm]
        if graph is not None and chosen and chosen[-1] != index:
            last = policy.arms[chosen[-1]]
            if not graph.has_edge(last, arm):
                raise InputError(f'at step {step} the policy moves from {last!r} to {arm!r}, which '
                                 'is no edge of the graph')
        pulls = min(pulls, steps - step)
        if means:
            mean = means[index]
        else:
            mean = (table.item(step, index) if pulls == 1
                    else float(table[step:step + pulls, index].mean()))
        noise = noise or (noise_std * rng.standard_normal(1024)).tolist()
        policy.observe(arm, mean + noise.pop() * pulls ** -0.5, pulls)
        chosen.append(index)
        lengths.append(pulls)
        step += pulls
    return chosen, lengths


def _table(rewards: Any, policy: Policy) -> np.ndarray:
    if isinstance(rewards, Mapping):
        return per_arm('rewards', rewards, policy._arms)
    table = finite_array('rewards', rewards)
    count = len(policy.arms)
    if table.ndim not in (1, 2) or table.shape[-1] != count:
        raise InputError(f'rewards must be {count} means or a table of {count} columns, not the '
                         f'shape {table.shape}')
    return table


def _cost_function(costs: Any, policy: Policy) -> Callable[..., float] | None:
    if costs is None or callable(costs):
        return costs
    table = cost_table(costs, len(policy.arms))
    index_of = policy._arms.indices
    return lambda origin, target, _: table[index_of[origin], index_of[target]]
