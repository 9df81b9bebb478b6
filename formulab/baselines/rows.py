"""The exact Gaussian process on any rows, by a Cholesky factor. Its time grows as the cube of the rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotri

from descriptors.arrays import Array

from ..table.partitions import by_all, first_rows
from .kernel import Kernel, correlation, length_slopes


def spread_sample(count: int, most: int) -> Array:
    """At most `most` of `count` positions, drawn with a fixed seed, in order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


@dataclass(frozen=True)
class Rows:
    """Training rows, with the inputs and the target centred."""

    points: Array
    target: Array
    weights: Array
    groups: Array

    def sample(self, most: int) -> Rows:
        rows = spread_sample(len(self.target), most)
        return Rows(self.points[rows], self.target[rows], self.weights[rows], self.groups[rows])

    def merged(self, grouped: bool) -> Rows:
        """Identical points, of one group if `grouped`, as one row with their mean and their total weight."""
        parts = by_all([*self.points.T, self.groups if grouped else np.zeros(len(self.target))])
        first, weights = first_rows(parts), np.bincount(parts, self.weights)
        if len(first) == len(parts):
            return self
        target = np.bincount(parts, self.weights * self.target) / weights
        return Rows(self.points[first], target, weights, self.groups[first])

    @cached_property
    def same_group(self) -> Array:
        return self.groups[:, None] == self.groups

    def solve(self, kernel: Kernel) -> RowSolution:
        return RowSolution(self, kernel)


class RowSolution:
    """The process given the rows, for a signal of variance 1.

    Attributes:
        misfit: yᵀK⁻¹y.
        log_determinant: ln |K|.
    """

    def __init__(self, rows: Rows, kernel: Kernel) -> None:
        self._rows, self._kernel = rows, kernel
        self._points = rows.points / kernel.length_scales
        self._signal = correlation(self._points, self._points)
        if kernel.group_share:
            self._signal[rows.same_group] *= 1 + kernel.group_share
        covariance = self._signal.copy()
        covariance[np.diag_indices_from(covariance)] += kernel.noise / rows.weights
        self._factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        self._dual = cho_solve((self._factor, True), rows.target, check_finite=False)
        self.misfit = float(rows.target @ self._dual)
        self.log_determinant = float(2 * np.log(self._factor.diagonal()).sum())

    def slopes(self, variance: float) -> Array:
        """Of ln |K| + yᵀK⁻¹y / variance, in the logs of the length scales, the noise and the group share."""
        half, _ = dpotri(self._factor, lower=True)
        half[np.diag_indices_from(half)] /= 2
        pull = half + half.T
        pull -= np.outer(self._dual, self._dual / variance)
        noise, share = self._kernel.noise, self._kernel.group_share
        by_noise = noise * (pull.diagonal() / self._rows.weights).sum()
        pull *= self._signal
        by_share = share / (1 + share) * pull[self._rows.same_group].sum() if share else 0.0
        return np.r_[length_slopes(self._points, pull), by_noise, by_share]

    def mean(self, points: Array) -> Array:
        return correlation(points / self._kernel.length_scales, self._points) @ self._dual

    def explained(self, points: Array) -> Array:
        """The variance that the training rows take away at each point."""
        cross = correlation(self._points, points / self._kernel.length_scales)
        return (solve_triangular(self._factor, cross, lower=True, check_finite=False) ** 2).sum(axis=0)
