"""Linear and nonlinear least squares, unmoved by the sizes of the unknowns and by collinear terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, Node

from . import compiled
from .moves import add_distance_products, shares_left
from .tape import Tape, tape_of

# Directions this much weaker than the strongest are rounding noise.
RANK_CUTOFF = 1e-14


def row_sizes(matrix: Array) -> Array:
    """The largest magnitude in each row, or one for a row of zeros."""
    sizes = np.abs(matrix).max(axis=-1, initial=0.0)
    return np.where(sizes > 0, sizes, 1.0)


def solve_linear(terms: Array, target: Array) -> Array:
    """The c that brings c @ terms closest to `target`. Collinear terms share their part."""
    sizes = row_sizes(terms)
    return np.linalg.lstsq((terms / sizes[:, None]).T, target, rcond=RANK_CUTOFF)[0] / sizes


def cost_of(residuals: Array) -> float:
    cost = float(residuals @ residuals)
    return cost if cost < np.inf else np.inf


def finite(values: Array) -> Array:
    """Zero in place of what is undefined, or too large to square."""
    return np.where(np.abs(values) < 1e120, values, 0.0)


class Fit:
    """The one nonlinear fitter. It minimises the sum over the rows of a tape's squared result.

    Args:
        table: The tape's columns, with shape (columns, rows).
        values: The start of each constant that all rows share.
        own: The start of the tape's further constants, with a row for each label.
        bounds: The first row of each label, and then the number of rows.

    Attributes:
        limits: The least and the greatest value of each shared constant.
        settled: Whether the last `minimise` ended at a minimum, rather than for lack of steps.
    """

    def __init__(
        self, tape: Tape, table: Array, values: Any, own: Array | None = None, bounds: Array | None = None
    ) -> None:
        self.tape, self.table, self._shared = tape, table, len(values)
        self._bounds = np.array([0, table.shape[1]]) if bounds is None else bounds
        self._numbers = np.empty((len(self._bounds) - 1, tape.constants + len(tape.literals)))
        self._numbers[:, tape.constants :], self.values = tape.literals, values
        self._own = np.arange(self._shared, tape.constants)
        if own is not None:
            self._numbers[:, self._own] = own
        self.limits: Array | None = None
        self.settled = False

    @staticmethod
    def of(tree: Node, columns: Mapping[str, Any], constants: Mapping[str, float]) -> Fit:
        """The fit of a written-out tree. Each of its names is a constant, or else a column."""
        read = tuple(name for name in columns if name in tree.names and name not in constants)
        table = stacked([columns[name] for name in read])
        return Fit(tape_of(tree, tuple(constants), read), table, list(constants.values()))

    @property
    def values(self) -> Array:
        return self._numbers[0, : self._shared].copy()

    @values.setter
    def values(self, values: Any) -> None:
        self._numbers[:, : self._shared] = values

    @property
    def own(self) -> Array:
        return self._numbers[:, self._own]

    @property
    def cost(self) -> float:
        return cost_of(self.residuals())

    @property
    def is_determined(self) -> bool:
        """Whether the rows fix every shared constant."""
        jacobian = self.jacobian()
        return np.linalg.matrix_rank(jacobian / row_sizes(jacobian)[:, None], rtol=1e-9) == len(jacobian)

    def residuals(self) -> Array:
        return self.at([-1], [])[0][0]

    def jacobian(self, free: Array | None = None) -> Array:
        """The residuals' derivatives in the shared constants that `free` marks: constants x rows."""
        return finite(self.at([], self._positions(free))[1])

    def at(self, shown: Sequence[int] | Array, varied: Sequence[int] | Array) -> tuple[Array, Array]:
        """The values of the registers `shown`, and the residuals' derivatives in the registers `varied`."""
        registers = np.asarray(shown, dtype=np.int64), np.asarray(varied, dtype=np.int64)
        return compiled.linearise(self.tape.steps, self.table, self._bounds, self._numbers, *registers)

    def minimise(self, free: Array | None = None, steps: int = 200, tolerance: float = 1e-12) -> float:
        """Moves the `free` constants, by default all, and gives the cost; infinite if it is undefined."""
        ((cost, settled),) = self._minimise(self._numbers[None], free, steps, tolerance).tolist()
        self.settled = bool(settled)
        return cost

    def from_each(
        self, starts: Array, free: Array | None, steps: int, tolerance: float
    ) -> tuple[Array, Array]:
        """The values and the cost that each row of `starts` leads to. The present values stay."""
        numbers = np.repeat(self._numbers[None], len(starts), axis=0)
        numbers[:, :, : self._shared] = starts[:, None]
        costs = self._minimise(numbers, free, steps, tolerance)[:, 0]
        return numbers[:, 0, : self._shared], costs

    def unsigned(self, values: Array) -> Array:
        """With a plus wherever the sign does not matter, as for a width that is squared."""
        self.values = values
        cost = self.cost
        for at in np.flatnonzero((values < 0) & (self.limits is None or -values <= self.limits[1])):
            self.values = turned = np.where(np.arange(len(values)) == at, -values, values)
            values = turned if abs(self.cost - cost) <= 1e-9 * cost else values
        return values

    def covariance(self, free: Array, variance: float, prior: Array | float) -> Array:
        """That of the shared constants: (JᵀJ/variance + 1/prior²)⁻¹ among the `free` ones, else zero."""
        widths = (prior * np.ones(len(free)))[free]
        slopes = finite(self.at([], np.concatenate([self._own, self._positions(free)]))[1])
        own, shared = slopes[: len(self._own)], slopes[len(self._own) :]
        for rows in map(slice, self._bounds[:-1], self._bounds[1:]) if len(own) else ():
            basis = np.linalg.qr(own[:, rows].T).Q
            shared[:, rows] -= shared[:, rows] @ basis @ basis.T
        _, strengths, directions = np.linalg.svd(shared.T * widths / variance**0.5, full_matrices=False)
        directions *= widths
        covariance = np.zeros((len(free), len(free)))
        covariance[free[:, None] & free] = (directions.T / (strengths**2 + 1) @ directions).ravel()
        return covariance

    def _positions(self, free: Array | None) -> Array:
        return np.arange(self._shared) if free is None else free.nonzero()[0]

    def _minimise(self, starts: Array, free: Array | None, steps: int, tolerance: float) -> Array:
        shared, own = self._positions(free), len(self._own)
        limits = np.empty((2, own + len(shared)))
        limits[0], limits[1] = -np.inf, np.inf
        if self.limits is not None:
            limits[:, own:] = self.limits[:, shared]
            starts[:, :, shared] = np.minimum(
                np.maximum(starts[:, :, shared], limits[0, own:]), limits[1, own:]
            )
        moved = np.concatenate([self._own, shared]) if own else shared
        return compiled.minimise(
            self.tape.steps, self.table, self._bounds, starts, moved, own, limits, steps, float(tolerance)
        )


@cache
def warm_up() -> None:
    """Loads the compiled loops, or compiles them, before a clock starts or a process is forked."""
    fit = Fit.of(Name("c"), {}, {"c": 1.0})
    fit.minimise()
    fit.residuals()
    shares_left(np.ones((1, 1)), np.ones(1), np.ones((0, 0)), np.ones(0), np.ones(3), np.ones((1, 1)))
    add_distance_products(*np.ones((4, 1, 1)), *np.ones((2, 1, 1, 1)))


def stacked(columns: Sequence[Any]) -> Array:
    """Columns and single numbers as a table with shape (columns, rows)."""
    table = np.empty((len(columns), max(map(np.size, columns), default=1)))
    for row, values in zip(table, columns, strict=True):
        row[:] = values
    return table


def with_derivatives(tree: Node, columns: Mapping[str, Any], varied: Sequence[str]) -> tuple[Array, Array]:
    """A tree's value at each row, and its derivative in each of the `varied` columns there."""
    read = (*varied, *(name for name in columns if name in tree.names and name not in varied))
    fit = Fit(tape_of(tree, (), read), stacked([columns[name] for name in read]), [])
    values, slopes = fit.at([-1], range(len(varied)))
    return values[0], slopes
