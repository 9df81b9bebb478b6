"""The contest in which every shape is judged on the same error, the user's own, and on the same prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.linearise import linearise
from ..fitting.loss import Loss, observed, one_target
from ..fitting.model import Model, term_values
from ..outcome import Models, each
from .guards import origins, probes
from .judge import Judge, in_steps
from .problem import LinearProblem
from .projection import Projection


class Entry(NamedTuple):
    score: float
    model: Models
    is_exact: bool


class Contest:
    """Judges fitted models, one for each target, by linearising them where they stand."""

    def __init__(self, data: Dataset, loss: Loss, judge: Judge) -> None:
        self.data, self.loss = data, loss
        self.tasks = [one_target(data, task) for task in range(len(data.targets))]
        self._inputs = {name: data.columns[name] for name in data.inputs}
        self.judge = replace(judge, origins=origins(self._inputs))
        beside = data.take(origins(self._inputs))
        self._probes, self._probe_weights = beside.columns | probes(self._inputs), np.sqrt(beside.weights)

    def stacked(self, problems: Sequence[LinearProblem]) -> LinearProblem:
        """One task for each target, from problems on the rows that have that target."""
        target = np.zeros((len(problems), len(self.data)))
        weights = np.zeros((len(problems), problems[0].weights.shape[1], len(self.data)))
        for task, problem in enumerate(problems):
            present = np.isfinite(self.data.targets[task].values)
            target[task, present], weights[task][:, present] = problem.target[0], problem.weights[0]
        return LinearProblem(self._inputs, target, weights, self.data.blocks)

    def tangent(self, models: Models) -> LinearProblem:
        return self.stacked(
            [linearise(*pair, self.loss) for pair in zip(self.tasks, each(models), strict=True)]
        )

    def projection(self, models: Models) -> Projection:
        problem, model = self.tangent(models), each(models)[0]
        # An exact coefficient is not fitted, so it neither shrinks the residual nor adds variance.
        exact = tuple(model.terms[position] for position in model.exact)
        if exact:
            known = Model(model.prototype, exact, model.coefficients[list(model.exact)])
            part = (problem.weights * known.slot_values(self.data.columns)).sum(axis=1)
            problem = replace(problem, target=problem.target - part)
        fitted = [term for term in model.terms if term not in exact]
        tables = ((self.data.columns, len(self.data)), (self._probes, len(self._probe_weights)))
        values = np.hstack([term_values(fitted, *table) for table in tables])
        return Projection(problem, values, [term.slot for term in fitted], self._slopes_beside(models))

    def entry(self, models: Models, price: float) -> Entry:
        fit = self.projection(models)
        return Entry(in_steps(self.judge.score(fit) + price), models, fit.is_exact)

    def squares(self, models: Models) -> Array:
        """What each row adds to the loss, for one target."""
        predicted = each(models)[0].predict(self.data.columns)
        return self.data.weights * self.loss.residuals(observed(self.data), predicted) ** 2

    def share_undefined_beside(self, models: Models) -> float:
        return float(np.mean([~np.isfinite(model.predict(self._probes)) for model in each(models)]))

    @np.errstate(all="ignore")
    def _slopes_beside(self, models: Models) -> Array:
        """The models' own slopes on the probes: an exponential can explode there, and a sum turn negative."""
        slopes = []
        for task, model in zip(self.tasks, each(models), strict=True):
            slots = model.slot_values(self._probes)
            slope = self.loss.slope(observed(task).mean(), model.prototype.value(self._probes, slots))
            slopes.append(slope * model.prototype.jacobian(self._probes, slots))
        return np.array(slopes) * self._probe_weights
