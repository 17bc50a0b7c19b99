"""What a peak at one arm would make the sensor read at the arms round it."""

import numpy as np
from scipy import sparse

# The hops at which each shape of peak has fallen to half its height. The first is one arm wide.
WIDTHS = np.array([0.4, 1.0, 1.7, 2.8, 4.6, 7.5])
# The hops up to which a reading says anything of a peak. Farther out, the shadow of some obstacle
# would pass for the absence of one.
REACH = 7
_REACH_ALONG = 5  # The same along edges, where no line of sight tells of the obstacles.
MOST_PAIRS = 2_000_000  # To bound the memory, the reach shrinks on a graph that would have more.


class Footprints:
    """Two arms that a peak reaches at once form a pair, whose *ring* is the hops between them.

    `pairs[a, b]` is one more than the ring, since a sparse matrix does not keep a zero.
    `levels[ring, shape]` is the share of its height that a peak has there. `walled_off` holds pairs
    that lie close together on the two sides of a wall, in the same way.
    """

    def __init__(self, pairs: sparse.csr_matrix, walled_off: sparse.csr_matrix) -> None:
        self._pairs = pairs
        self._walled_off = walled_off
        count = pairs.shape[0]
        rings = int(pairs.data.max())
        self.levels = 1 / (1 + (np.arange(rings)[:, None] / WIDTHS) ** 2)
        self._by_ring = sparse.csr_matrix(
            (np.ones(pairs.nnz, np.float32), pairs.indices * rings + pairs.data - 1, pairs.indptr),
            (count, count * rings))

    @classmethod
    def along(cls, links: sparse.csr_matrix) -> 'Footprints':
        """On a graph with no floor plan, a peak spreads along the edges."""
        count = links.shape[0]
        reached = sparse.identity(count, bool, 'csr')
        step = (links + links.T + reached) > 0
        times = reached.astype(np.int8)
        for ring in range(1, _REACH_ALONG + 1):
            if ring > 1 and (reached @ np.diff(step.indptr)).sum() > 4 * MOST_PAIRS:
                break
            reached = reached @ step
            times = times + reached.astype(np.int8)
        # The nearer an arm is, the more often it was reached.
        times.data = times.data.max() + 1 - times.data
        return cls(times, sparse.csr_matrix((count, count), dtype=np.int8))

    def around(self, arm: int) -> tuple[np.ndarray, np.ndarray]:
        """The arms that a peak here reaches, and the ring of each."""
        return _row(self._pairs, arm)

    def behind_walls(self, arm: int) -> tuple[np.ndarray, np.ndarray]:
        return _row(self._walled_off, arm)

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


def _row(pairs: sparse.csr_matrix, arm: int) -> tuple[np.ndarray, np.ndarray]:
    row = slice(pairs.indptr[arm], pairs.indptr[arm + 1])
    return pairs.indices[row], pairs.data[row] - 1
