"""The local maxima of a field, and how clearly each stands apart from the higher ones."""

import math
from typing import NamedTuple

import numpy as np


class Summit(NamedTuple):
    arm: int
    rise: float  # Above the pass that leads to a higher summit. It is infinite if there is none.
    clarity: float  # That rise in standard deviations.
    saddle: tuple[int, int]  # The two ends of the step that crosses the pass, the lower first.


def summits(steps: np.ndarray, means: np.ndarray, deviations: np.ndarray,
            among: np.ndarray) -> list[Summit]:
    """The highest comes first. `steps` holds the two ends of every way, in both directions.

    A way to a higher summit must stay `among` the given arms.
    """
    ranked = np.flatnonzero(among)
    ranked = ranked[means[ranked].argsort(kind='stable')]
    rank = np.full(len(means), -1)
    rank[ranked] = np.arange(len(ranked))
    a, b = rank[steps]  # From here on, an arm goes by its rank.
    uphill = (a >= 0) & (a < b)
    a, b, top = a[uphill], b[uphill], np.arange(len(ranked))
    np.maximum.at(top, a, b)
    while (top != top[top]).any():
        top = top[top]
    # The passes between the basins are flooded from the highest down, and each joins two of them.
    border = np.flatnonzero(top[a] != top[b])
    border = border[np.argsort(-a[border])]
    _, first = np.unique(top[a[border]] * len(ranked) + top[b[border]], return_index=True)
    a, b = a[border[np.sort(first)]], b[border[np.sort(first)]]
    joined: dict[int, int] = {}
    passes = {}
    for low, high, *ends in np.column_stack([top[a], top[b], ranked[a], ranked[b]]).tolist():
        while low in joined:
            low = joined[low]
        while high in joined:
            high = joined[high]
        if low != high:
            joined[min(low, high)], passes[min(low, high)] = max(low, high), ends
    found = []
    for each in np.unique(top)[::-1].tolist():
        arm = ranked.item(each)
        saddle, beyond = passes.get(each, (arm, arm))
        rise = means.item(arm) - means.item(saddle) if each in passes else math.inf
        spread = max(math.hypot(deviations.item(arm), deviations.item(saddle)), 1e-300)
        found.append(Summit(arm, rise, rise / spread if each in passes else rise, (saddle, beyond)))
    return found
