"""How the patches lie to each other in metres: the ways between them, and what each one sees."""

import math

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..._bandits.arms import Layout
from ..._bandits.beliefs.footprints import MOST_PAIRS, REACH, Footprints, rings_along
from ..._maps.gaps import Gaps
from ..._maps.patches import PatchCells
from ..._maps.sight import Sight

# A route goes up to this many metres farther to keep out of a narrow gap. Nav2 fails in about every
# other one, and then spends 25 s on its recoveries.
GAP_COST = 6.0
_ROUND_A_CORNER = 1  # The hops by which a patch that is out of sight counts as farther away.


def lay_out(cells: PatchCells, links: sparse.csr_matrix, sight: Sight, gaps: Gaps) -> Layout:
    points = cells.waypoints
    size = cells.patch_size
    adjacent = (links > 0).astype(np.int8)
    common = sparse.triu(adjacent @ adjacent, 1).tocoo()
    corners = np.column_stack([common.row, common.col])[common.data > 1]
    corners = corners[Sight(cells.grid, cells.labels == 0).joins(*points[corners.T])]
    diagonals = _both_ways(corners, np.linalg.norm(np.subtract(*points[corners.T]), axis=1),
                           len(points))
    ways = links.maximum(diagonals).tocsr() / size
    driving = ways.copy()
    driving.data += GAP_COST / size * gaps.between(
        np.repeat(np.arange(len(points)), np.diff(ways.indptr)), ways.indices)

    reach = min(REACH + 0.49, math.sqrt(MOST_PAIRS / math.pi / len(points)))
    pairs = cKDTree(points).query_pairs(reach * size, output_type='ndarray')
    pairs = pairs[sight.joins(*points[pairs.T])]
    rings = np.maximum(np.linalg.norm(np.subtract(*points[pairs.T]), axis=1) / size, 1).round()
    seen = _both_ways(pairs, rings.astype(np.int8) + 1, len(points))
    seen = seen.maximum(2 * adjacent) + sparse.identity(len(points), np.int8)
    # A peak that is wide does not end at a corner, though it may be fainter behind one.
    along = rings_along(links, REACH - _ROUND_A_CORNER)
    along.data += _ROUND_A_CORNER
    reached = seen + along - along.multiply(seen > 0)
    return Layout(ways, Footprints(reached.tocsr(), seen.tocsr()), driving)


def _both_ways(pairs: np.ndarray, values: np.ndarray, count: int) -> sparse.csr_matrix:
    half = sparse.csr_matrix((values, pairs.T), (count, count))
    return half + half.T
