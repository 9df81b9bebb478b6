"""The exact Gaussian process for curves on a shared grid.

The covariance is then a Kronecker product of one matrix over the groups and one over the grid, so two small
eigendecompositions replace the factorisation of the whole.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array

from .kernel import Kernel, correlation, length_slopes
from .rows import Rows, spread_sample

LONGEST_SIDE = 1000


@dataclass(frozen=True)
class Axis:
    """The groups, or the grid: a mask of the inputs that change along it, their values, and the weights."""

    inputs: Array
    points: Array
    weights: Array

    def take(self, kept: Array) -> Axis:
        return replace(self, points=self.points[kept], weights=self.weights[kept])


@dataclass(frozen=True)
class Grid:
    """A target with a row for each group and a column for each point of the grid."""

    across: Axis
    along: Axis
    target: Array

    @staticmethod
    def find(rows: Rows) -> Grid | None:
        """None unless all groups share one grid, and each weight is a group's times a grid point's."""
        sizes = np.unique(rows.groups, return_counts=True)[1]
        if sizes.min() != sizes.max() or sizes[0] == 1 or max(len(sizes), int(sizes[0])) > LONGEST_SIDE:
            return None
        members = np.argsort(rows.groups, kind="stable").reshape(len(sizes), -1)
        # Two groups settle most tables, and cost far less to sort than all.
        return Grid._arrange(rows, members[:2]) and Grid._arrange(rows, members)

    @staticmethod
    def _arrange(rows: Rows, members: Array) -> Grid | None:
        points = rows.points[members]
        varying = np.ptp(points, axis=1).any(axis=0)
        order = np.lexsort((members * 0, *np.moveaxis(points[:, :, varying], 2, 0)))
        members = np.take_along_axis(members, order, axis=1)
        points, weights = rows.points[members], rows.weights[members]
        across = Axis(~varying, points[:, 0, ~varying], weights[:, 0])
        along = Axis(varying, points[0][:, varying], weights[0] / weights[0, 0])
        shared = (points[:, :, varying] == along.points).all()
        if not (shared and np.allclose(weights, np.outer(across.weights, along.weights), 1e-12, 0)):
            return None
        return Grid(across, along, rows.target[members])

    def sample(self, most: int) -> Grid:
        """At most `most` groups at as many points."""
        groups, points = (spread_sample(count, most) for count in self.target.shape)
        return Grid(self.across.take(groups), self.along.take(points), self.target[np.ix_(groups, points)])

    def solve(self, kernel: Kernel) -> GridSolution:
        return GridSolution(self, kernel)


class _Spectrum:
    """One axis's covariance K, with vectors V such that VᵀKV is diagonal and VVᵀ holds the weights."""

    def __init__(self, axis: Axis, kernel: Kernel, own_share: float = 0.0) -> None:
        self._inputs, self._scales = axis.inputs, kernel.length_scales[axis.inputs]
        self._points = axis.points / self._scales
        self._correlation = correlation(self._points, self._points)
        root = np.sqrt(axis.weights)
        covariance = self._correlation + own_share * np.eye(len(root))
        values, vectors = np.linalg.eigh(root[:, None] * covariance * root)
        self.values, self.vectors = np.maximum(values, 0.0), root[:, None] * vectors

    def project(self, points: Array) -> Array:
        return correlation(points[:, self._inputs] / self._scales, self._points) @ self.vectors

    def slopes(self, other: _Spectrum, inverse: Array, dual: Array) -> tuple[Array, float]:
        """In the log of this axis's length scales, and in a share added to its diagonal."""
        inner = np.diag(inverse @ other.values) - (dual * other.values) @ dual.T
        pull = self.vectors @ inner @ self.vectors.T
        return length_slopes(self._points, pull * self._correlation), np.trace(pull)


class GridSolution:
    """What `RowSolution` gives, for a grid."""

    def __init__(self, grid: Grid, kernel: Kernel) -> None:
        self._grid, self._kernel = grid, kernel
        self._across = _Spectrum(grid.across, kernel, kernel.group_share)
        self._along = _Spectrum(grid.along, kernel)
        self._inverse = 1 / (np.outer(self._across.values, self._along.values) + kernel.noise)
        rotated = self._across.vectors.T @ grid.target @ self._along.vectors
        self._dual = rotated * self._inverse
        self.misfit = float((rotated * self._dual).sum())
        weights = np.outer(grid.across.weights, grid.along.weights)
        self.log_determinant = float(-np.log(self._inverse * weights).sum())

    def slopes(self, variance: float) -> Array:
        dual, lengths = self._dual / np.sqrt(variance), np.empty(len(self._kernel.length_scales))
        lengths[self._grid.across.inputs], by_share = self._across.slopes(self._along, self._inverse, dual)
        lengths[self._grid.along.inputs], _ = self._along.slopes(self._across, self._inverse.T, dual.T)
        by_noise = (self._inverse - dual**2).sum()
        return np.r_[lengths, self._kernel.noise * by_noise, self._kernel.group_share * by_share]

    def left_out_variance(self) -> float:
        """The signal variance at which each group, predicted from the others, misses by one deviation."""
        variances = 1 / (self._across.vectors**2 @ self._inverse)
        back = self._along.vectors.T / self._grid.along.weights
        misses = (self._across.vectors @ self._dual * variances) @ back
        return float(np.mean(misses**2 / (variances @ back**2)))

    def mean(self, points: Array) -> Array:
        return ((self._across.project(points) @ self._dual) * self._along.project(points)).sum(axis=1)

    def explained(self, points: Array) -> Array:
        across, along = self._across.project(points) ** 2, self._along.project(points) ** 2
        return ((across @ self._inverse) * along).sum(axis=1)
