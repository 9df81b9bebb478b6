"""Gaussian-process regression with one length scale for each input."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array

from ..errors import TableError
from .grid import Grid, GridSolution
from .hyperparameters import tune
from .inducing import InducedSolution
from .kernel import Kernel
from .plane import Plane, spreads
from .rows import Rows, RowSolution

# Each limit holds its step to about a third of a second on one core.
TUNING_ROWS = 400
EXACT_ROWS = 2500
MOST_ROWS = 20_000
TUNING_SIDE = 150
_CHUNK = 1024
# An input that was computed from others and rounded must not give the trend a slope along the rounding.
_RESOLUTION = 3e-3


class GaussianProcess:
    """A Gaussian process with the covariance that `Kernel` describes.

    Args:
        kernel: Fixed hyperparameters. Left out, `fit` finds the likeliest.
        trend: Vary about a least-squares plane rather than the mean. Far from the training rows, as a new
            group often is, predictions then follow that plane.

    Attributes:
        kernel_: The hyperparameters in use; length scales are in the units of the inputs.
        method_: "grid" or "rows", which are exact, or "inducing points", which is not.
        log_likelihood_: The log marginal likelihood, or None where the method is not exact.
    """

    def __init__(self, kernel: Kernel | None = None, trend: bool = False) -> None:
        self.kernel, self.trend = kernel, trend

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> GaussianProcess:
        """Learns from rows of inputs. With `groups`, predictions are for a group that it has not seen."""
        points, target = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
        count = target.size
        weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        codes = np.arange(count) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        _check_rows(points, target, weights, codes)
        rows = Rows(points, target, weights, codes)
        if self.kernel is None:
            # Repeats that agree closely would pass for proof that the points have no noise either.
            rows = rows.merged(grouped=int(codes.max()) + 1 < count)
        count, grouped = len(rows.target), len(np.unique(rows.groups)) < len(rows.target)
        # Only the ratios of weights matter to a tuned kernel, and the bounds on its noise presume about 1.
        typical = rows.weights.mean()
        rows = replace(rows, weights=rows.weights / typical)
        rows = self._centred(rows if Grid.find(rows) else rows.sample(MOST_ROWS))
        grid = Grid.find(rows)

        if self.kernel is None:
            sample = rows.sample(TUNING_ROWS) if grid is None else grid.sample(TUNING_SIDE)
            kernel = tune(sample, spreads(rows.points), grouped)
        else:
            kernel = replace(self.kernel, noise=self.kernel.noise / typical)
        self.kernel_ = replace(kernel, noise=kernel.noise * typical)

        self._solution: RowSolution | GridSolution | InducedSolution
        if grid is not None:
            self.method_, self._solution = "grid", grid.solve(kernel)
        elif count <= EXACT_ROWS:
            self.method_, self._solution = "rows", rows.solve(kernel)
        else:
            self.method_, self._solution = "inducing points", InducedSolution(rows, kernel)
        self._count = count
        return self

    def _centred(self, rows: Rows) -> Rows:
        self._centre = rows.points.mean(axis=0)
        points = rows.points - self._centre
        flat = Plane(np.average(rows.target, weights=rows.weights), np.zeros_like(self._centre))
        self._plane = Plane.fit(points, rows.target, rows.weights, _RESOLUTION) if self.trend else flat
        return replace(rows, points=points, target=rows.target - self._plane.predict(points))

    @property
    def log_likelihood_(self) -> float | None:
        if isinstance(self._solution, InducedSolution):
            return None
        variance = self.kernel_.variance
        spread = self._solution.log_determinant + self._count * np.log(2 * np.pi * variance)
        return float(-0.5 * (self._solution.misfit / variance + spread))

    def predict(self, X: ArrayLike) -> Array:
        """The predictive mean."""
        return self._in_chunks(lambda points: self._plane.predict(points) + self._solution.mean(points), X)

    def deviation(self, X: ArrayLike) -> Array:
        """The predictive standard deviation of a new row of weight 1, its noise included."""
        kernel = self.kernel_
        unexplained = np.maximum(1 - self._in_chunks(self._solution.explained, X), 0.0)
        return np.sqrt(kernel.variance * (unexplained + kernel.group_share + kernel.noise))

    def _in_chunks(self, function: Callable[[Array], Array], X: ArrayLike) -> Array:
        points = np.asarray(X, dtype=float)
        if points.shape[1:] != self._centre.shape:
            raise TableError(f"X must have rows of {len(self._centre)} inputs, not the shape {points.shape}")
        chunks = np.split(points, range(_CHUNK, len(points), _CHUNK))
        return np.concatenate([function(chunk - self._centre) for chunk in chunks])


def _check_rows(points: Array, target: Array, weights: Array, groups: Array) -> None:
    if points.ndim != 2 or not len(points):
        raise TableError(f"X must be a table with a row for each sample, not of shape {points.shape}")
    for name, values in (("y", target), ("sample_weight", weights), ("groups", groups)):
        if values.shape != (len(points),):
            raise TableError(f"{name} must have one value for each of {len(points)} rows, not {values.shape}")
    for name, values in (("X", points), ("y", target), ("sample_weight", weights)):
        if not np.isfinite(values).all():
            raise TableError(f"{name} holds a gap or an infinite value")
    if weights.min() <= 0:
        raise TableError("sample_weight must be positive")
