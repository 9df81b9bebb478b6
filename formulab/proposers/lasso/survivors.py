"""One LASSO over a pool: from a linear problem to the terms that survive, with their coefficients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array
from descriptors.pool import Pool

from ...fitting.model import Term
from ...fitting.problem import LinearProblem
from ...parallel.resources import Resources
from .merging import merge
from .path import Lasso, Solution, remainder, span
from .penalty import cross_validate

# Of two descriptors that differ by a constant, as b/a and (a + b)/a do, this makes the simpler one enter.
_TIE_BREAK = 1e-5
_TWIN_CORRELATION = 0.95
# Merging may move the predictions by this share of the error, which adds half a percent to that.
_MERGING = 0.1


@dataclass(frozen=True)
class Regression:
    """Every member of a pool in every slot of a problem, beside `held` terms that pay no penalty."""

    problem: LinearProblem
    pool: Pool
    held: Sequence[Term]
    # If it is given, only the terms that it passes may enter.
    suits: Callable[[Term], bool] | None = None

    @cached_property
    def _slots(self) -> Array:
        return np.flatnonzero(self.problem.weights[0].any(axis=1))

    @cached_property
    def _standardised(self) -> tuple[Lasso, Array]:
        """The LASSO on candidates of length 1, and the factor that brought each to that length."""
        free, values = self._weighted(self.held), self.pool.values
        sizes = np.abs(values).max(axis=1, initial=0.0)
        weighted = self.problem.weights[0, self._slots, None] * (values / sizes[:, None])
        weighted = weighted.reshape(-1, self.pool.rows)
        candidates = remainder(weighted, span(free))
        lengths, before = (np.sqrt(np.einsum("mn,mn->m", each, each)) for each in (candidates, weighted))
        # A member with a pole, or one that the held terms explain, gets length 0 and never enters.
        sound = np.tile(np.isfinite(self.pool.probed[:, -1]), len(self._slots)) & (lengths > 1e-7 * before)
        if self.suits:
            sound[sound] = [self.suits(self._term(candidate)) for candidate in np.flatnonzero(sound).tolist()]
        simplicity = np.tile(1 - _TIE_BREAK * self.pool.complexity, len(self._slots))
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

    def survivors(self, resources: Resources) -> dict[Term, float]:
        """The coefficients of the held terms and the survivors, at the penalty that cross-validation picks.

        A survivor that was merged into others has the coefficient 0, as do the survivors' plainer twins.
        """
        lasso, factors = self._standardised
        solution = cross_validate(lasso, self.problem.blocks, resources)
        terms = [*self.held, *map(self._term, solution.members)]
        coefficients = self._merged(terms, solution.coefficients * factors[solution.members])
        found = dict(zip(terms, coefficients, strict=True))
        return found | {twin: 0.0 for twin in map(self._term, self._twins(solution)) if twin not in found}

    def _term(self, candidate: int) -> Term:
        slot, member = divmod(candidate, len(self.pool))
        return Term(self.pool[member], int(self._slots[slot]))

    def _merged(self, terms: Sequence[Term], penalised: Array) -> Array:
        values, held = self._weighted(terms), len(self.held)
        left = self.problem.target[0] - penalised @ values[held:]
        norms = np.linalg.norm(values[:held], axis=1) + 1e-300
        free = np.linalg.lstsq(values[:held].T / norms, left)[0] / norms
        error = float(np.linalg.norm(left - free @ values[:held]))
        order = sorted(range(held, len(terms)), key=lambda position: -terms[position].descriptor.complexity)
        return merge(values, np.r_[free, penalised], order, _MERGING * error)

    def _twins(self, solution: Solution) -> list[int]:
        """Each survivor's closest likeness in each earlier series, and at each lower complexity in its own.

        The LASSO often renders 1/x as a blend of x^-0.9 and x^-1.2, which a short form should not copy.
        """
        candidates, complexity, size = self._standardised[0].candidates, self.pool.complexity, len(self.pool)
        # In the pool's order: by series, and then by complexity.
        kinds = [
            members[complexity[members] == level]
            for members in self.pool.series.values()
            for level in np.unique(complexity[members])
        ]
        twins = []
        for survivor, likeness in zip(
            solution.members, candidates[solution.members] @ candidates.T, strict=True
        ):
            slot, member = divmod(survivor, size)
            for plainer in (slot * size + kind for kind in kinds if kind[-1] < member):
                closest = plainer[np.abs(likeness[plainer]).argmax()]
                if abs(likeness[closest]) > _TWIN_CORRELATION:
                    twins.append(closest)
        return twins

    def _weighted(self, terms: Sequence[Term]) -> Array:
        problem = self.problem
        return np.array([problem.weights[0, term.slot] * problem.evaluate(term.descriptor) for term in terms])
