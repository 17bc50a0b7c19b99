"""The local maxima of a field, and how clearly each stands apart from the higher ones."""

from typing import NamedTuple

import numpy as np


class Summits(NamedTuple):
    """An entry for each local maximum, the highest first."""

    arms: np.ndarray
    rises: np.ndarray  # Its prominence: the height above the pass to a higher summit, or infinity.
    clarities: np.ndarray  # That rise in standard deviations.
    saddles: np.ndarray  # The two ends of the step that crosses the pass, the lower first.


def summits(steps: np.ndarray, means: np.ndarray, deviations: np.ndarray,
            among: np.ndarray) -> Summits:
    """`steps` holds the two ends of every way, in both directions.

    A way to a higher summit must stay `among` the given arms.
    """
    ranked = np.flatnonzero(among)
    ranked = ranked[means[ranked].argsort(kind='stable')]
    rank = np.full(len(means), -1)
    rank[ranked] = np.arange(len(ranked))
    a, b = rank[steps]  # From here on, an arm goes by its rank.
    uphill = (a >= 0) & (a < b)
    a = a[uphill]
    b = b[uphill]
    top = np.arange(len(ranked))
    np.maximum.at(top, a, b)
    while (top != top[top]).any():
        top = top[top]
    # The passes between the basins are flooded from the highest down, and each joins two of them.
    border = np.flatnonzero(top[a] != top[b])
    border = border[np.argsort(-a[border])]
    _, first = np.unique(top[a[border]] * len(ranked) + top[b[border]], return_index=True)
    passes = border[np.sort(first)]
    a = a[passes]
    b = b[passes]
    joined: dict[int, int] = {}
    crossing = np.full(len(ranked), -1)  # For each summit, the step that crosses its pass.
    for step, (low, high) in enumerate(zip(top[a].tolist(), top[b].tolist(), strict=True)):
        low, high = sorted((_highest_joined(joined, low), _highest_joined(joined, high)))
        if low != high:
            joined[low] = high
            crossing[low] = step
    tops = np.flatnonzero(top == np.arange(len(top)))[::-1]
    arms = ranked[tops]
    has_pass = crossing[tops] >= 0
    saddles = np.column_stack([arms, arms])
    saddles[has_pass] = ranked[np.column_stack([a, b])[crossing[tops[has_pass]]]]
    rises = np.where(has_pass, means[arms] - means[saddles[:, 0]], np.inf)
    spreads = np.maximum(np.hypot(deviations[arms], deviations[saddles[:, 0]]), 1e-300)
    with np.errstate(over='ignore', invalid='ignore'):
        return Summits(arms, rises, np.where(has_pass, rises / spreads, np.inf), saddles)


def _highest_joined(joined: dict[int, int], summit: int) -> int:
    """The root of a union-find. Halving its paths saves quadratic time on a rough field."""
    while summit in joined:
        joined[summit] = joined.get(joined[summit], joined[summit])
        summit = joined[summit]
    return summit
