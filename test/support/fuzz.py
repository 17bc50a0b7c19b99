"""Edits of stored data, as a slip of the hand or another program might make them."""

import copy
import math

from hypothesis import strategies as st

DELETE = object()
VALUES = (DELETE, None, True, 0, -1, 0.5, 1e9, -1e99, 1e300, 10 ** 400, math.nan, math.inf, '', 'x',
          [], [0], [[1, 2]], {}, {'a': 1})
edits = st.tuples(st.lists(st.integers(0, 10_000), min_size=5, max_size=5), st.integers(1, 5),
                  st.sampled_from(VALUES))


def edited(data, edit, least_depth=1):
    """A copy of nested lists and dicts, with one item changed or deleted."""
    choices, depth, value = edit
    data = inner = copy.deepcopy(data)
    for choice in choices[:max(depth, least_depth)]:
        if isinstance(inner, dict | list) and inner:
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            outer, key = inner, keys[choice % len(keys)]
            inner = outer[key]
    if value is DELETE:
        del outer[key]
    else:
        outer[key] = value
    return data
