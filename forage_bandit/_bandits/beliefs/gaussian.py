"""The exact posterior under a GraphKernel, without an arms x arms matrix.

Given the bump weights the cells are independent, so the covariance is always
`blocks (one a cell) + loadings @ weight_covariance @ loadings'`, and a reading changes only the
weights' covariance and its own cell's block and loadings.
"""

import numpy as np
from scipy.linalg import blas, lapack

from .kernel import Factors, GraphKernel

_MEAN_PRECISION = 1e-2  # The prior precision of the field's mean, in units of its amplitude.


class GaussianPosterior:
    """Values are in units of the field's amplitude; `nuggets` are the arms' own variances."""

    def __init__(self, kernel: GraphKernel, factors: Factors, nuggets: np.ndarray,
                 values: np.ndarray, precisions: np.ndarray) -> None:
        self._kernel = kernel
        _, bump_precision, bumps, self._roots = factors
        cells, slots = kernel.shape
        self._nuggets = kernel.spread(nuggets)
        # The field's mean is one more weight, which every arm loads on.
        self._ids = np.column_stack([kernel.bump_ids, np.full(cells, cells)])
        self._loadings = np.dstack([bumps, kernel.spread(np.ones(kernel.count))])
        # A cell's block is filled in when it is first read.
        self._blocks = np.zeros((cells, slots, slots))
        self._filled = np.zeros(cells, bool)
        self._means = np.zeros(kernel.shape)
        self._variances = np.einsum('csk,csk->cs', self._roots, self._roots) + self._nuggets

        precision = np.zeros((cells + 1, cells + 1), order='F')
        precision[:-1, :-1], precision[-1, -1] = bump_precision, _MEAN_PRECISION
        pull = np.zeros(cells + 1)
        read = np.unique(kernel.cell[precisions > 0])
        values, precisions = kernel.spread(values), kernel.spread(precisions)
        for some in np.array_split(read, 1 + len(read) * slots ** 2 // 500_000):
            self._condition_cells(some, values[some], precisions[some], precision, pull)

        self._covariance = _inverse(precision)
        self._means += self._through_loadings(self._covariance @ pull)
        near = self._covariance[self._ids[:, :, None], self._ids[:, None, :]]
        self._variances += np.einsum('csk,csk->cs', self._loadings @ near, self._loadings)

    def _prior_blocks(self, cells: np.ndarray) -> np.ndarray:
        roots, slots = self._roots[cells], np.arange(self._kernel.shape[1])
        blocks = roots @ roots.swapaxes(1, 2)
        blocks[:, slots, slots] += self._nuggets[cells]
        return blocks

    def _condition_cells(self, cells: np.ndarray, values: np.ndarray, precisions: np.ndarray,
                         precision: np.ndarray, pull: np.ndarray) -> None:
        """Condition cells on their own readings, and add what those say of the weights."""
        blocks, loadings, ids = self._prior_blocks(cells), self._loadings[cells], self._ids[cells]
        self._filled[cells] = True
        scale = np.sqrt(precisions[:, :, None] * precisions[:, None, :])
        gain = scale * np.linalg.inv(np.eye(self._kernel.shape[1]) + scale * blocks)
        seen = loadings.swapaxes(1, 2) @ gain
        np.add.at(precision, (ids[:, :, None], ids[:, None, :]), seen @ loadings)
        np.add.at(pull, ids, (seen @ values[..., None])[..., 0])
        smoother = blocks @ gain
        self._means[cells] = (smoother @ values[..., None])[..., 0]
        self._loadings[cells] = loadings - smoother @ loadings
        self._blocks[cells] = blocks = blocks - smoother @ blocks
        self._variances[cells] = np.einsum('css->cs', blocks)

    def _through_loadings(self, weights: np.ndarray) -> np.ndarray:
        return np.einsum('csk,ck->cs', self._loadings, weights[self._ids])

    def update(self, arm: int, value: float, precision: float) -> None:
        cell, slot = self._kernel.cell[arm], self._kernel.slot[arm]
        if not self._filled[cell]:
            self._blocks[cell], self._filled[cell] = self._prior_blocks(cell[None])[0], True
        local, loading = self._blocks[cell, :, slot].copy(), self._loadings[cell, slot].copy()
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
        weights, result = _draw(self._covariance, draws, rng), np.empty((len(arms), draws))
        cells, slots = self._kernel.cell[arms], self._kernel.slot[arms]
        order = np.argsort(cells, kind='stable')
        for rows in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
            cell, own = cells[rows[0]], slots[rows]
            if self._filled[cell]:
                block = self._blocks[cell, own][:, own]
            else:
                roots = self._roots[cell, own]
                block = roots @ roots.T + np.diag(self._nuggets[cell, own])
            result[rows] = (self._loadings[cell, own] @ weights[self._ids[cell]]
                            + _draw(block, draws, rng))
        return result


def _draw(covariance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """By a pivoted factor, since rounding leaves a covariance only semidefinite."""
    factor, order, rank, _ = lapack.dpstrf(covariance, lower=True)
    result = np.empty((len(factor), draws))
    result[order - 1] = np.tril(factor)[:, :rank] @ rng.standard_normal((rank, draws))
    return result


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix, in Fortran order."""
    matrix[np.diag_indices_from(matrix)] *= 1 + 1e-12  # This adds more than rounding can take away.
    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError('the posterior precision is not positive definite')
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    return np.asfortranarray(lower + np.tril(lower, -1).T)
