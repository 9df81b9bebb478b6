"""Filling the slots of one prototype: a subset search, linearised anew as the formula improves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.loss import Loss, observed, one_target
from ..fitting.model import Model, intercepts
from ..fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from ..outcome import Models, one_or_several
from .contest import Entry, judged, stacked, tangent
from .problem import LinearProblem, Term
from .space import Space
from .subset import Found, SubsetSearch
from .sweep import Mapper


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
        self._tasks = [one_target(data, task) for task in range(len(data.targets))]
        held = (*intercepts(prototype), *map(Term, space.settings.force))
        self._bases = [fit(task, prototype, held, loss) for task in self._tasks]
        self._models: dict[tuple[Term, ...], Models | None] = {(): one_or_several(self._bases)}
        self.search = SubsetSearch(problem or self._first_problem(), space, held, mapper)

    def step(self) -> bool:
        if not self.search.step():
            return False
        is_linear = (self.prototype, self.loss.name) in ((PLAIN, "absolute"), (EXPONENTIAL, "relative"))
        settled = self.search.steps >= 2 or self.prototype not in (PLAIN, EXPONENTIAL)
        if settled and not (self.is_fixed or is_linear) and (models := self._fitted(self.search.best)):
            self.search.relinearise(tangent(self.data, models, self.loss))
        return True

    def leader(self) -> Entry:
        entry = self._entry([self.search.best, *self.search.front[0]])
        assert entry is not None
        return entry

    def entries(self) -> Iterator[Entry]:
        """The best formula of each size, refitted on the final error."""
        return filter(None, map(self._entry, self.search.front.values()))

    def _entry(self, ranked: Sequence[Found]) -> Entry | None:
        """The first of these that can be fitted."""
        for found in ranked:
            if models := self._fitted(found):
                if self.is_fixed:
                    return Entry(found.score, models, found.is_exact)
                return judged(models, found.price, self.data, self.loss, self.search.judge)
        return None

    def _fitted(self, found: Found) -> Models | None:
        if found.terms not in self._models:
            starts = self.search.fit(found.terms).coefficients
            fits = (
                self._refit(found, *of_task) for of_task in zip(self._tasks, self._bases, starts, strict=True)
            )
            models = [model for model in fits if model]
            self._models[found.terms] = one_or_several(models) if len(models) == len(starts) else None
        return self._models[found.terms]

    def _refit(self, found: Found, task: Dataset, base: Model, coefficients: np.ndarray) -> Model | None:
        for start in (coefficients, base):
            try:
                model = fit(task, self.prototype, (*self.search.held, *found.terms), self.loss, start)
            except PrototypeError:
                continue
            if model.error(task, self.loss) <= 1.001 * base.error(task, self.loss):
                return model
        return None

    def _first_problem(self) -> LinearProblem:
        """The two standard shapes are linearised at the target itself, which is where a good fit ends."""
        if self.prototype not in (PLAIN, EXPONENTIAL):
            return tangent(self.data, tuple(self._bases), self.loss)
        problems = []
        for task in self._tasks:
            true = observed(task)
            slot, slope = (true, 1) if self.prototype == PLAIN else (np.log(true), true)
            weights = np.sqrt(task.weights) * self.loss.slope(true, true) * slope
            problems.append(LinearProblem({}, (weights * slot)[None], weights[None, None], task.blocks))
        return stacked(self.data, problems)
