"""The Gaussian process on many rows, seen through a few of them.

This is the projected-process approximation (Rasmussen and Williams 2006, section 8.3.4). Its time
grows as the rows do.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpstrf, dtrtri

from descriptors.arrays import Array

from .kernel import Kernel, correlation
from .rows import Rows

INDUCING_POINTS = 500
_CANDIDATES = 1000
_CHUNK = 2048


class InducedSolution:
    """The `mean` and `explained` of `RowSolution`, approximately."""

    def __init__(self, rows: Rows, kernel: Kernel) -> None:
        self._scales = kernel.length_scales
        # Pivoting takes next the point that those before it explain least, and stops when none is left.
        candidates = rows.sample(_CANDIDATES).points / self._scales
        factor, pivots, rank, _ = dpstrf(correlation(candidates, candidates), tol=1e-10, lower=True)
        rank = min(rank, INDUCING_POINTS)
        self._points = candidates[pivots[:rank] - 1]
        self._whiten, _ = dtrtri(np.tril(factor[:rank, :rank]), lower=True)

        # A group's own curve is an error that all its rows share, so it counts once for each of them.
        _, group, sizes = np.unique(rows.groups, return_inverse=True, return_counts=True)
        root = (kernel.noise / rows.weights + kernel.group_share * sizes[group]) ** -0.5
        precision, moment = np.eye(rank), np.zeros(rank)
        for start in range(0, len(root), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            features = self._features(rows.points[chunk]) * root[chunk]
            precision += features @ features.T
            moment += features @ (rows.target[chunk] * root[chunk])
        self._factor = cholesky(precision, lower=True)
        self._dual = self._whiten.T @ cho_solve((self._factor, True), moment)

    def _features(self, points: Array) -> Array:
        cross = correlation(points / self._scales, self._points).T
        return dtrmm(1.0, self._whiten, cross, lower=True, overwrite_b=True)

    def mean(self, points: Array) -> Array:
        return correlation(points / self._scales, self._points) @ self._dual

    def explained(self, points: Array) -> Array:
        features = self._features(points)
        return (features**2 - solve_triangular(self._factor, features, lower=True) ** 2).sum(axis=0)
