"""The few operations on rows of readings and on points that many rooms need."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._checks import Point


def highest_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each group, the index of its highest value. Groups are numbered as by `grouped`."""
    order = np.lexsort((values, groups))
    return order[np.bincount(groups).cumsum() - 1]


def grouped(*keys: np.ndarray) -> np.ndarray:
    """Numbers the distinct combinations of the keys, in order of the first key."""
    order = np.lexsort(keys[::-1])
    changes = np.zeros(len(order), bool)
    for key in keys:
        changes[1:] |= key[order[1:]] != key[order[:-1]]
    groups = np.empty(len(order), int)
    groups[order] = changes.cumsum()
    return groups


def greatest(groups: np.ndarray, values: np.ndarray, count: int,
             least: float = -np.inf) -> np.ndarray:
    """The highest of the values in each of `count` groups."""
    result = np.full(count, float(least))
    np.maximum.at(result, groups, values)
    return result


def counts_of(squares: np.ndarray) -> np.ndarray:
    """Squares hold their counts in single precision, which is too coarse for sums."""
    return squares['count'].astype(float)


def places(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows['x'], rows['y']])


def top_places(squares: np.ndarray) -> np.ndarray:
    """Where the highest reading of each was taken."""
    return np.column_stack([squares['top_x'], squares['top_y']])


def distances(points: np.ndarray, point: np.ndarray | Point) -> np.ndarray:
    return np.hypot(*(points - point).T)


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The weights sum to 1. A value that is nan counts as the highest."""
    order = np.argsort(values)
    return float(values[order[weights[order].cumsum().searchsorted(share)]])


def components(count: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the number of its connected part under these links."""
    links = sparse.csr_matrix((np.ones(len(starts)), (starts, ends)), (count, count))
    return csgraph.connected_components(links, directed=False)[1]


def parts_of(links: sparse.csr_matrix, chosen: np.ndarray) -> np.ndarray:
    """For each of the chosen nodes, the number of its connected part among them."""
    return csgraph.connected_components(links[chosen][:, chosen])[1]
