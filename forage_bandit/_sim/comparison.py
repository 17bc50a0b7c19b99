"""Policies and baselines on one floor and field. Every step is one reading and at most one move."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._bandits.arms import Arms
from .._bandits.policies.foreign import is_foreign
from .._bandits.policy import Policy, make_policy
from .._checks import InputError
from .._maps.patches import PatchCells
from .baselines import BASELINES, Baseline
from .fields import Field, FieldSettings
from .survey import make_field

_AT_PEAK = 0.15  # of the peak's height above the average


@dataclass(frozen=True)
class Result:
    """`regret` is a running total, in which a step on an average patch costs 1."""

    regret: np.ndarray
    found: bool
    distance: float

    def summary(self) -> dict[str, Any]:
        return {'regret': self.regret[-1], 'found': self.found, 'metres': self.distance}


@dataclass(frozen=True)
class Comparison:
    """Each seed has its own start and sources, the same for all. A step lasts one second."""

    patches: PatchCells
    field: FieldSettings
    steps: int

    def play(self, name: str, options: dict[str, Any], seed: int) -> Result:
        field = make_field(replace(self.field, seed=seed), self.patches)
        points = self.patches.waypoints
        rng = np.random.default_rng([seed, 2])
        truth = field.means(points)
        epoch = 0
        trail = [int(rng.integers(len(points)))]
        player = self._player(name, options, field, truth, trail[0], seed)
        losses = []
        with warnings.catch_warnings():
            warnings.filterwarnings('ignore', 'the reward .* is outside reward_range')
            for step in range(self.steps):
                if field.epoch(step) != epoch or not step:
                    epoch = field.epoch(step)
                    truth = field.means(points, step)
                    shortfalls = (truth.max() - truth) / (truth.max() - truth.mean() or 1.0)
                arm = player.next_arm()
                player.observe(arm, float(truth[arm] + field.noise(tuple(points[arm]), rng)))
                trail.append(arm)
                losses.append(shortfalls[arm])
        return Result(np.cumsum(losses), bool(np.median(losses[-self.steps // 5:]) < _AT_PEAK),
                      float(np.linalg.norm(np.diff(points[trail], axis=0), axis=1).sum()))

    def _player(self, name: str, options: dict[str, Any], field: Field, truth: np.ndarray,
                start: int, seed: int) -> Policy | Baseline:
        graph = self.patches.to_graph()
        noise_std = field.noise_std or 1e-9
        if name in BASELINES:
            if options:
                raise InputError(f'{name} takes no options')
            return BASELINES[name](Arms.of(graph), start, noise_std, truth,
                                   np.random.default_rng([seed, 4]))
        told: dict[str, Any] = {'noise_std': noise_std, 'seed': [seed, 4]}
        if 'ucl' not in name or is_foreign(name):
            told['reward_range'] = truth.min() - noise_std, truth.max() + noise_std
            told['horizon'] = None if name == 'ucb' else self.steps
        return make_policy(name, graph, start=start, **told | options)
