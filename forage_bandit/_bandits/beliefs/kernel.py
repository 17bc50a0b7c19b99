"""A Matern kernel of the graph Laplacian, in a form whose size grows only with the arms.

The arms are grouped into a bounded number of connected cells. The Laplacian's smooth modes are
taken in a basis of one blurred bump a cell, and its rough modes within each cell alone. Both parts
are sums of squares, so the kernel is positive definite, and both follow edges only. On a small
graph every arm is its own cell and the kernel is exact.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

_SMOOTHNESS = 2.7  # The power of the Laplacian. It lies between a cusp and a Gaussian bump.
_ARMS_PER_CELL = 5  # A cell is then narrower than any length that is fitted.
_FEWEST_CELLS = 200  # Up to so many arms, the kernel is exact.
_MOST_CELLS = 450  # An update costs the square of the number of cells, and a new fit its cube.
_LARGEST_CELL = 110  # The most arms in a cell. Memory grows with it, so more cells are made.
_BUMPS_PER_CELL = 10  # The bumps that reach into a cell: its own and its neighbours'.
_BLUR = 0.35  # Steps of diffusion for each arm of a cell. They spread a bump over half a cell.
MAX_KERNEL_ARMS = 250_000
_DROPPED = 1e9  # The eigenvalue of a mode that must carry no variance.


class Factors(NamedTuple):
    """The kernel at one length scale: a smooth part in the bumps, and each cell's own part."""

    length: float
    precision: np.ndarray  # The precision matrix of the bumps' weights.
    bumps: np.ndarray  # The bumps' heights at the arms.
    modes: np.ndarray  # For [cell, slot, mode]. They are the same at every length.
    power: np.ndarray  # The variance of each of a cell's modes.
    scale: np.ndarray  # For [cell, slot], the factor that gives every arm a variance of one.
    variances: np.ndarray  # For [cell, slot], that of the cell's own part.

    def roots(self, cells: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """For [cell, chosen slot, mode], a square root of the covariance of the own parts."""
        at = cells[:, None], slots
        return self.modes[at] * self.scale[at][..., None] * np.sqrt(self.power[cells])[:, None]

    def columns(self, cells: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """For [cell, slot, chosen slot], the covariance of the cells' own parts."""
        chosen = self.roots(cells, slots) * np.sqrt(self.power[cells])[:, None]
        return self.scale[cells, :, None] * (self.modes[cells] @ chosen.swapaxes(1, 2))


class GraphKernel:
    """Arrays are laid out [cell, slot]; the slots beyond a cell's arms hold zeros."""

    def __init__(self, links: sparse.csr_matrix) -> None:
        self.count = links.shape[0]
        adjacency = ((links + links.T) > 0).astype(float).tocsr()
        self.cell = _partition(adjacency)
        sizes = np.bincount(self.cell)
        self.shape = len(sizes), int(sizes.max())
        order = np.argsort(self.cell, kind='stable')
        self.slot = np.empty(self.count, int)
        self.slot[order] = np.arange(self.count) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.flat = self.cell * self.shape[1] + self.slot

        self.bump_ids, self.bumps = self._strongest(_blurred_cells(adjacency, self.cell))
        basis = self._basis(np.arange(self.count))
        mass = (basis.T @ basis).toarray()
        mass[np.diag_indices_from(mass)] += 1e-6
        self._rates, self._modes = linalg.eigh(
            (basis.T @ csgraph.laplacian(adjacency) @ basis).toarray(), mass)
        # The constant mode is the field's mean, which has a prior of its own.
        self._rates[0] = self._rates[min(1, len(sizes) - 1)]
        self._dual_modes = mass @ self._modes
        self._local_rates, self._local_modes = self._cell_modes(adjacency, sizes)
        self._latest: Factors | None = None

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Lay out one value an arm as [cell, slot]."""
        result = np.zeros(self.shape)
        result.ravel()[self.flat] = values
        return result

    def _strongest(self, blurred: sparse.coo_matrix) -> tuple[np.ndarray, np.ndarray]:
        """The bumps that matter most in each cell, and their heights at its arms."""
        cells = self.shape[0]
        cell = self.cell[blurred.row]
        masses = sparse.coo_matrix((blurred.data, (cell, blurred.col)), (cells, cells)).toarray()
        kept = min(_BUMPS_PER_CELL, np.count_nonzero(masses, axis=1).max())
        ids = np.argsort(-masses, axis=1, kind='stable')[:, :kept]
        rank = np.full((cells, cells), kept)
        rank[np.arange(cells)[:, None], ids] = np.arange(kept)
        heights = np.zeros((*self.shape, kept + 1))
        heights[cell, self.slot[blurred.row], rank[cell, blurred.col]] = blurred.data
        heights = heights[..., :kept]
        return ids, heights / np.maximum(heights.sum(axis=2, keepdims=True), 1e-12)

    def _basis(self, arms: np.ndarray) -> sparse.csr_matrix:
        cell = self.cell[arms]
        kept = self.bump_ids.shape[1]
        return sparse.csr_matrix(
            (self.bumps[cell, self.slot[arms]].ravel(), self.bump_ids[cell].ravel(),
             np.arange(len(arms) + 1) * kept), (len(arms), self.shape[0]))

    def _cell_modes(self, adjacency: sparse.csr_matrix,
                    sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, b = adjacency.nonzero()
        a, b = (end[self.cell[a] == self.cell[b]] for end in (a, b))
        slots = np.arange(self.shape[1])
        laplacians = np.zeros((*self.shape, len(slots)))
        laplacians[self.cell[a], self.slot[a], self.slot[b]] = -1
        laplacians[:, slots, slots] = -laplacians.sum(axis=2)
        rates = np.full(self.shape, _DROPPED)
        for size in np.unique(sizes):
            cells = np.flatnonzero(sizes == size)
            rates[cells, :size], laplacians[cells, :size, :size] = np.linalg.eigh(
                laplacians[cells, :size, :size])
        return np.where(rates < 1e-9, _DROPPED, rates), laplacians

    def correlation(self, arms: np.ndarray, length: float) -> np.ndarray:
        """The kernel among a few arms."""
        cell = self.cell[arms]
        smooth = (self._basis(arms) @ self._modes) * np.sqrt(_power(self._rates, length))
        local = (self._local_modes[cell, self.slot[arms]]
                 * np.sqrt(_power(self._local_rates[cell], length)))
        kernel = smooth @ smooth.T + (local @ local.T) * (cell[:, None] == cell)
        scale = kernel.diagonal() ** -0.5
        return kernel * scale * scale[:, None]

    def factors(self, length: float) -> Factors:
        """The last result is cached, since most fits leave the length as it was."""
        latest = self._latest
        if latest is None or latest.length != length:
            latest = self._latest = self._factors(length)
        return latest

    def _factors(self, length: float) -> Factors:
        """Scaled to a variance of one at every arm, so that a dead end is not special."""
        power = _power(self._rates, length)
        covariance = (self._modes * power) @ self._modes.T
        modes = self._local_modes
        local_power = _power(self._local_rates, length)
        local = np.einsum('csk,csk,ck->cs', modes, modes, local_power)
        near = covariance[self.bump_ids[:, :, None], self.bump_ids[:, None, :]]
        variances = np.einsum('csk,csk->cs', self.bumps @ near, self.bumps) + local
        scale = self.spread(variances.ravel()[self.flat] ** -0.5)
        return Factors(length, (self._dual_modes / power) @ self._dual_modes.T,
                       self.bumps * scale[..., None], modes, local_power, scale, local * scale ** 2)


def _power(rates: np.ndarray, length: float) -> np.ndarray:
    return (1 + length ** 2 * np.maximum(rates, 0)) ** -_SMOOTHNESS


def _partition(adjacency: sparse.csr_matrix) -> np.ndarray:
    """Each arm's cell: that of the nearest of some centres spread as far apart as can be."""
    count = adjacency.shape[0]
    cells = max(int(np.clip(count // _ARMS_PER_CELL, _FEWEST_CELLS, _MOST_CELLS)),
                3 * count // (2 * _LARGEST_CELL))
    if count <= cells:
        return np.arange(count)
    cell = np.zeros(count, int)
    distance = np.full(count, np.inf)
    for index in range(cells):
        centre = distance.argmax()
        reach = csgraph.dijkstra(adjacency, indices=centre, limit=distance[centre])
        nearer = reach < distance
        cell[nearer] = index
        distance[nearer] = reach[nearer]
    # A hub gathers too many arms; those farthest from its centre spill into cells of their own.
    most = min(3 * count // cells, _LARGEST_CELL)
    order = np.lexsort((distance, cell))
    rank = np.arange(count) - np.searchsorted(cell[order], cell[order])
    cell[order] += cells * (rank // most)
    return np.unique(cell, return_inverse=True)[1]


def _blurred_cells(adjacency: sparse.csr_matrix, cell: np.ndarray) -> sparse.coo_matrix:
    """The cells' indicators, diffused along the edges over about half a cell's width."""
    count = len(cell)
    bumps = sparse.csr_matrix((np.ones(count), (np.arange(count), cell)))
    own = 1e-3 * bumps
    walk = adjacency + sparse.identity(count)
    walk = sparse.diags(1 / np.asarray(walk.sum(axis=1)).ravel()) @ walk
    for _ in range(round(_BLUR * count / bumps.shape[1])):
        bumps = walk @ bumps
        bumps.data[bumps.data < 1e-3] = 0
        bumps.eliminate_zeros()
    return (bumps + own).tocoo()
