"""Where a peak like the best one could stand unnoticed. It assumes nothing of a kernel."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..._tuning import TUNING
from ..arms import Arms


class Flank:
    """A peak raises the arms d hops from it to at least what most of the best one's are.

    So an arm that is known to be lower clears all within d hops; on a floor, those in its sight.
    A `narrow` peak is half as wide.
    """

    def __init__(self, arms: Arms, best: int, read: np.ndarray, means: np.ndarray,
                 narrow: bool = False) -> None:
        self._arms, self._read, self._narrow = arms, np.flatnonzero(read), narrow
        if arms.layout:
            hops = arms.layout.sight[best].toarray()[0] - 1
        else:
            hops = csgraph.dijkstra(arms.links, indices=best, unweighted=True,
                                    limit=TUNING.widest_peak)
        hops, values, heights = hops[self._read], means[self._read], [means[best]]
        # Farther out a wall's shadow would pass for the absence of a peak.
        foot = means[best] - TUNING.flank_depth * (means[best] - np.quantile(values, 0.1))
        while heights[-1] > foot and len(ring := values[hops == len(heights)]):
            heights.append(min(heights[-1], float(np.median(ring))))
        self._heights = np.array(heights[1:])

    def reach(self, ceilings: np.ndarray) -> np.ndarray:
        """The hops that an arm clears, if it is known to lie below its ceiling."""
        hops = np.searchsorted(-self._heights, -ceilings)
        return (hops + 1) // 2 if self._narrow else hops

    def uncleared(self, ceilings: np.ndarray) -> np.ndarray:
        """The arms at which a copy of the peak would contradict no reading."""
        arms, read, most = self._arms, self._read, len(self._heights) + 1
        reach, links = self.reach(ceilings[read]), arms.links
        if arms.layout:
            cleared = within(arms.layout.sight[read], reach).indices
            return np.bincount(cleared, minlength=arms.count) == 0
        assert links is not None
        # From one more node, joined to each read arm by what its reach lacks of the greatest.
        graph = sparse.csr_matrix((np.r_[np.ones(links.nnz), most - reach],
                                   np.r_[links.indices, read],
                                   np.r_[links.indptr, links.nnz + len(read)]),
                                  (arms.count + 1,) * 2)
        return np.isinf(csgraph.dijkstra(graph, indices=arms.count, limit=most)[:-1])


def within(sight: sparse.csr_matrix, reach: np.ndarray) -> sparse.csr_matrix:
    """Ones for what each row of a Layout's `sight` has within its reach."""
    kept = np.flatnonzero(sight.data <= np.repeat(reach.astype(np.int8) + 1, np.diff(sight.indptr)))
    return sparse.csr_matrix((np.ones(len(kept)), sight.indices[kept],
                              kept.searchsorted(sight.indptr)), sight.shape)
