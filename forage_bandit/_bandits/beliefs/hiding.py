"""Where a peak like the best one could stand unnoticed. It assumes nothing of a kernel."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..._tuning import TUNING


def uncleared(links: sparse.csr_matrix, best: int, read: np.ndarray, means: np.ndarray,
              ceilings: np.ndarray) -> np.ndarray:
    """The arms at which a copy of the best peak would contradict no reading.

    A peak raises the arms d hops from it to at least what most of the best one's are. So an arm
    that is known to be lower clears all within d hops. `ceilings` are the arms' upper limits.
    """
    count, arms = len(means), np.flatnonzero(read)
    hops = csgraph.dijkstra(links, indices=best, unweighted=True, limit=TUNING.widest_peak)[arms]
    flanks = [means[best]]
    # Farther out a wall's shadow would pass for the absence of a peak.
    foot = means[best] - TUNING.flank_depth * (means[best] - np.quantile(means[arms], 0.1))
    while flanks[-1] > foot and len(ring := means[arms[hops == len(flanks)]]):
        flanks.append(min(flanks[-1], float(np.median(ring))))
    reach = np.searchsorted(-np.array(flanks[1:]), -ceilings[arms])
    # From one more node, joined to each read arm by what its reach lacks of the greatest.
    graph = sparse.csr_matrix((np.r_[np.ones(links.nnz), len(flanks) - reach],
                               np.r_[links.indices, arms],
                               np.r_[links.indptr, links.nnz + len(arms)]), (count + 1,) * 2)
    return np.isinf(csgraph.dijkstra(graph, indices=count, limit=len(flanks))[:count])
