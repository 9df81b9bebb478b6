"""Classification: the same search, with each formula judged as the logits of a logistic model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import FormulabError
from ..fitting.logistic import Logistic
from ..fitting.model import Model, intercepts, term_values
from ..fitting.prototype import PLAIN
from ..outcome import Progress, Selection, one_or_several
from ..settings import Settings
from .effort import Effort
from .judge import Verdict
from .problem import LinearProblem, Term
from .projection import Projection
from .sample import sample
from .signs import with_plain_signs
from .space import Space
from .subset import SubsetSearch
from .sweep import Mapper


class ClassSearch(SubsetSearch):
    """Sweeps with the problem of one reweighted least-squares step, and ranks by the true likelihood."""

    def __init__(self, data: Dataset, space: Space, held: Sequence[Term], mapper: Mapper) -> None:
        self.data = data
        super().__init__(
            self._tangent(Logistic(data, term_values(held, data.columns)), space), space, held, mapper
        )

    def _tangent(self, logistic: Logistic, space: Space) -> LinearProblem:
        target, weights = logistic.working_problem()
        return LinearProblem(dict(space.columns), target, weights[:, None], self.data.blocks)

    def _logistic(self, terms: Sequence[Term]) -> Logistic:
        return Logistic(self.data, self._values((*self.held, *terms))[:, : len(self.data)])

    def _focus(self, terms: Sequence[Term]) -> None:
        self.problem = self._tangent(self._logistic(terms), self.space)

    def _assess(self, terms: Sequence[Term], linear: Projection, prices: Array) -> Verdict | None:
        logistic, tasks = self._logistic(terms), len(self.problem.counts)
        if not self.judge.cautious:
            return Verdict(logistic.loss() / tasks, prices.sum(), False)
        # Rows are left out with their blocks, by one Newton step from the full fit.
        values = self._values((*self.held, *terms))
        local = Projection(self._tangent(logistic, self.space), values, [0] * len(values))
        if terms and not local.is_determined:
            return None
        loss = logistic.loss((local.residual - local.left_out_residual) / local.problem.weights[:, 0])
        price = prices.sum() if self.data.groups is None else self.judge.price(local, prices)
        return Verdict(loss / tasks, price, False)


def select_classes(data: Dataset, settings: Settings, progress: Progress) -> Selection:
    if settings.prototype is not None or settings.loss != "absolute":
        raise FormulabError(f"{data.target.name!r} holds classes, which take neither a prototype nor a loss")
    rows, effort = sample(data), Effort(settings)
    held = (*intercepts(PLAIN), *map(Term, settings.force))
    search = ClassSearch(rows, Space.of(rows, settings), held, effort.map)
    with effort.spent():
        while not effort.is_over() and search.step():
            progress("Searching", search.steps / search.most_steps)
    by_size = {}
    for found in sorted((ranked[0] for ranked in search.front.values()), key=lambda found: found.score):
        terms = (*held, *found.terms)
        values = term_values(terms, data.columns, len(data))
        if np.isfinite(values).all():
            models = [
                Model(PLAIN, terms, coefficients) for coefficients in Logistic(data, values).coefficients
            ]
            by_size[models[0].size] = one_or_several([with_plain_signs(model) for model in models])
    best = next(iter(by_size.values()))
    return Selection(best, dict(sorted(by_size.items())), search.screened, effort.interrupted)
