"""The LASSO's solutions over falling penalties, on far more candidates than rows.

A stretch of penalties is solved on a working set of likely candidates. One matrix product then checks the
whole stretch against the whole pool, and whatever it finds wanting joins the set.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array

from .active_set import SLACK, solve

STRETCH = 10
_WORKING_SET = 150


@dataclass(frozen=True)
class Solution:
    """The candidates with a coefficient other than 0, and those coefficients."""

    members: Array
    coefficients: Array

    @staticmethod
    def empty() -> Solution:
        return Solution(np.empty(0, dtype=int), np.empty(0))


@dataclass(frozen=True)
class Lasso:
    """Minimise |target - c · candidates - f · free|² / (2 · rows) + penalty · |c|₁ over c and f.

    Attributes:
        candidates: Shape (members, rows), each of norm about 1.
        free: Shape (terms, rows): the intercept, and any other term that pays no penalty.
    """

    candidates: Array
    target: Array
    free: Array

    def penalties(self, count: int, depth: float) -> Array:
        """From the least that keeps no candidate down to `depth` times that, evenly in the log.

        They are all 0 if nothing is left for a candidate to explain.
        """
        largest = np.abs(self.candidates @ remainder(self.target, span(self.free))).max()
        if largest <= 1e-12 * np.linalg.norm(self.target):
            return np.zeros(count)
        return largest / len(self.target) * np.geomspace(1, depth, count)

    def path(self, penalties: Array, rows: Array) -> Iterator[Solution]:
        """The solution at each penalty in turn, trained on a mask of rows."""
        basis = span(self.free[:, rows])
        target = remainder(self.target[rows], basis)
        limits = penalties * rows.sum()
        last = Solution.empty()
        working, _ = self._check(target[None], limits[:1], rows, last.members)
        done = 0
        while done < len(limits):
            stretch = limits[done : done + STRETCH]
            working = np.union1d(working, last.members)
            candidates = remainder(self.candidates[working][:, rows], basis)
            gram, moments = candidates @ candidates.T, candidates @ target
            solved = np.zeros((len(stretch) + 1, len(working)))
            solved[0, np.searchsorted(working, last.members)] = last.coefficients
            for step, limit in enumerate(stretch):
                solved[step + 1] = solve(gram, moments, limit, solved[step])
            likely, good = self._check(target - solved[1:] @ candidates, stretch, rows, working)
            for coefficients in solved[1 : good + 1]:
                last = Solution(working[coefficients != 0], coefficients[coefficients != 0])
                yield last
            done += good
            # Without progress the set only grows, so the loop ends.
            working = np.union1d(likely, working[solved.any(axis=0)] if good else working)

    def residuals(self, solutions: Sequence[Solution], rows: Array) -> Array:
        """Of each solution at every row, with the free terms fitted on a mask of rows."""
        left = self.target - np.array(
            [each.coefficients @ self.candidates[each.members] for each in solutions]
        )
        free = _unit_rows(self.free)
        return left - np.linalg.lstsq(free[:, rows].T, left[:, rows].T, rcond=1e-10)[0].T @ free

    def held_out_squares(self, solutions: Sequence[Solution], rows: Array) -> Array:
        """Each solution's sum of squares on the rows that it was not trained on."""
        return (self.residuals(solutions, rows)[:, ~rows] ** 2).sum(axis=1)

    def _check(self, residuals: Array, limits: Array, rows: Array, working: Array) -> tuple[Array, int]:
        """The candidates nearest to entering, and how many of the solutions hold on the whole pool."""
        # Residuals are orthogonal to the free terms and 0 off the fold, so no fold needs a copy of the pool.
        padded = np.zeros((len(limits), len(rows)))
        padded[:, rows] = residuals / limits[:, None]
        nearness = self.nearness(padded)
        count = min(_WORKING_SET, len(nearness))
        likely = np.argpartition(nearness, -count)[-count:]

        rounding = 4 * np.finfo(np.float32).eps * len(rows) ** 0.5 * np.linalg.norm(padded, axis=1).max()
        nearness[working] = -np.inf
        doubtful = np.flatnonzero(nearness > 1 - rounding)
        pull = np.abs(padded @ self.candidates[doubtful].T)
        violated = np.flatnonzero((pull > 1 + SLACK).any(axis=1))
        if not len(violated):
            return likely, len(limits)
        return np.union1d(likely, doubtful[pull[violated].argmax(axis=1)]), int(violated[0])

    def nearness(self, residuals: Array) -> Array:
        """Each candidate's largest product with any of the residuals, in single precision for speed."""
        return np.abs(residuals.astype(np.float32) @ self._single).max(axis=0)

    @cached_property
    def _single(self) -> Array:
        return np.ascontiguousarray(self.candidates.T, dtype=np.float32)


def span(terms: Array) -> Array:
    """Orthonormal rows that span the given rows."""
    _, sizes, directions = np.linalg.svd(_unit_rows(terms), full_matrices=False)
    return directions[sizes > 1e-10]


def remainder(values: Array, basis: Array) -> Array:
    """What is left of each row of `values` once the basis has explained what it can."""
    return values - (values @ basis.T) @ basis


def _unit_rows(terms: Array) -> Array:
    norms = np.linalg.norm(terms, axis=1, keepdims=True)
    return terms / np.where(norms > 0, norms, 1)
