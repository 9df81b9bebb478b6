"""A least-squares fit on held terms, and what one more term or a swap would make of it.

With Q an orthonormal basis of the held columns and r the residual, adding a column u leaves
|r|² - (r·u)² / (|u|² - |Qu|²). Dropping term j first puts one direction d_j of that basis back, so every
swap follows from the same dot products.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dgeqrf, dorgqr

from descriptors.arrays import Array

from .moves import shares_left
from .problem import LinearProblem

# A residual below this share of the target is rounding error: the fit is exact.
EXACT = 1e-11
_COLLINEAR = 1e-7


def _orthonormal(design: Array) -> tuple[Array, Array]:
    """For each task Qᵀ and R, where the design is RᵀQᵀ.

    A search makes so many small ones that numpy's checks around LAPACK would take longer than LAPACK.
    """
    tasks, terms, rows = design.shape
    if tasks > 1 or not 0 < terms <= rows:
        basis, triangle = np.linalg.qr(design.mT)
        return np.ascontiguousarray(basis.mT), triangle
    factors, scales, _, _ = dgeqrf(design[0].T, overwrite_a=True)
    triangle = factors[None, :terms] * _upper(terms)
    return dorgqr(factors, scales, overwrite_a=True)[0].T[None], triangle


@cache
def _upper(size: int) -> Array:
    return np.triu(np.ones((size, size)))


class Projection:
    """The fit of `problem` on descriptors with the given values, shape (terms, rows), and slots.

    Values past the problem's rows are those on probes, and are not fitted. A probe has the weights of
    the row that it starts from, unless `weights_beside` gives them. With `residual`, the fit has been made
    already and leaves that.
    """

    def __init__(
        self,
        problem: LinearProblem,
        values: Array,
        slots: Sequence[int] | Array,
        weights_beside: Array | None = None,
        residual: Array | None = None,
    ) -> None:
        self.problem, self._slots, self._weights_beside = problem, slots, weights_beside
        values, self.beside = values[:, : len(problem.blocks)], values[:, len(problem.blocks) :]
        design = problem.weights.take(slots, axis=1) * values
        self._lengths = np.sqrt(np.vecdot(design, design)) + 1e-300
        design /= self._lengths[:, :, None]
        self.basis, self._triangle = _orthonormal(design)
        self._along = np.vecdot(self.basis, problem.target[:, None])
        self.residual = (
            problem.target - (self._along[:, None] @ self.basis)[:, 0] if residual is None else residual
        )
        self.floor = EXACT**2 * problem.target_squares + 1e-300
        self.squares = np.vecdot(self.residual, self.residual) + self.floor
        self.independent = np.abs(self._triangle.diagonal(0, 1, 2)).min(axis=0) > _COLLINEAR
        self.is_determined = len(values) <= design.shape[2] and bool(self.independent.all())

    @property
    def is_exact(self) -> bool:
        return bool((self.squares < 2 * self.floor).all())

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self._triangle)

    @property
    def coefficients(self) -> Array:
        """Shape (tasks, terms)."""
        return np.vecdot(self._inverse, self._along[:, None]) / self._lengths

    @cached_property
    def _own_directions(self) -> tuple[Array, Array]:
        """For each term, the unit vector that it alone spans, in the basis; and the target along it."""
        directions = self._inverse / np.sqrt(np.vecdot(self._inverse, self._inverse))[:, :, None]
        return directions, np.vecdot(directions, self._along[:, None])

    def misfit(self, squares: Array) -> Array:
        """Half the log of sums of squares with shape (tasks, ...), averaged over the tasks by their rows."""
        return (np.log(squares).T @ self.problem.shares).T / 2

    def without_each(self) -> Array:
        """The change of misfit if each term is dropped."""
        return self.misfit(1 + self._own_directions[1] ** 2 / self.squares[:, None])

    def test_vectors(self, task: int, slot: int) -> tuple[Array, Array]:
        """`after_moves` needs a descriptor's products with these vectors, and its square's with the last."""
        weight = self.problem.weights[task, slot]
        weight = weight / self.problem.largest_weights[task, slot]
        return self._tested[task] * weight, weight**2

    @cached_property
    def _tested(self) -> Array:
        return np.concatenate([self.basis, (self.residual / np.sqrt(self.squares)[:, None])[:, None]], axis=1)

    def after_moves(self, task: int, dots: Array, norms: Array, swappable: slice) -> Array:
        """The log of `shares_after_moves`."""
        left = self.shares_after_moves(task, dots, norms, swappable)
        return np.log(left, out=left)

    def shares_after_moves(self, task: int, dots: Array, norms: Array, swappable: slice) -> Array:
        """The share of the squares that is left, by (move, candidate); infinite for an undefined candidate.

        Move 0 adds the candidate; each further move swaps it for one of the `swappable` terms.
        """
        directions, along = (part[task, swappable] for part in self._own_directions)
        limits = [20 * np.finfo(dots.dtype).eps, 1, np.inf]
        parts = dots, norms, directions, along / self.squares[task] ** 0.5, limits
        left = np.empty((1 + len(along), len(norms)), dots.dtype)
        shares_left(*(np.ascontiguousarray(part, dots.dtype) for part in parts), left)
        return left

    def outside_span(self, columns: Array) -> Array:
        """What is left of weighted columns, shape (tasks, columns, rows), outside the held ones."""
        return columns - (columns @ self.basis.mT) @ self.basis

    def basis_beside(self, origins: Any) -> Array:
        """The basis continued to the probes, which start from the rows `origins`.

        Its squares add up to each probe's leverage: the fit's variance there, in units of the noise's.
        """
        weights = (
            self.problem.weights.take(origins, axis=2)
            if self._weights_beside is None
            else self._weights_beside
        )
        with np.errstate(all="ignore"):
            return (self._inverse.mT / self._lengths[:, None]) @ (
                weights.take(self._slots, axis=1) * self.beside
            )

    def leverage_after_moves(
        self, task: int, basis: Array, beside: Array, inside: Array, norms: Array, swappable: slice
    ) -> Array:
        """The probes' mean leverage by (move, candidate), from the weighted candidates' values there."""
        outside = np.maximum(norms - np.square(inside).sum(axis=0), 1e-13 * norms)
        new = inside.T @ basis
        np.subtract(beside, new, out=new)
        directions = self._own_directions[0][task, swappable]
        own, overlap, added = directions @ basis, directions @ inside, np.vecdot(new, new) / outside
        freed = np.square(own).sum(axis=1)[:, None] * outside + np.square(overlap) * added
        freed -= 2 * overlap * (own @ new.T)
        freed = np.concatenate([np.zeros((1, len(added))), freed / (outside + np.square(overlap))])
        return (np.vdot(basis, basis) + added - freed) / basis.shape[1]

    @cached_property
    def own_columns(self) -> Array:
        """For each term, the unit vector over the rows that it alone spans."""
        return self._own_directions[0] @ self.basis

    def design_effects(self) -> Array:
        """For each term, its coefficient's variance by the sandwich rule over blocks, against the plain."""
        pulls = self.problem.block_sums(self.own_columns * self.left_out_residual[:, None])
        noise = self.left_out_squares / self.problem.counts
        return self.problem.shares @ (np.vecdot(pulls, pulls) / noise[:, None])

    @cached_property
    def left_out_squares(self) -> Array:
        return np.vecdot(self.left_out_residual, self.left_out_residual) + self.floor

    @cached_property
    def left_out_residual(self) -> Array:
        """Each row's residual when the coefficients are fitted without its block."""
        if self.problem.block_rows is None:
            leverage = np.square(self.basis).sum(axis=1)
            return self.residual / np.maximum(1 - leverage, 1e-9)
        identity = (1 + 1e-9) * np.eye(self.basis.shape[1])
        left_out = self.residual.copy()
        for rows in self.problem.block_rows:
            basis = self.basis[:, :, rows].transpose(0, 2, 1, 3)
            shift = np.linalg.solve(identity - basis @ basis.mT, basis @ self.residual[:, rows, None])
            left_out[:, rows] += (basis.mT @ shift)[..., 0]
        return left_out
