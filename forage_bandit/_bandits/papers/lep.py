"""Lep, the linear evaluation player (Cesa-Bianchi, section 6)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._checks import InputError
from ..policies.base import Memory
from .randomised import Randomised

Features = Callable[[int], Any]


class FeatureTable:
    """Features that are given as [arm, feature], or as [round, arm, feature] and repeat."""

    def __init__(self, table: np.ndarray) -> None:
        self._table = table if table.ndim == 3 and len(table) else table[None]

    def __call__(self, round_: int) -> np.ndarray:
        return self._table[round_ % len(self._table)]


class Lep(Randomised):
    """`features(round)`, with rounds from 0, gives one vector an arm, none longer than 1."""

    def __init__(self, count: int, rng: np.random.Generator, reward_range: tuple[float, float],
                 features: Features, eta: float, margin: float) -> None:
        super().__init__(count, rng, reward_range)
        self._source = features
        self._eta = eta
        self._margin = margin
        self._weights: np.ndarray | None = None
        self._round: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def _features(self) -> np.ndarray:
        features = np.array(self._source(self._rounds), float)
        width = features.shape[-1:] if self._weights is None else self._weights.shape[1:]
        if features.shape != (self._count, *width) or features.ndim != 2:
            raise InputError(f'features must hold one vector for each of {self._count} arms, '
                             f'always of one length, not the shape {features.shape}')
        if not (np.einsum('ad,ad->a', features, features) <= 1 + 1e-9).all():
            raise InputError('features must be finite vectors no longer than 1')
        return features

    def _open_round(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The round's features, estimates and probabilities."""
        if self._round is None:
            features = self._features()
            if self._weights is None:
                self._weights = np.zeros_like(features)
            estimates = np.einsum('ad,ad->a', self._weights, features)
            gaps = estimates.max() - estimates
            chances = 1 / (self._count + 2 * gaps / self._eta)
            # This comes first, so that asking for the probabilities changes no draw.
            self._draw_ahead()
            tied = (gaps == 0).nonzero()[0]
            chances[tied[self._rng.integers(len(tied))]] += 1 - chances.sum()
            self._round = features, estimates, chances
        return self._round

    def probabilities(self) -> np.ndarray:
        return self._open_round()[2].copy()

    def _update(self, arm: int, reward: float) -> None:
        features, estimates, chances = self._open_round()
        error = reward - estimates[arm]
        if abs(error) > estimates.max() - estimates[arm] + self._margin:
            assert self._weights is not None
            self._weights[arm] += math.copysign(self._eta / chances[arm], error) * features[arm]
        self._rounds += 1
        self._round = None

    def memory(self) -> Memory:
        columns = [] if self._weights is None else list(self._weights.T.copy())
        return super().memory() | Memory({}, {f'w{i}': c for i, c in enumerate(columns)})

    def recall(self, memory: Memory) -> None:
        super().recall(memory)
        self._weights = self._round = None
        self._weights = np.column_stack([memory.columns.get(f'w{i}', np.zeros(self._count))
                                         for i in range(self._features().shape[1])])
