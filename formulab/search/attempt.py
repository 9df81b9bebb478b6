"""Filling the slots of one prototype: a subset search, linearised anew as the formula improves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.linearise import linearise
from ..fitting.loss import Loss, observed
from ..fitting.model import Model, intercepts, term_values
from ..fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from .guards import probes
from .judge import Judge
from .problem import LinearProblem, Term
from .projection import Projection
from .space import Space
from .subset import Found, SubsetSearch
from .sweep import Mapper

DEFAULT_TERMS = 8


class Entry(NamedTuple):
    """A model in the final contest, where every shape is judged on the same error and the same prices."""

    score: float
    model: Model
    is_exact: bool


def judged(model: Model, price: float, data: Dataset, loss: Loss, judge: Judge) -> Entry:
    problem = linearise(data, model, loss)
    fitted = [term for position, term in enumerate(model.terms) if position not in model.exact]
    for position in model.exact:
        term = model.terms[position]
        part = (
            model.coefficients[position]
            * problem.weights[:, term.slot]
            * term.descriptor.evaluate(data.columns)
        )
        problem.target[:] -= part
    values, weights = term_values(fitted, data.columns, len(data)), None
    if judge.origins is not None and len(judge.origins):
        # The probes take the model's own slopes: an exponential can explode there, and a sum turn negative.
        beside = data.take(judge.origins)
        columns = beside.columns | probes(problem.columns)
        with np.errstate(all="ignore"):
            slopes = model.prototype.jacobian(columns, model.slot_values(columns))
            weights = (slopes * loss.slope(observed(beside), model.predict(columns)) * np.sqrt(beside.weights))[None]
        values = np.hstack([values, term_values(fitted, columns, len(beside))])
    projection = Projection(problem, values, [term.slot for term in fitted])
    return Entry(judge.evidence * judge.misfit(projection, weights) + price, model, projection.is_exact)


class Attempt:
    """With `problem`, the search keeps to that linearisation, as it does for slots fitted per group."""

    def __init__(
        self,
        data: Dataset,
        prototype: Prototype,
        loss: Loss,
        space: Space,
        mapper: Mapper,
        problem: LinearProblem | None = None,
    ) -> None:
        self.data, self.prototype, self.loss, self.is_fixed = data, prototype, loss, problem is not None
        settings = space.settings
        held = (*intercepts(prototype), *map(Term, settings.force))
        self.base = fit(data, prototype, held, loss)
        self.models: dict[tuple[Term, ...], Model | None] = {(): self.base}
        problem = problem or self._first_problem()
        max_terms = DEFAULT_TERMS if settings.max_terms is None else settings.max_terms
        # At least two rows stay over, to show what the coefficients are worth.
        room = min(max_terms - len(settings.force), len(problem.blocks) - len(held) - 2)
        self.search = SubsetSearch(problem, space, held, max(0, room), mapper)

    def step(self) -> bool:
        if not self.search.step():
            return False
        is_linear = (self.prototype, self.loss.name) in ((PLAIN, "absolute"), (EXPONENTIAL, "relative"))
        settled = self.search.steps >= 2 or self.prototype not in (PLAIN, EXPONENTIAL)
        if settled and not (self.is_fixed or is_linear) and (model := self._model(self.search.best)):
            self.search.relinearise(linearise(self.data, model, self.loss))
        return True

    def leader(self) -> Entry:
        return next(self.entries(self.search.best), None) or next(self.entries(self.search.front[0][0]))

    def entries(self, *chosen: Found) -> Iterator[Entry]:
        """The chosen formulas, or else the best of each size, refitted on the final error."""
        for ranked in [chosen] if chosen else self.search.front.values():
            found, model = next(((f, m) for f in ranked if (m := self._model(f))), (ranked[0], None))
            if model and self.is_fixed:
                yield Entry(self.search.score(found), model, found.is_exact)
            elif model:
                yield judged(model, found.price, self.data, self.loss, self.search.judge)

    def _model(self, found: Found) -> Model | None:
        if found.terms not in self.models:
            terms = (*self.search.held, *found.terms)
            self.models[found.terms] = None
            for start in (self.search.fit(found.terms).coefficients[0], self.base):
                try:
                    model = fit(self.data, self.prototype, terms, self.loss, start)
                except PrototypeError:
                    continue
                if model.error(self.data, self.loss) <= 1.001 * self.base.error(self.data, self.loss):
                    self.models[found.terms] = model
                    break
        return self.models[found.terms]

    def _first_problem(self) -> LinearProblem:
        """The two standard shapes are linearised at the target itself, which is where a good fit ends."""
        problem = linearise(self.data, self.base, self.loss)
        if self.prototype not in (PLAIN, EXPONENTIAL):
            return problem
        true = observed(self.data)
        slot, slope = (true, 1) if self.prototype == PLAIN else (np.log(true), true)
        weights = np.sqrt(self.data.weights) * self.loss.slope(true, true) * slope
        return LinearProblem(problem.columns, (weights * slot)[None], weights[None, None], problem.blocks)
