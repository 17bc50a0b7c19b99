"""How the patches lie to each other in metres: the ways between them, and what each one sees."""

import math

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from .._bandits.arms import Layout
from .._maps.patches import PatchCells
from .._maps.sight import Sight

_MOST_PAIRS = 2_000_000  # in sight; on a floor of very many patches the reach shrinks to fit


def lay_out(cells: PatchCells, links: sparse.csr_matrix, sight: Sight, farthest: int) -> Layout:
    points, size = cells.waypoints, cells.patch_size
    adjacent = (links > 0).astype(np.int8)
    common = sparse.triu(adjacent @ adjacent, 1).tocoo()
    corners = np.column_stack([common.row, common.col])[common.data > 1]
    corners = corners[Sight(cells.grid, cells.labels == 0).joins(*points[corners.T])]
    diagonals = _both_ways(corners, np.linalg.norm(np.subtract(*points[corners.T]), axis=1),
                           len(points))
    ways = links.maximum(diagonals).tocsr() / size

    reach = min(farthest + 0.49, math.sqrt(_MOST_PAIRS / math.pi / len(points)))
    pairs = cKDTree(points).query_pairs(reach * size, output_type='ndarray')
    pairs = pairs[sight.joins(*points[pairs.T])]
    hops = np.maximum(np.linalg.norm(np.subtract(*points[pairs.T]), axis=1) / size, 1).round()
    seen = _both_ways(pairs, hops.astype(np.int8) + 1, len(points)).maximum(2 * adjacent)
    return Layout(ways, (seen + sparse.identity(len(points), np.int8)).tocsr())


def _both_ways(pairs: np.ndarray, values: np.ndarray, count: int) -> sparse.csr_matrix:
    half = sparse.csr_matrix((values, pairs.T), (count, count))
    return half + half.T
