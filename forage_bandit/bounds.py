"""The bounds of both papers, as published; docs/algorithms.md lists the misprints corrected.

A `gap` is the best arm's mean less another's. Logarithms are natural. Of several best arms, all
count as best. The worst-case bounds are for rewards in [0, 1].
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._bandits.options import cost_table, finite_array
from ._bandits.papers.schedule import K
from ._checks import MAX_REWARD, InputError, number, one_of, positive, whole

__all__ = ['block_ucl_constants', 'block_ucl_cost', 'block_ucl_pulls', 'block_ucl_regret',
           'block_ucl_switches', 'exp3_doubling_regret', 'exp3_regret', 'exp3p_regret',
           'exp3s_regret', 'graphical_pulls', 'graphical_regret', 'lai_robbins_regret',
           'lep_regret', 'ucl_regret', 'worst_case_means', 'worst_case_regret']

_BETA = 1.02
_LN2 = math.log(2)


def _gaps(means: Sequence[float]) -> list[float]:
    values = finite_array('means', means)
    if values.ndim != 1 or not len(values):
        raise InputError(f'means must hold one number an arm, not the shape {values.shape}')
    return (values.max() - values).tolist()


def _logs(horizon: float) -> tuple[float, float]:
    log = math.log(number('horizon', horizon, 2))
    return log, math.log(log)


def _difficulty(gap: float, noise_std: float) -> float:
    ratio = 2 * _BETA * positive('noise_std', noise_std, MAX_REWARD) / positive('gap', gap)
    return number('noise_std over a gap', ratio, 0, MAX_REWARD) ** 2


def _size(arms: int, horizon: int) -> tuple[int, int]:
    return whole('arms', arms, 1, MAX_REWARD), whole('horizon', horizon, 1, MAX_REWARD)


def lai_robbins_regret(means: Sequence[float], noise_std: float, horizon: float) -> float:
    """The leading term of the least regret on Gaussian arms; it binds only as T grows."""
    variance = positive('noise_std', noise_std, MAX_REWARD) ** 2
    log = math.log(number('horizon', horizon, 1))
    return sum(2 * variance / gap for gap in _gaps(means) if gap) * log


def ucl_regret(means: Sequence[float], noise_std: float, horizon: float) -> float:
    """UCL's expected regret with the flat prior (section II-B)."""
    log, loglog = _logs(horizon)
    return sum(gap * (_difficulty(gap, noise_std) * (2 * log + 1 - _LN2 - loglog)
                      + 2 / K * (log + 1) + 1) for gap in _gaps(means) if gap)


def block_ucl_constants(gap: float, noise_std: float) -> tuple[float, float, float]:
    """Gamma 1, 2 and 3 of Theorem 1; the last without the paper's stray factor."""
    difficulty = _difficulty(gap, noise_std)
    loglog2 = math.log(_LN2)
    first = 2 * difficulty + 1 / _LN2 + 2 / K
    second = difficulty * (1 - _LN2) + 2 + (8 + 2 * _LN2) / K
    third = first * _LN2 * (2 - loglog2) + (second - difficulty * loglog2) * (1 + math.pi ** 2 / 6)
    return first, second, third


def block_ucl_pulls(gap: float, noise_std: float, horizon: float) -> float:
    """Theorem 1(i): the expected pulls of a worse arm."""
    first, second, _ = block_ucl_constants(gap, noise_std)
    log, loglog = _logs(horizon)
    return first * log - _difficulty(gap, noise_std) * loglog + second


def block_ucl_switches(gap: float, noise_std: float, horizon: float) -> float:
    """Theorem 1(ii): the expected arrivals at a worse arm."""
    first, _, third = block_ucl_constants(gap, noise_std)
    return first * _LN2 * _logs(horizon)[1] + third


def block_ucl_regret(means: Sequence[float], noise_std: float, horizon: float) -> float:
    """Theorem 1(iii): the expected regret."""
    return sum(gap * block_ucl_pulls(gap, noise_std, horizon) for gap in _gaps(means) if gap)


def block_ucl_cost(means: Sequence[float], noise_std: float, horizon: float, costs: Any) -> float:
    """Theorem 1(iii): the expected transition cost, from the expected `costs[from][to]`."""
    gaps = _gaps(means)
    table = cost_table(costs, len(means))
    if gaps.count(0) > 1:
        raise InputError('the cost has no such bound with two best arms')
    np.fill_diagonal(table, 0)
    dearest = np.maximum(table, table.T).max(axis=1).tolist()
    at_best = dearest[gaps.index(0)]
    return at_best + sum((cost + at_best) * block_ucl_switches(gap, noise_std, horizon)
                         for gap, cost in zip(gaps, dearest, strict=True) if gap)


def _transits(gaps: list[float], noise_std: float, horizon: float) -> float:
    return 1 + 2 * sum(block_ucl_switches(gap, noise_std, horizon) for gap in gaps if gap)


def graphical_pulls(means: Sequence[float], noise_std: float, horizon: float, arm: int) -> float:
    """Theorem 2(i): the expected pulls of a worse arm, in transit too."""
    gaps = _gaps(means)
    gap = gaps[whole('arm', arm, 0, len(gaps) - 1)]
    return block_ucl_pulls(gap, noise_std, horizon) + _transits(gaps, noise_std, horizon)


def graphical_regret(means: Sequence[float], noise_std: float, horizon: float) -> float:
    """Theorem 2(ii): the expected regret on any strongly connected graph."""
    gaps = _gaps(means)
    return (block_ucl_regret(means, noise_std, horizon)
            + sum(gaps) * _transits(gaps, noise_std, horizon))


def exp3_regret(arms: int, horizon: int, gamma: float | None = None,
                best_return: float | None = None) -> float:
    """Theorem 1 for a given `gamma`, with the horizon as the default return; else Corollary 2."""
    count, steps = _size(arms, horizon)
    if gamma is None:
        return 2 * math.sqrt((math.e - 1) * steps * count * math.log(count))
    best = steps if best_return is None else number('best_return', best_return, 0, steps)
    return (math.e - 1) * positive('gamma', gamma, 1) * best + count * math.log(count) / gamma


def exp3_doubling_regret(arms: int, horizon: int) -> float:
    """Exp3 restarted in epochs that double, at any horizon."""
    return exp3_regret(arms, horizon) * math.sqrt(2) / (math.sqrt(2) - 1)


def exp3p_regret(arms: int, horizon: int, delta: float = 0.05, tuning: str = 'auer') -> float:
    """What the regret stays below with probability 1 - delta."""
    count, steps = _size(arms, horizon)
    log = math.log(count / positive('delta', delta, 1))
    if one_of('tuning', tuning, ('auer', 'tight')) == 'tight':
        return 5.15 * math.sqrt(count * steps * log)
    log += math.log(steps)
    return (4 * math.sqrt(count * steps) * (math.sqrt(log) + math.sqrt(5 / 3 * math.log(count)))
            + 8 * log)


def exp3s_regret(arms: int, horizon: int, hardness: int, gamma: float | None = None,
                 alpha: float | None = None) -> float:
    """Against any sequence of arms with up to `hardness` segments; by default as tuned to it."""
    count, steps = _size(arms, horizon)
    share = 1 / steps if alpha is None else positive('alpha', alpha, 1)
    learning = count * (whole('hardness', hardness, 1) * math.log(count / share)
                        + math.e * share * steps)
    mixing = (math.e - 1) * steps
    if gamma is None:
        return 2 * math.sqrt(learning * mixing)
    return learning / positive('gamma', gamma, 1) + gamma * mixing


def lep_regret(arms: int, horizon: int, approximation_error: float = 0.0,
               margin: bool = False) -> float:
    """Against the best arm of every round, with the default step size."""
    count, steps = _size(arms, horizon)
    return (number('approximation_error', approximation_error, 0)
            + count * math.sqrt((4 if margin else count + 2) * steps))


def worst_case_regret(arms: int, horizon: int) -> float:
    """Theorem 3: no policy has less expected regret on `worst_case_means`."""
    count, steps = _size(whole('arms', arms, 2), horizon)
    return min(math.sqrt(count * steps), steps) / 20


def worst_case_means(arms: int, horizon: int, seed: Any = None) -> np.ndarray:
    """Theorem 3's Bernoulli arms: all pay with probability 1/2, but a random one a little more."""
    count, steps = _size(whole('arms', arms, 2), horizon)
    means = np.full(count, 0.5)
    means[np.random.default_rng(seed).integers(count)] += min(math.sqrt(count / steps), 1) / 4
    return means
