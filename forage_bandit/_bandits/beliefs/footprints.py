"""What a peak at one arm would make the sensor read at the arms round it."""

import numpy as np
from scipy import sparse

# The hops up to which a reading says anything of a peak. Farther out, the shadow of some obstacle
# would pass for the absence of one.
REACH = 7
MOST_PAIRS = 2_000_000  # To bound the memory, the reach shrinks on a graph that would have more.


def rings_along(links: sparse.csr_matrix, reach: int) -> sparse.csr_matrix:
    """One more than the hops along the edges, for the pairs of arms that are within `reach`."""
    reached = sparse.identity(links.shape[0], bool, 'csr')
    step = (links + links.T + reached) > 0
    times = reached.astype(np.int8)
    for ring in range(1, reach + 1):
        if ring > 1 and (reached @ np.diff(step.indptr)).sum() > 4 * MOST_PAIRS:
            break
        reached = reached @ step
        times = times + reached.astype(np.int8)
    # The nearer an arm is, the more often it was reached.
    times.data = times.data.max() + 1 - times.data
    return times


class Footprints:
    """Two arms that a peak reaches at once form a pair, whose *ring* is the hops between them.

    `pairs[a, b]` is one more than the ring, since a sparse matrix does not keep a zero. `in_sight`
    has those of them that no wall parts, on a floor.
    """

    def __init__(self, pairs: sparse.csr_matrix, in_sight: sparse.csr_matrix | None = None) -> None:
        self._pairs = pairs
        self._in_sight = pairs if in_sight is None else in_sight
        self._within: dict[int, sparse.csr_matrix] = {}
        count = pairs.shape[0]
        self.rings = rings = int(pairs.data.max())
        self._by_ring = sparse.csr_matrix(
            (np.ones(pairs.nnz, np.float32), pairs.indices * rings + pairs.data - 1, pairs.indptr),
            (count, count * rings))

    def around(self, arm: int) -> tuple[np.ndarray, np.ndarray]:
        """The arms in sight of this one, and the ring of each. A peak's width is told by those."""
        pairs = self._in_sight
        row = slice(*pairs.indptr[arm:arm + 2])
        return pairs.indices[row], pairs.data[row] - 1

    def near(self, arms: np.ndarray, hops: int) -> np.ndarray:
        """A mask of the arms within so many hops of those in this mask."""
        if hops not in self._within:
            self._within[hops] = self.covers(*np.full((2, len(arms)), min(hops, self.rings)))
        return np.asarray(self._within[hops] @ arms.astype(float) > 0)

    def detours(self, arms: np.ndarray, others: np.ndarray, straight: np.ndarray) -> np.ndarray:
        """For [arm, other], the hops by which the way to what is out of sight is longer than the
        `straight` line. A way that is beyond the reach is taken to end there."""
        pairs = np.repeat(arms, others.shape[1]), others.ravel()
        rings, seen = (np.asarray(each[pairs]).reshape(others.shape)
                       for each in (self._pairs, self._in_sight))
        return (np.where(rings > 0, rings - 1, self.rings) - straight).clip(0) * (seen == 0)

    def summed(self, table: np.ndarray) -> np.ndarray:
        """For each arm, the sum of `table[other arm, ring]` over all its pairs."""
        return self._by_ring @ table.astype(np.float32, copy=False).reshape(-1, *table.shape[2:])

    def covers(self, from_stop: np.ndarray, to_place: np.ndarray) -> sparse.csr_matrix:
        """Ones at [stop, place] for the pairs whose ring is within the limits of both arms."""
        pairs = self._pairs
        limits = np.minimum(np.repeat(from_stop.astype(np.int8), np.diff(pairs.indptr)),
                            to_place.astype(np.int8)[pairs.indices])
        kept = np.flatnonzero(pairs.data <= limits + 1)
        return sparse.csr_matrix((np.ones(len(kept)), pairs.indices[kept],
                                  kept.searchsorted(pairs.indptr)), pairs.shape)
