"""A least-squares fit on held terms, and what one more term or a swap would make of it.

With Q an orthonormal basis of the held columns and r the residual, adding a column u leaves
|r|² - (r·u)² / (|u|² - |Qu|²). Dropping term j first puts one direction d_j of that basis back, so every
swap follows from the same dot products.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from descriptors.arrays import Array

from .problem import LinearProblem

# A residual below this share of the target is rounding error: the fit is exact.
EXACT = 1e-11
_COLLINEAR = 1e-7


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
        design = problem.weights[:, slots] * values
        self._lengths = np.sqrt(np.einsum("tkn,tkn->tk", design, design)) + 1e-300
        basis, self._triangle = np.linalg.qr((design / self._lengths[:, :, None]).mT)
        self.basis = np.ascontiguousarray(basis.mT)
        self._along = np.einsum("tkn,tn->tk", self.basis, problem.target)
        explained = np.einsum("tk,tkn->tn", self._along, self.basis)
        self.residual = problem.target - explained if residual is None else residual
        self.floor = EXACT**2 * np.einsum("tn,tn->t", problem.target, problem.target) + 1e-300
        self.squares = np.einsum("tn,tn->t", self.residual, self.residual) + self.floor
        pivots = np.abs(np.diagonal(self._triangle, axis1=1, axis2=2))
        self.independent = (pivots > _COLLINEAR).all(axis=0)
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
        return np.einsum("tjk,tk->tj", self._inverse, self._along) / self._lengths

    @cached_property
    def _own_directions(self) -> tuple[Array, Array]:
        """For each term, the unit vector that it alone spans, in the basis; and the target along it."""
        directions = self._inverse / np.linalg.norm(self._inverse, axis=2, keepdims=True)
        return directions, np.einsum("tjk,tk->tj", directions, self._along)

    def misfit(self, squares: Array) -> Array:
        """Half the log of sums of squares with shape (tasks, ...), averaged over the tasks by their rows."""
        return np.tensordot(self.problem.shares / 2, np.log(squares), 1)

    def without_each(self) -> Array:
        """The change of misfit if each term is dropped."""
        return self.misfit(1 + self._own_directions[1] ** 2 / self.squares[:, None])

    def test_vectors(self, task: int, slot: int) -> tuple[Array, Array]:
        """`after_moves` needs a descriptor's products with these vectors, and its square's with the last."""
        weight = self.problem.weights[task, slot]
        weight = weight / self.problem.largest_weights[task, slot]
        return np.vstack(
            [self.basis[task], self.residual[task] / self.squares[task] ** 0.5]
        ) * weight, weight**2

    def after_moves(self, task: int, dots: Array, norms: Array, swappable: slice) -> Array:
        """The log of the share of the squares that is left, by (move, candidate).

        Move 0 adds the candidate; each further move swaps it for one of the `swappable` terms.
        """
        precision = dots.dtype.type(20 * np.finfo(dots.dtype).eps)
        inside, towards = dots[:-1], dots[-1]
        # The margin keeps rounding from passing off a candidate within the span as a good one.
        outside = norms * (1 + 5 * precision)
        outside -= np.square(inside[0]) if len(inside) == 1 else np.einsum("km,km->m", inside, inside)
        directions, along = (part[task, swappable] for part in self._own_directions)
        left = np.empty((1 + len(along), len(norms)), dots.dtype)
        np.subtract(1, np.divide(np.square(towards, out=left[0]), outside, out=left[0]), out=left[0])
        if len(along):
            freed = (along[:, None] / self.squares[task] ** 0.5).astype(dots.dtype)
            overlap = directions.astype(dots.dtype) @ inside
            gain = np.square(towards + freed * overlap)
            gain /= outside + np.square(overlap, out=overlap)
            np.subtract(1 + freed**2, gain, out=left[1:])
        return np.log(np.maximum(left, precision, out=left), out=left)

    def outside_span(self, columns: Array) -> Array:
        """What is left of weighted columns, shape (tasks, columns, rows), outside the held ones."""
        return columns - (columns @ self.basis.mT) @ self.basis

    def basis_beside(self, origins: Array | None) -> Array:
        """The basis continued to the probes, which start from the rows `origins`.

        Its squares add up to each probe's leverage: the fit's variance there, in units of the noise's.
        """
        weights = (
            self.problem.weights[:, :, origins] if self._weights_beside is None else self._weights_beside
        )
        with np.errstate(all="ignore"):
            return self._inverse.mT @ (weights[:, self._slots] * self.beside / self._lengths[:, :, None])

    def leverage_after_moves(
        self, task: int, basis: Array, beside: Array, inside: Array, norms: Array, swappable: slice
    ) -> Array:
        """The probes' mean leverage by (move, candidate), from the weighted candidates' values there."""
        outside = np.maximum(norms - np.square(inside).sum(axis=0), 1e-13 * norms)
        new = (beside - inside.T @ basis) / np.sqrt(outside)[:, None]
        directions = self._own_directions[0][task, swappable]
        own, overlap, added = directions @ basis, directions @ inside, np.square(new).sum(axis=1)
        freed = np.square(own).sum(axis=1)[:, None] * outside + np.square(overlap) * added
        freed -= 2 * overlap * np.sqrt(outside) * (own @ new.T)
        freed = np.vstack([np.zeros_like(added), freed / (outside + np.square(overlap))])
        return (np.square(basis).sum() + added - freed) / basis.shape[1]

    @cached_property
    def own_columns(self) -> Array:
        """For each term, the unit vector over the rows that it alone spans."""
        return self._own_directions[0] @ self.basis

    def design_effects(self) -> Array:
        """For each term, its coefficient's variance by the sandwich rule over blocks, against the plain."""
        pulls = self.problem.block_sums(self.own_columns * self.left_out_residual[:, None])
        noise = (np.square(self.left_out_residual).sum(axis=1) + self.floor) / self.problem.counts
        return self.problem.shares @ (np.square(pulls).sum(axis=2) / noise[:, None])

    @cached_property
    def left_out_residual(self) -> Array:
        """Each row's residual when the coefficients are fitted without its block."""
        if self.problem.block_rows is None:
            leverage = np.einsum("tkn,tkn->tn", self.basis, self.basis)
            return self.residual / np.maximum(1 - leverage, 1e-9)
        identity = (1 + 1e-9) * np.eye(self.basis.shape[1])
        left_out = self.residual.copy()
        for rows in self.problem.block_rows:
            basis = self.basis[:, :, rows].transpose(0, 2, 1, 3)
            shift = np.linalg.solve(identity - basis @ basis.mT, basis @ self.residual[:, rows, None])
            left_out[:, rows] += (basis.mT @ shift)[..., 0]
        return left_out
