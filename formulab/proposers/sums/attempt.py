"""Filling the slots of one prototype: the subset search, with each formula ranked by its true error."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from descriptors.arrays import Array

from ...dataset import Dataset
from ...errors import PrototypeError
from ...fitting.fit import fit
from ...fitting.linearise import linearise, linearise_at_target
from ...fitting.loss import observed, root_mean_square
from ...fitting.model import Model, Models, Term, distinct_intercepts, each, intercepts, one_or_several
from ...fitting.problem import LinearProblem
from ...fitting.projection import EXACT, Projection
from ...fitting.prototype import EXPONENTIAL, PLAIN, RECIPROCAL, Prototype
from ...judging.criterion import Verdict
from ...judging.groups import GroupJudge
from ...judging.judge import Judge
from ...tuning import TUNING
from .space import Space
from .subset import SubsetSearch
from .sweep import Mapper

_MOST_TEXTBOOK_TERMS = 30


class Attempt(SubsetSearch):
    """Sweeps with the problem linearised at the formula in hand."""

    # With several slots, the best constants may lie across a pole from the best formula.
    restarts = True

    def __init__(
        self, data: Dataset, judge: Judge, prototype: Prototype, space: Space, mapper: Mapper
    ) -> None:
        self.data, self.judge, self.prototype, self.loss = data, judge, prototype, judge.loss
        self._is_standard = prototype in (PLAIN, EXPONENTIAL, RECIPROCAL)
        self.is_restricted = bool(judge.menders or prototype.reads or prototype.bounded)
        held = (*distinct_intercepts(prototype), *map(Term, space.settings.force))
        self._bases = [fit(task, prototype, held, self.loss) for task in judge.tasks]
        self._models: dict[tuple[Term, ...], Models | None] = {(): one_or_several(self._bases)}
        super().__init__(self._first_problem(), space, held, judge.criterion, mapper)
        if (
            not any(
                prototype.may_read(at, {name}) for at in range(len(prototype.slots)) for name in data.inputs
            )
            and self.is_restricted
        ):
            self.max_terms = 0

    def suits(self, term: Term) -> bool:
        return self.judge.suits(term, self.prototype)

    def _surcharge(self, terms: Sequence[Term], linear: Projection) -> float:
        models = self.models(terms, linear) if self.judge.menders else None
        if models is None or (mended := self.judge.mended(models)) is models:
            return 0.0
        if mended is None:
            return math.log(TUNING.breach)
        return max(0.0, self._misfit(mended) - self._misfit(models))

    def _misfit(self, models: Models) -> float:
        errors = [
            root_mean_square(self.loss.residuals(observed(task), model.predict(task.columns)), task.weights)
            / np.abs(self.loss.residuals(observed(task), observed(task) / 2)).max()
            for task, model in zip(self.judge.tasks, each(models), strict=True)
        ]
        return float(np.log(np.clip(errors, EXACT, 1 / EXACT)).mean())

    def step(self) -> bool:
        if not self.steps and self._is_standard and self.criterion.cautious:
            self._consider_textbook_fits()
        return super().step()

    def models(self, terms: Sequence[Term], linear: Projection | None = None) -> Models | None:
        if (terms := tuple(terms)) not in self._models:
            cases = zip(self.judge.tasks, self._bases, (linear or self.fit(terms)).coefficients, strict=True)
            models = [model for case in cases if (model := self._refit(terms, *case))]
            self._models[terms] = one_or_several(models) if len(models) == len(self._bases) else None
        return self._models[terms]

    def _consider_textbook_fits(self) -> None:
        """The plane or the power law, and what is left as its weakest terms go. Growth may miss these."""
        guesses = [guess for guess in self.space.first_guesses if len(guess.names) == 1]
        by_input = {
            guess.names: guess for guess in (guesses if self.prototype == EXPONENTIAL else guesses[::-1])
        }
        terms = [term for term in map(Term, by_input.values()) if self.suits(term)]
        while 0 < len(terms) <= _MOST_TEXTBOOK_TERMS and (linear := self.fit(terms)).is_determined:
            if len(terms) <= self.max_terms:
                self.consider(terms)
            del terms[int(np.argmin(linear.without_each()[len(self.held) :]))]

    def _first_problem(self) -> LinearProblem:
        at_target = self._is_standard and linearise_at_target(self.data, self.prototype, self.loss)
        return at_target or linearise(self.data, self._bases, self.loss)

    def _focus(self, terms: Sequence[Term]) -> None:
        # A standard shape's first problem serves better than one at a formula that is still poor.
        settled = self.steps > 2 or not self._is_standard
        if settled and self.prototype != self.loss.linear_shape and (models := self.models(terms)):
            self.problem = linearise(self.data, each(models), self.loss)

    def _assess(self, terms: Sequence[Term], linear: Projection, charges: Array) -> Verdict | None:
        if self.prototype == self.loss.linear_shape:
            return self.criterion.verdict(linear, charges)
        models, last = self.models(terms, linear), range(len(self.held), len(self.held) + len(terms))
        true = models and self.judge.projection(models, list(last), inner=False)
        return self.criterion.verdict(true, charges) if true else None

    def _refit(self, terms: Sequence[Term], task: Dataset, base: Model, coefficients: Array) -> Model | None:
        starts: list[Array | Model] = [coefficients, base]
        if restarts := self.restarts and len(self.prototype.slots) > 1:
            neutral = [1.0 if start is None else start for start in self.prototype.starts]
            starts.append(Model(base.prototype, intercepts(self.prototype), np.array(neutral)))
        best, least = None, 1.001 * base.error(task, self.loss)
        for start in starts:
            try:
                model = fit(task, self.prototype, (*self.held, *terms), self.loss, start)
            except PrototypeError:
                continue
            if (error := model.error(task, self.loss)) <= least:
                best, least = model, error
            if best and not restarts:
                break
        return best


class GroupAttempt(Attempt):
    """Sweeps with the slots as fitted to each group, and only the inputs that are constant within groups."""

    restarts = False

    judge: GroupJudge

    def _assess(self, terms: Sequence[Term], linear: Projection, charges: Array) -> Verdict | None:
        model = self.models(terms, linear)
        return self.judge.weigh(model, linear, charges) if isinstance(model, Model) else None

    def _first_problem(self) -> LinearProblem:
        return self.judge.of_groups

    def _focus(self, terms: Sequence[Term]) -> None:
        """Each group's own best fit stays the place to linearise at."""
