"""The best constants that meet the requirements: the fitter's Gauss-Newton steps, kept within them.

Each step minimises |r + J d|² with the linearised equalities met and the inequalities kept. That is a
least-distance problem, which non-negative least squares solves (Lawson and Hanson 1974, chapter 23).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Node

from ..fitting.solver import Fit, cost_of
from ..formula.program import Program
from .kinds import Requirement, Seen
from .rules import Rules

_STEPS, _HALVINGS = 10, 5
# An inequality is aimed at with room for each constant to move by this share, as rounding moves it.
_ROOM = 3e-4
_DAMPING, _NEGLIGIBLE = 1e-6, 1e-11


class _Rows(NamedTuple):
    """Conditions on a step d: slack + slopes @ d is zero, or at least zero."""

    slack: Array
    slopes: Array


class Press:
    """Moves the values of `fit`, which are those of the `names` in `tree`."""

    def __init__(self, rules: Rules, fit: Fit, tree: Node, names: Sequence[str]) -> None:
        self._rules, self._fit, self._tree, self._names = rules, fit, tree, names
        self._program = Program([tree], {})

    @np.errstate(all="ignore")
    def meet(self, free: Array, ceiling: float = math.inf) -> bool:
        """Whether it leaves the fit at values that meet them. It gives up if the cost must pass `ceiling`."""
        fit, seen = self._fit, self._seen()
        if (is_met := _are_met(seen)) or not (free.any() and _have_form(seen)):
            return is_met
        on_grid = Fit.of(self._tree, self._rules.points, dict(zip(self._names, fit.values, strict=True)))
        best, least = None, math.inf
        for _ in range(_STEPS):
            on_grid.values = start = fit.values
            residuals, jacobian = fit.residuals(), fit.jacobian(free)
            step = _step(residuals, jacobian, start[free], *self._conditions(seen, on_grid, free))
            if step is None or cost_of(residuals + step @ jacobian) > 2 * ceiling:
                break
            for _ in range(_HALVINGS):
                fit.values = self._moved(start, free, step)
                expected = cost_of(residuals + step @ jacobian)
                if (cost := fit.cost) <= 1.5 * expected + 1e-300 and _have_form(seen := self._seen()):
                    break
                step = step / 2
            else:
                break
            if _are_met(seen):
                is_settled = cost > 0.995 * least or abs(cost - expected) <= 1e-4 * cost
                best, least = (fit.values, cost) if cost < least else (best, least)
                if is_settled:
                    break
        if best is not None:
            fit.values = best
        return best is not None

    def _seen(self) -> list[tuple[Requirement, Seen]]:
        return list(self._rules.seen(self._program, dict(zip(self._names, self._fit.values, strict=True))))

    def _moved(self, values: Array, free: Array, step: Array) -> Array:
        moved = values.copy()
        moved[free] += step
        # A constant that an equality takes to zero is zero, and not what cancellation leaves.
        moved[np.abs(moved) < 1e-9 * np.abs(values)] = 0.0
        return moved if self._fit.limits is None else moved.clip(*self._fit.limits)

    def _conditions(self, seen: list[tuple[Requirement, Seen]], on_grid: Fit, free: Array) -> list[_Rows]:
        """The equalities, the inequalities, and the bounds of the constants."""
        count, values = int(free.sum()), on_grid.values[free]
        groups: tuple[list[Array], list[Array]] = [np.empty((0, 1 + count))], [np.empty((0, 1 + count))]
        for (one, there), slopes in zip(seen, self._rules.split(on_grid.jacobian(free)), strict=True):
            slack, slopes = one.slack(there), one.linear(slopes, there)
            tolerance = np.broadcast_to(one.tolerance(there), slack.shape).ravel()
            rows = np.c_[slack.ravel(), slopes.reshape(count, slack.size).T]
            if one.is_equality:
                is_idle = np.abs(rows[:, 1:] * values) < tolerance[:, None] / 10
                rows[:, 1:][is_idle & (values != 0)] = 0.0
            else:
                rows[:, 0] += tolerance / 2
            groups[not one.is_equality].append(rows[np.isfinite(rows).all(axis=1)])
        limits = np.full((2, 1), np.nan) if self._fit.limits is None else self._fit.limits[:, free]
        bounds = np.c_[np.r_[values - limits[0], limits[1] - values], np.r_[np.eye(count), -np.eye(count)]]
        tables = [*map(np.vstack, groups), bounds[np.isfinite(bounds[:, 0])]]
        return [_Rows(table[:, 0], table[:, 1:]) for table in tables]


def _have_form(seen: list[tuple[Requirement, Seen]]) -> bool:
    return all(one.has_form(there) for one, there in seen)


def _are_met(seen: list[tuple[Requirement, Seen]]) -> bool:
    return all(one.is_met(there) for one, there in seen)


def _step(
    residuals: Array, jacobian: Array, values: Array, equal: _Rows, unequal: _Rows, bounds: _Rows
) -> Array | None:
    """None if the linearised conditions contradict each other."""
    lengths = np.linalg.norm(jacobian, axis=1)
    scales = np.where(lengths > 0, 1 / lengths, np.abs(values) + 1e-300)
    forced, open_ways = _solutions(_normalised(_Rows(equal.slack, equal.slopes * scales)))
    if not open_ways.size:
        return scales * forced
    design = np.vstack([jacobian.T * scales @ open_ways, _DAMPING * np.eye(open_ways.shape[1])])
    basis, triangle = np.linalg.qr(design)
    # The step is `best + ways @ w`, and its cost grows by |w|².
    ways = scales[:, None] * open_ways @ np.linalg.inv(triangle)
    best = scales * forced - ways @ (basis[: len(residuals)].T @ (residuals + scales * forced @ jacobian))
    movable = (unequal.slopes * scales) @ open_ways @ open_ways.T / scales
    for room in (_ROOM * np.abs(movable * values).sum(axis=1), 0.0):
        slack, slopes = np.r_[unequal.slack - room, bounds.slack], np.r_[unequal.slopes, bounds.slopes]
        reach = slopes @ ways
        reach[np.abs(reach) < _NEGLIGIBLE * (np.abs(slopes) @ np.abs(ways))] = 0.0
        if (shift := _shortest(_normalised(_Rows(slack + slopes @ best, reach)))) is not None:
            return best + ways @ shift
    return None


def _normalised(rows: _Rows) -> _Rows:
    """Each with slopes of length 1, without those that no step moves."""
    lengths = np.linalg.norm(rows.slopes, axis=1)
    kept = np.isfinite(rows.slack / lengths) & np.isfinite(lengths)
    return _Rows(rows.slack[kept] / lengths[kept], rows.slopes[kept] / lengths[kept, None])


def _solutions(rows: _Rows) -> tuple[Array, Array]:
    """The shortest step that meets the equalities, and as columns the directions that they leave open."""
    count = rows.slopes.shape[1]
    _, strengths, directions = np.linalg.svd(
        np.r_[rows.slopes, np.zeros((count, count))], full_matrices=False
    )
    forced = np.linalg.lstsq(rows.slopes, -rows.slack, rcond=1e-9)[0] if len(rows.slack) else np.zeros(count)
    return forced, directions[strengths <= 1e-9 * strengths[0]].T


def _shortest(rows: _Rows) -> Array | None:
    """The shortest step that keeps the inequalities."""
    from scipy.optimize import nnls

    if (size := -rows.slack.min(initial=0.0)) <= 0:
        return np.zeros(rows.slopes.shape[1])
    near = rows.slack < 1e6 * size
    matrix = np.c_[rows.slopes[near], -rows.slack[near] / size].T
    goal = np.eye(len(matrix))[-1]
    try:
        left = matrix @ nnls(matrix, goal)[0] - goal
    except (RuntimeError, np.linalg.LinAlgError):
        return None
    return -size * left[:-1] / left[-1] if left[-1] < -1e-12 else None
