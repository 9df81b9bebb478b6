"""Sums for labels: the same search, on the problem of one reweighted least-squares step."""

from __future__ import annotations

from collections.abc import Sequence

from descriptors.arrays import Array

from ...fitting.logistic import Logistic
from ...fitting.model import Models, Term, intercepts, term_values
from ...fitting.projection import Projection
from ...fitting.prototype import PLAIN
from ...judging.classes import ClassJudge, logit_models
from ...judging.criterion import Verdict
from .space import Space
from .subset import SubsetSearch
from .sweep import Mapper


class LogitSearch(SubsetSearch):
    def __init__(self, judge: ClassJudge, space: Space, mapper: Mapper) -> None:
        self.judge, held = judge, (*intercepts(PLAIN), *map(Term, space.settings.force))
        problem = judge.tangent(Logistic(judge.data, term_values(held, judge.data.columns)))
        super().__init__(problem, space, held, judge.criterion, mapper)

    def step(self) -> bool:
        """Many classes need several terms at once, and each sweep for one is slow. So a plane comes first."""
        plane = [Term(guess) for guess in self.space.first_guesses if not guess.complexity]
        if not self.steps and len(self.problem.target) > 2 and len(plane) <= self.max_terms:
            self.consider(plane)
        return super().step()

    def models(self, terms: Sequence[Term], linear: Projection | None = None) -> Models | None:
        return logit_models(self.judge.data, (*self.held, *terms))

    def _on_rows(self, terms: Sequence[Term]) -> Array:
        return self._values((*self.held, *terms))[:, : len(self.judge.data)]

    def _focus(self, terms: Sequence[Term]) -> None:
        self.problem = self.judge.tangent(Logistic(self.judge.data, self._on_rows(terms)))

    def _assess(self, terms: Sequence[Term], linear: Projection, charges: Array) -> Verdict | None:
        return self.judge.weigh(self._on_rows(terms), charges)
