"""What a formula is measured against: the mean, a linear fit and a Gaussian process, on the same folds."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import LimitError
from ..fitting.loss import Loss, observed
from .experiments import Learner, in_each, in_turn, own_plane, shared_process
from .gp import MOST_ROWS, GaussianProcess
from .plane import Plane
from .rows import spread_sample

# Each class takes a Gaussian process of its own.
_MOST_CLASSES = 20


def baseline_predictions(
    data: Dataset, folds: Array, loss: Loss, deadline: float = math.inf
) -> dict[str, Array]:
    """Each row's prediction by "mean", "linear" and "gpr", fitted without that row's fold.

    Predictions are in the target's own unit, or else positions in its classes. With the
    relative loss the log of the target is fitted. A gap in the target is predicted but not trained on.
    """
    target, relative = data.target, loss.is_relative and not data.target.classes
    values, absolute = observed(data), target.unit.absolute
    goals = [np.log(values) if relative else values]
    if target.classes:
        goals = [1.0 * (values == position) for position in range(len(target.classes))]

    predictions = {}
    for name, learner in _learners(data, relative).items():
        if name == "gpr" and len(goals) > _MOST_CLASSES:
            continue
        scores = np.empty((len(goals), len(data)))
        for fold in np.unique(folds):
            if time.time() > deadline:
                raise LimitError("the time limit left too little for them")
            held, train = np.flatnonzero(folds == fold), np.flatnonzero((folds != fold) & ~np.isnan(values))
            if len(goals) == 2:
                second = learner(train, goals[1][train], held)
                scores[:, held] = 1 - second, second
            else:
                scores[:, held] = [learner(train, goal[train], held) for goal in goals]
        if target.classes:
            predictions[name] = scores.argmax(axis=0)
        else:
            predictions[name] = absolute.convert(np.exp(scores[0]) if relative else scores[0], target.unit)
    return predictions


def _learners(data: Dataset, relative: bool) -> dict[str, Learner]:
    """The plane is in the inputs or, for the relative loss, a power law. Each knows a row's experiment."""
    flat = _features(data, lambda _: relative)
    even = _features(data, lambda values: relative or _is_lopsided(values))
    mean, linear, process = _mean(data), _linear(data, flat), _process(data, even)
    if (experiments := data.experiments) is None:
        return {"mean": mean, "linear": linear, "gpr": process}
    levels = in_each(experiments, mean)
    if data.groups is not None:
        # An experiment's own slopes or curve would learn its groups, which are new when it predicts.
        return {
            "mean": in_turn(mean, levels),
            "linear": in_turn(linear, levels),
            "gpr": in_turn(process, levels),
        }
    return {
        "mean": in_turn(mean, levels),
        "linear": in_turn(linear, in_each(experiments, own_plane(flat, data.weights))),
        "gpr": shared_process(even, data.weights, experiments),
    }


def _features(data: Dataset, take_log: Callable[[Array], bool]) -> Array:
    """The inputs as rows, positive ones in the log where `take_log` says so. No target enters."""
    features = np.empty((len(data.inputs), len(data)))
    for feature, variable in zip(features, data.variables, strict=True):
        values = variable.evaluate(data.columns)
        feature[:] = np.log(values) if values.min() > 0 and take_log(values) else values
    return np.ascontiguousarray(features.T)


def _mean(data: Dataset) -> Learner:
    return lambda train, goal, held: np.full(len(held), np.average(goal, weights=data.weights[train]))


def _linear(data: Dataset, features: Array) -> Learner:
    def learner(train: Array, goal: Array, held: Array) -> Array:
        kept = spread_sample(len(train), MOST_ROWS)
        return Plane.fit(features[train[kept]], goal[kept], data.weights[train[kept]]).predict(features[held])

    return learner


def _process(data: Dataset, features: Array) -> Learner:
    def learner(train: Array, goal: Array, held: Array) -> Array:
        groups = None if data.groups is None else data.groups[train]
        process = GaussianProcess(trend=groups is not None)
        return process.fit(features[train], goal, groups, data.weights[train]).predict(features[held])

    return learner


def _is_lopsided(values: Array) -> bool:
    """Whether a column is far more even in the log, so that one length scale suits it better there."""
    sample = values[:: max(1, len(values) // 2000)]
    return bool(np.ptp(sample)) and _skew(np.log(sample)) < _skew(sample) / 2


def _skew(values: Array) -> float:
    return float(abs((((values - values.mean()) / values.std()) ** 3).mean()))
