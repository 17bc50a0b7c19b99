"""Cesa-Bianchi, sections 3 to 6 and the appendix: reward tables that follow no distribution."""

from functools import partial
from typing import Any

import numpy as np

from ... import bounds
from ..._bandits.policy import make_policy
from ..bandit import simulate
from .figure import Curve, Figure, Panel, Repeat, bound, finding, measured, survival

_ARMS = 5
_STEPS = 20_000
_SEGMENTS = 4
_TIMES = np.linspace(0, _STEPS, 101).astype(int)[1:]
_LEP_STEPS = 10_000
_WIDTH = 4
_DISTORTIONS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3)
_HORIZONS = (30, 100, 300, 1000, 3000, 10_000)


def _gains(name: str, options: dict[str, Any], table: np.ndarray, seed: int) -> np.ndarray:
    run = simulate(make_policy(name, table.shape[1], seed=seed, **options), table)
    return table[np.arange(len(table)), run.arms]


def _regrets(name: str, options: dict[str, Any], table: np.ndarray, best: np.ndarray,
             seed: int) -> np.ndarray:
    """Against the running return `best`."""
    return (best - _gains(name, options, table, seed).cumsum())[_TIMES - 1]


def table_against_ucb(arms: int, steps: int, seed: int) -> np.ndarray:
    """UCB is deterministic, so a table written beforehand can pay every arm but its choice."""
    policy = make_policy('ucb', arms, seed=seed)
    table = np.ones((steps, arms))
    for row in table:
        row[policy.next_arm()] = 0
        policy.observe(policy.next_arm(), 0.0)
    return table


def defeated_ucb(repeat: Repeat) -> Figure:
    table = table_against_ucb(_ARMS, _STEPS, 0)
    table[:, 1:] *= 0.5  # UCB still sees only zeros, and Exp3 has a best arm to find
    best = table.cumsum(axis=0).max(axis=1)
    ucb = measured('UCB', _TIMES, [_regrets('ucb', {}, table, best, 0)] * 2)
    tuned, doubling = (
        measured(label, _TIMES, repeat(label, partial(_regrets, 'exp3', options, table, best), 100))
        for label, options in (('Exp3', {'horizon': _STEPS}), ('Exp3, doubling', {})))
    most = bound('Corollary 2', _TIMES, lambda _: bounds.exp3_regret(_ARMS, _STEPS))
    anytime = bound('bound with doubling', _TIMES, partial(bounds.exp3_doubling_regret, _ARMS))
    return Figure([Panel('A table written against UCB', 'T', 'regret',
                         [ucb, tuned, doubling, most, anytime], y_scale='log')],
                  [finding('regret', ucb), finding('regret', tuned, most),
                   finding('regret', doubling, anytime)])


def tail(repeat: Repeat) -> Figure:
    table = np.full((_STEPS, 2), 0.5)
    # The better arm starts badly.
    table[:_STEPS // 4, 1] = 0.0
    table[_STEPS // 4:, 1] = 1.0
    best = table.cumsum(axis=0).max(axis=1)
    curves = []
    limits = []
    findings = []
    for label, name, tuning in (('Exp3', 'exp3', None), ('Exp3.P', 'exp3p', 'auer'),
                                ('Exp3.P, tight', 'exp3p', 'tight')):
        trial = partial(_regrets, name, {'horizon': _STEPS, 'tuning': tuning}, table, best)
        regrets = np.array(repeat(label, trial, 200))[:, -1]
        curves.append(survival(label, regrets))
        findings.append(f'{label}: mean regret {regrets.mean():,.0f}, standard deviation '
                        f'{regrets.std():,.0f}, 95% below {np.quantile(regrets, 0.95):,.0f}')
        if tuning:
            most = bounds.exp3p_regret(2, _STEPS, 0.05, tuning)
            limits.append(Curve(f'95% bound of {label}', np.full(2, most), np.array([0, 1])))
            findings[-1] += f', bound {most:,.0f}'
    return Figure([Panel('The better arm starts badly', 'regret', 'share of runs with more',
                         curves + limits)], findings)


def switching_table(arms: int, steps: int, segments: int,
                    seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Bernoulli rewards whose best arm changes, and what that sequence of arms is paid."""
    best = np.arange(steps) * segments // steps
    chances = np.where(best[:, None] == np.arange(arms), 0.8, 0.2)
    table = (np.random.default_rng(seed).random(chances.shape) < chances).astype(float)
    return table, table[np.arange(steps), best]


def switching(repeat: Repeat) -> Figure:
    table, best = switching_table(_ARMS, _STEPS, _SEGMENTS, 0)
    plain, shared = (
        measured(label, _TIMES, repeat(label, partial(
            _regrets, name, {'horizon': _STEPS, 'hardness': hardness}, table, best.cumsum()), 60))
        for label, name, hardness in (('Exp3', 'exp3', None), ('Exp3.S', 'exp3s', _SEGMENTS)))
    most = bound("Exp3.S's bound", _TIMES, lambda _: bounds.exp3s_regret(_ARMS, _STEPS, _SEGMENTS))
    return Figure([Panel('The best arm changes three times', 'T', 'regret against that sequence',
                         [plain, shared, most])],
                  [finding('regret', plain), finding('regret', shared, most)])


def linear_rewards(arms: int, steps: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Features [step, arm, feature], and rewards that are exactly linear in them."""
    rng = np.random.default_rng([seed, 1])
    features = rng.random((steps, arms, _WIDTH))
    weights = rng.random((arms, _WIDTH))
    for vectors in (features, weights):
        vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    return features, np.einsum('sad,ad->sa', features, weights)


def _lep_trial(margin: bool, seed: int) -> list[tuple[float, float]]:
    features, linear = linear_rewards(_ARMS, _LEP_STEPS, seed)
    distortion = np.random.default_rng([seed, 2]).uniform(-1, 1, linear.shape)
    results = []
    for size in _DISTORTIONS:
        table = np.clip(linear + size * distortion, 0, 1)
        gains = _gains('lep', {'features': features, 'horizon': _LEP_STEPS, 'margin': margin},
                       table, seed)
        results.append((np.abs(table - linear).sum(), table.max(axis=1).sum() - gains.sum()))
    return results


def approximation(repeat: Repeat) -> Figure:
    curves = []
    limits = []
    findings = []
    for label, margin in (('Lep', False), ('Lep with a margin', True)):
        errors, regrets = np.array(repeat(label, partial(_lep_trial, margin), 12)).T
        curve = measured(label, errors.mean(axis=1), regrets.T)
        limit = bound(f'bound of {label}', curve.x,
                      partial(bounds.lep_regret, _ARMS, _LEP_STEPS, margin=margin))
        curves.append(curve)
        limits.append(limit)
        findings += [f'{label}: regret {curve.y[at]:,.0f} at A = {curve.x[at]:,.0f}, '
                     f'bound {limit.y[at]:,.0f}' for at in (0, -1)]
    return Figure([Panel('Rewards less and less linear', 'approximation error A, at most',
                         'regret against the best of every round', curves + limits)], findings)


def _bernoulli_trial(name: str, seed: int) -> list[float]:
    regrets = []
    for steps in _HORIZONS:
        rng = np.random.default_rng([seed, steps])
        means = bounds.worst_case_means(_ARMS, steps, rng)
        options = {'exp3': {'horizon': steps}, 'ucl': {'noise_std': 0.5}}.get(name, {})
        run = simulate(make_policy(name, _ARMS, seed=seed, **options),  # type: ignore[arg-type]
                       rng.random((steps, _ARMS)) < means)
        regrets.append((means.max() - means[run.arms]).sum())
    return regrets


def lower_bound(repeat: Repeat) -> Figure:
    curves = [measured(name, _HORIZONS, repeat(name, partial(_bernoulli_trial, name.lower()), 60))
              for name in ('UCB', 'UCL', 'Exp3')]
    least = bound('Theorem 3', _HORIZONS, partial(bounds.worst_case_regret, _ARMS))
    return Figure([Panel('Bernoulli arms chosen for each horizon', 'T', 'regret', [*curves, least],
                         'log', 'log')], [finding('regret', curve, least) for curve in curves])
