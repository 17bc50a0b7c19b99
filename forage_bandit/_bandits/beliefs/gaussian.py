"""The exact posterior under a GraphKernel, without an arms x arms matrix.

Given the bump weights the cells are independent, so the covariance is always
`blocks (one a cell) + loadings @ weight_covariance @ loadings'`, and a reading changes only the
weights' covariance and its own cell's block and loadings.
"""

import numpy as np
from scipy.linalg import blas, lapack

from .kernel import Factors, GraphKernel

_MEAN_PRECISION = 1e-2  # The prior precision of the field's mean, in units of its amplitude.
_ENTRIES_AT_ONCE = 500_000  # Of the blocks that are conditioned together, which bounds the memory.


class GaussianPosterior:
    """Values are in units of the field's amplitude; `nuggets` are the arms' own variances."""

    def __init__(self, kernel: GraphKernel, factors: Factors, nuggets: np.ndarray,
                 values: np.ndarray, precisions: np.ndarray) -> None:
        self._kernel = kernel
        self._factors = factors
        cells, slots = kernel.shape
        self._nuggets = kernel.spread(nuggets)
        # The field's mean is one more weight, which every arm loads on.
        self._ids = np.column_stack([kernel.bump_ids, np.full(cells, cells)])
        self._loadings = np.dstack([factors.bumps, kernel.spread(np.ones(kernel.count))])
        self._means = np.zeros(kernel.shape)
        self._variances = factors.variances + self._nuggets
        values = kernel.spread(values)
        precisions = kernel.spread(precisions)
        counts = np.count_nonzero(precisions, axis=1)
        # A robot reads few of a large cell's arms. So a block is kept as its prior less the square
        # of this narrow factor, and is only written out once an update comes to its cell.
        self._explained = np.zeros((cells, slots, counts.max()))
        self._blocks = np.zeros((cells, slots, slots))
        self._written = np.zeros(cells, bool)

        precision = np.zeros((cells + 1, cells + 1), order='F')
        precision[:-1, :-1] = factors.precision
        precision[-1, -1] = _MEAN_PRECISION
        pull = np.zeros(cells + 1)
        read = np.argsort(counts, kind='stable')[np.count_nonzero(counts == 0):]
        for some in np.array_split(read, 1 + len(read) * slots ** 2 // _ENTRIES_AT_ONCE):
            self._condition_cells(some, values[some], precisions[some], precision, pull)

        self._covariance = _inverse(precision)
        self._means += self._through_loadings(self._covariance @ pull)
        near = self._covariance[self._ids[:, :, None], self._ids[:, None, :]]
        self._variances += np.einsum('csk,csk->cs', self._loadings @ near, self._loadings)

    def _condition_cells(self, cells: np.ndarray, values: np.ndarray, precisions: np.ndarray,
                         precision: np.ndarray, pull: np.ndarray) -> None:
        """Condition cells on their own readings, and add what those say of the weights."""
        width = np.count_nonzero(precisions, axis=1).max(initial=0)
        # A cell with fewer read arms is padded with unread ones, whose precision of 0 is harmless.
        slots = np.argsort(precisions == 0, axis=1, kind='stable')[:, :width]
        read = np.arange(len(cells))[:, None], slots
        columns = self._factors.columns(cells, slots)
        columns[(*read, np.arange(width))] += self._nuggets[cells][read]
        roots = np.sqrt(precisions[read])[:, None]
        whiten = roots * np.linalg.inv(np.linalg.cholesky(
            np.eye(width) + roots * columns[read] * roots.swapaxes(1, 2)))
        loadings = whiten @ self._loadings[cells][read]
        values = whiten @ values[read][..., None]
        ids = self._ids[cells]
        seen = loadings.swapaxes(1, 2)
        np.add.at(precision, (ids[:, :, None], ids[:, None, :]), seen @ loadings)
        np.add.at(pull, ids, (seen @ values)[..., 0])
        self._explained[cells, :, :width] = explained = columns @ whiten.swapaxes(1, 2)
        self._means[cells] = (explained @ values)[..., 0]
        self._loadings[cells] -= explained @ loadings
        self._variances[cells] -= np.einsum('csr,csr->cs', explained, explained)

    def _blocks_at(self, cells: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """For [cell, chosen slot, chosen slot], the covariance given the bump weights."""
        at = (cells[:, None], slots)
        diagonal = np.arange(slots.shape[1])
        roots = self._factors.roots(cells, slots)
        explained = self._explained[at]
        blocks = roots @ roots.swapaxes(1, 2) - explained @ explained.swapaxes(1, 2)
        blocks[:, diagonal, diagonal] += self._nuggets[at]
        written = self._written[cells]
        cells = cells[written]
        slots = slots[written]
        blocks[written] = self._blocks[cells[:, None, None], slots[:, :, None], slots[:, None, :]]
        return blocks

    def _through_loadings(self, weights: np.ndarray) -> np.ndarray:
        return np.einsum('csk,ck->cs', self._loadings, weights[self._ids])

    def update(self, arm: int, value: float, precision: float) -> None:
        cell = self._kernel.cell[arm]
        slot = self._kernel.slot[arm]
        if not self._written[cell]:
            self._blocks[cell] = self._blocks_at(cell[None], np.arange(self._kernel.shape[1])[None])
            self._written[cell] = True
        local = self._blocks[cell, :, slot].copy()
        loading = self._loadings[cell, slot].copy()
        shared = self._covariance[:, self._ids[cell]] @ loading
        column = self._through_loadings(shared)
        column[cell] += local
        spread = max(column[cell, slot], 0) + 1 / precision
        local_spread = max(local[slot], 0) + 1 / precision
        self._means += column * ((value - self._means[cell, slot]) / spread)
        self._variances -= column * column / spread
        self._covariance = blas.dger(-1 / spread, shared, shared, a=self._covariance,
                                     overwrite_a=True)
        self._loadings[cell] -= np.outer(local / local_spread, loading)
        self._blocks[cell] -= np.outer(local / local_spread, local)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        flat = self._kernel.flat
        return self._means.take(flat), np.sqrt(np.maximum(self._variances.take(flat), 0))

    def deviations(self, arms: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Joint draws about the mean, as [arm, draw]."""
        cells = self._kernel.cell[arms]
        slots = self._kernel.slot[arms]
        used = np.unique(self._ids[cells])
        weights = np.empty((len(self._covariance), draws))
        weights[used] = _draw(self._covariance[np.ix_(used, used)], draws, rng)
        result = rng.standard_normal((len(arms), draws))
        order = np.argsort(cells, kind='stable')
        sizes = np.bincount(cells)[cells]
        for size in np.unique(sizes).tolist():  # Cells with equally many of the arms go together.
            rows = order[sizes[order] == size].reshape(-1, size)
            some = cells[rows[:, 0]]
            own = slots[rows]
            result[rows] = (_square_roots(self._blocks_at(some, own)) @ result[rows]
                            + self._loadings[some[:, None], own] @ weights[self._ids[some]])
        return result


def _square_roots(covariances: np.ndarray) -> np.ndarray:
    """The symmetric root of each matrix. Rounding may leave an eigenvalue just below zero."""
    values, vectors = np.linalg.eigh(covariances)
    return (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.swapaxes(1, 2)


def _draw(covariance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian draws as [variable, draw]. The factor is pivoted, since rounding leaves a
    covariance only semidefinite."""
    factor, order, rank, _ = lapack.dpstrf(covariance, lower=True)
    result = np.empty((len(factor), draws))
    result[order - 1] = np.tril(factor)[:, :rank] @ rng.standard_normal((rank, draws))
    return result


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, in Fortran order."""
    matrix[np.diag_indices_from(matrix)] *= 1 + 1e-12  # This adds more than rounding can take away.
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError('the posterior precision is not positive definite')
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    return np.asfortranarray(lower + np.tril(lower, -1).T)
