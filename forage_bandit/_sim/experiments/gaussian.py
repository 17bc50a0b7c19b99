"""Srivastava, Reverdy and Leonard, sections II to IV: regret, switches and transition costs."""

from functools import partial

import networkx as nx
import numpy as np

from ... import bounds
from ..._bandits.policy import make_policy
from ..bandit import simulate
from .figure import Curve, Figure, Panel, Repeat, bound, finding, measured

_MEANS = [0.0, 1.5, 0.5, 2.5, 1.0, 0.25, 2.0, 1.25, 3.0]
_NOISE = 1.0
_TIMES = np.geomspace(10, 100_000, 33).round().astype(int)
_LOG_LOG = np.log(np.log(_TIMES))
_TENFOLD = 8  # times
_GRAPHS = {'complete': nx.complete_graph(9), 'line': nx.path_graph(9),
           'grid': nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3))}
_RISE = np.arange(9) - np.arange(9)[:, None]
_COSTS = np.where(_RISE > 0, 2.0, -1.0) * _RISE  # uphill costs double


def _trial(name: str, arms: int | nx.Graph, seed: int) -> np.ndarray:
    policy = make_policy(name, arms, prior='flat', noise_std=_NOISE, seed=[seed, 0])
    run = simulate(policy, _MEANS, int(_TIMES[-1]), noise_std=_NOISE, seed=[seed, 1],
                   costs=lambda origin, target, rng: rng.exponential(_COSTS[origin, target]))
    return np.array([run.regret, run.switches, run.cost])[:, _TIMES - 1]


def _curves(repeat: Repeat, label: str, name: str, arms: int | nx.Graph,
            runs: int) -> tuple[Curve, Curve, Curve]:
    results = np.array(repeat(label, partial(_trial, name, arms), runs))
    return (measured(label, _TIMES, results[:, 0]), measured(label, _LOG_LOG, results[:, 1]),
            measured(label, _LOG_LOG, results[:, 2]))


def _growth(what: str, curve: Curve) -> str:
    added = np.diff(curve.y[::_TENFOLD])[1:]
    return f'{curve.label}: {what} added by each tenfold T from 100: ' + ', '.join(
        f'{each:,.1f}' for each in added)


def _switch_bound(label: str, moves: int) -> Curve:
    """Every switch arrives at or leaves a worse arm, and takes at most `moves` steps."""
    gaps = [max(_MEANS) - mean for mean in _MEANS if mean < max(_MEANS)]
    return Curve(label, _LOG_LOG, np.array([moves * (1 + 2 * sum(
        bounds.block_ucl_switches(gap, _NOISE, time) for gap in gaps)) for time in _TIMES]))


def blocks(repeat: Repeat) -> Figure:
    plain = _curves(repeat, 'UCL', 'ucl', len(_MEANS), 60)
    block = _curves(repeat, 'Block UCL', 'block_ucl', len(_MEANS), 200)
    least, plain_most, block_most = (
        bound(label, _TIMES, partial(function, _MEANS, _NOISE)) for label, function in (
            ('Lai-Robbins', bounds.lai_robbins_regret), ("UCL's bound", bounds.ucl_regret),
            ('Theorem 1(iii)', bounds.block_ucl_regret)))
    switches = _switch_bound('Theorem 1(ii)', 1)
    cost = Curve('Theorem 1(iii)', _LOG_LOG, np.array(
        [bounds.block_ucl_cost(_MEANS, _NOISE, time, _COSTS) for time in _TIMES]))
    return Figure([
        Panel('Regret', 'T', 'regret', [plain[0], block[0], least, plain_most, block_most], 'log'),
        Panel('Switches', 'log log T', 'switches', [plain[1], block[1], switches], y_scale='log'),
        Panel('Random, asymmetric transition costs', 'log log T', 'cost',
              [plain[2], block[2], cost], y_scale='log'),
    ], [finding('regret', plain[0], plain_most), finding('regret', block[0], block_most),
        finding('switches', plain[1]), finding('switches', block[1], switches),
        finding('cost', plain[2]), finding('cost', block[2], cost),
        _growth('regret', block[0]), _growth('switches', block[1])])


def graphs(repeat: Repeat) -> Figure:
    regrets, switches, _ = zip(*(_curves(repeat, label, 'graphical_block_ucl', graph, 200)
                                 for label, graph in _GRAPHS.items()), strict=True)
    most = bound('Theorem 2(ii)', _TIMES, partial(bounds.graphical_regret, _MEANS, _NOISE))
    moves = _switch_bound("Theorem 1(ii), times the line's length", len(_MEANS) - 1)
    return Figure([
        Panel('Regret grows as log T', 'T', 'regret', list(regrets), 'log'),
        Panel('Moves grow as log log T', 'log log T', 'moves', list(switches)),
        Panel('Regret beside its bound', 'T', 'regret', [*regrets, most], 'log', 'log'),
        Panel('Moves beside their bound', 'log log T', 'moves', [*switches, moves], y_scale='log'),
    ], [*(finding('regret', curve, most) for curve in regrets),
        *(_growth('regret', curve) for curve in regrets),
        *(_growth('moves', curve) for curve in switches)])
