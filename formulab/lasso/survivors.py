"""One LASSO over a pool: from a linear problem to the terms that survive, with their coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array
from descriptors.pool import Pool

from ..search.problem import LinearProblem, Term
from .merging import merge
from .path import Lasso, Solution, remainder, span
from .penalty import Watch, cross_validate

# Each operator adds this share to a descriptor's penalty. Otherwise a plain 1/x loses to a blend of near-twins.
_SURCHARGE = 0.03
# Merging may move the predictions by this share of the error, which adds half a percent to that.
_MERGING = 0.1


@dataclass(frozen=True)
class Survivors:
    """The held terms and those that the LASSO kept. A term that was merged into others has the coefficient 0."""

    terms: tuple[Term, ...]
    coefficients: Array


@dataclass(frozen=True)
class Regression:
    """Every member of a pool in every slot of a problem, beside `held` terms that pay no penalty."""

    problem: LinearProblem
    pool: Pool
    held: Sequence[Term]

    @cached_property
    def _slots(self) -> Array:
        return np.flatnonzero(self.problem.weights[0].any(axis=1))

    @cached_property
    def _standardised(self) -> tuple[Lasso, Array]:
        """The LASSO on candidates of length 1, and what each member's values were multiplied by to get there."""
        free, values = self._weighted(self.held), self.pool.values
        sizes = np.abs(values).max(axis=1, initial=0.0)
        weighted = self.problem.weights[0, self._slots, None] * (values / sizes[:, None])
        weighted = weighted.reshape(-1, self.pool.rows)
        candidates = remainder(weighted, span(free))
        lengths, before = (np.sqrt(np.einsum("mn,mn->m", each, each)) for each in (candidates, weighted))
        # A member with a pole, or one that the held terms explain, gets length 0 and never enters.
        sound = np.tile(np.isfinite(self.pool.probed[:, -1]), len(self._slots)) & (lengths > 1e-7 * before)
        simplicity = np.tile((1 + _SURCHARGE) ** -self.pool.complexity, len(self._slots))
        factors = simplicity / np.where(sound, lengths, np.inf)
        candidates *= factors[:, None]
        return Lasso(candidates, self.problem.target[0], free), factors / np.tile(sizes, len(self._slots))

    def promise(self) -> Array:
        """How near each member comes to entering along a short path: 1 if it enters."""
        lasso, rows = self._standardised[0], np.ones(self.pool.rows, dtype=bool)
        penalties = lasso.penalties(10, 0.02)
        if not penalties.any():
            return np.zeros(len(self.pool))
        residuals = lasso.residuals(list(lasso.path(penalties, rows)), rows)
        nearness = lasso.nearness(residuals / (penalties[:, None] * len(rows)))
        # Rounded, so that the choice of units does not decide among those that enter.
        return nearness.reshape(-1, len(self.pool)).max(axis=0).round(3)

    def survivors(self, watch: Watch, threads: int) -> Survivors:
        """At the penalty that cross-validation picks, and with similar terms merged."""
        lasso, factors = self._standardised
        solution = cross_validate(lasso, self.problem.blocks, watch, threads)
        return self._merged(solution, solution.coefficients * factors[solution.members])

    def _merged(self, solution: Solution, coefficients: Array) -> Survivors:
        slots, members = np.divmod(solution.members, max(len(self.pool), 1))
        found = [Term(self.pool[m], int(self._slots[slot])) for slot, m in zip(slots, members, strict=True)]
        terms, held = (*self.held, *found), len(self.held)
        values = self._weighted(terms)
        left = self.problem.target[0] - coefficients @ values[held:]
        norms = np.linalg.norm(values[:held], axis=1) + 1e-300
        free = np.linalg.lstsq(values[:held].T / norms, left)[0] / norms
        error = float(np.linalg.norm(left - free @ values[:held]))
        order = held + np.argsort(self.pool.complexity[members], kind="stable")[::-1]
        return Survivors(terms, merge(values, np.r_[free, coefficients], order, _MERGING * error))

    def _weighted(self, terms: Sequence[Term]) -> Array:
        problem = self.problem
        return np.array([problem.weights[0, term.slot] * problem.evaluate(term.descriptor) for term in terms])
