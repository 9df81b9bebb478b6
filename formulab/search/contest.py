"""The final contest, in which every shape is judged on the same error and the same prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..fitting.linearise import linearise
from ..fitting.loss import Loss, observed, one_target
from ..fitting.model import Model, term_values
from ..outcome import Models, each
from .guards import probes
from .judge import Judge
from .problem import LinearProblem
from .projection import Projection


class Entry(NamedTuple):
    score: float
    model: Models
    is_exact: bool


def stacked(data: Dataset, problems: Sequence[LinearProblem]) -> LinearProblem:
    """One task for each target, from problems on the rows that have that target."""
    target = np.zeros((len(problems), len(data)))
    weights = np.zeros((len(problems), problems[0].weights.shape[1], len(data)))
    for task, problem in enumerate(problems):
        present = np.isfinite(data.targets[task].values)
        target[task, present], weights[task][:, present] = problem.target[0], problem.weights[0]
    return LinearProblem({name: data.columns[name] for name in data.inputs}, target, weights, data.blocks)


def tangent(data: Dataset, models: Models, loss: Loss) -> LinearProblem:
    """The linear problem at the models, one for each target."""
    return stacked(data, [linearise(one_target(data, k), one, loss) for k, one in enumerate(each(models))])


def judged(models: Models, price: float, data: Dataset, loss: Loss, judge: Judge) -> Entry:
    problem, model = tangent(data, models, loss), each(models)[0]
    # An exact coefficient is not fitted, so it neither shrinks the residual nor adds variance.
    exact = [model.terms[position] for position in model.exact]
    known = Model(model.prototype, tuple(exact), model.coefficients[list(model.exact)]).slot_values(
        data.columns
    )
    problem = replace(problem, target=problem.target - (problem.weights * known).sum(axis=1))
    fitted = [term for term in model.terms if term not in exact]
    values, weights = term_values(fitted, data.columns, len(data)), None
    if judge.origins is not None and len(judge.origins):
        # The probes take the model's own slopes: an exponential can explode there, and a sum turn negative.
        beside = data.take(judge.origins)
        columns, slopes = beside.columns | probes(problem.columns), []
        with np.errstate(all="ignore"):
            for task, one in enumerate(each(models)):
                slope = loss.slope(observed(one_target(data, task)).mean(), one.predict(columns))
                slopes.append(slope * one.prototype.jacobian(columns, one.slot_values(columns)))
        weights = np.array(slopes) * np.sqrt(beside.weights)
        values = np.hstack([values, term_values(fitted, columns, len(beside))])
    fit = Projection(problem, values, [term.slot for term in fitted])
    return Entry(judge.evidence * judge.misfit(fit, weights) + price, models, fit.is_exact)
