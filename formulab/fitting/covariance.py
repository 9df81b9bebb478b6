"""The covariance of least squares, s²(JᵀJ)⁻¹, held as a root R: the covariance is RRᵀ."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from descriptors.arrays import Array

from .solver import row_sizes

# Rows of one block count as independent unless chance would make them so alike less often than this.
_ALIKE = 0.01


class Inverse(NamedTuple):
    """A Jacobian's pseudo-inverse, which is `root @ basis.T`.

    Attributes:
        root: For residuals of variance one: constants x directions.
        basis: Orthonormal: rows x directions.
        determined: Marks the constants that the rows fix.
    """

    root: Array
    basis: Array
    determined: Array

    @staticmethod
    def of(jacobian: Array, sizes: Array | None = None) -> Inverse:
        """From constants x rows. Beside `sizes`, by default its own, a tiny derivative is rounding."""
        sizes = row_sizes(jacobian) if sizes is None else sizes
        left, strengths, right = np.linalg.svd((jacobian / sizes[:, None]).T, full_matrices=False)
        kept = strengths > 1e-12 * strengths.max(initial=1.0)
        root = right[kept].T / strengths[kept] / sizes[:, None]
        return Inverse(root, left[:, kept], (right[kept] ** 2).sum(axis=0) > 1 - 1e-6)

    @property
    def rank(self) -> int:
        return int(self.basis.shape[1])

    def root_for(self, variance: float, residuals: Array, blocks: Array) -> Array:
        """The root for residuals of this variance. A classifier has a row of them for each class.

        Where the rows of a block miss alike, the covariance is cluster-robust (Liang and Zeger 1986), but in
        no direction smaller than for independent rows.
        """
        is_alike = any(_miss_alike(own, blocks, self.rank) for own in np.atleast_2d(residuals))
        if not (self.rank and np.isfinite(variance) and is_alike):
            return self.root * variance**0.5
        by_row = (self.basis.T * residuals.ravel()).reshape(self.rank, -1, len(blocks)).sum(axis=1)
        pulls = np.array([np.bincount(blocks, own) for own in by_row])
        count = pulls.shape[1]
        variances, axes = np.linalg.eigh(pulls @ pulls.T * count / max(count - self.rank, 1))
        return self.root @ axes * np.sqrt(np.maximum(variances, variance))


def _miss_alike(residuals: Array, blocks: Array, fitted: int) -> bool:
    """The F test of the residuals' variance between the blocks, against that within them."""
    sizes = np.bincount(blocks)
    if not 1 < len(sizes) < len(blocks):
        return False
    means = np.bincount(blocks, residuals) / sizes
    between, within = max(len(sizes) - fitted, 1), len(blocks) - len(sizes)
    ratio = (sizes @ means**2 / between) / (np.square(residuals - means[blocks]).sum() / within)
    return bool(fdtrc(between, within, ratio) < _ALIKE)
