"""The error of predictions, for one target, several, or labels. Predictions are arrays of targets x rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS, Unit

from ..dataset import Dataset
from ..errors import TableError
from ..fitting.loss import LOSSES, Loss, one_target
from ..formula.experiments import own_values, positions
from ..formula.formula import Formula
from ..formula.parts import Experiments
from ..table.headers import join_header


@dataclass(frozen=True, eq=False)
class Score:
    """How well some predictions did.

    Attributes:
        error: Over all targets.
        by_target: Each target's own error.
        predicted: In each target's own unit, or as positions in its classes. NaN where undefined.
    """

    error: float
    by_target: dict[str, float]
    predicted: Array

    @property
    def undefined(self) -> Array:
        """The positions of the rows without a prediction, which were scored as the mean would be."""
        return np.flatnonzero(np.isnan(self.predicted).any(axis=0))


@dataclass(frozen=True)
class Metric:
    """What an error measures. One without a unit of its own is a fraction."""

    name: str
    unit: Unit = DIMENSIONLESS
    is_fraction: bool = True

    def format(self, error: float) -> str:
        size = 100 * error if self.is_fraction else error
        text = f"{size:,.0f}" if 999.5 <= abs(size) < 1e6 else f"{size:#.3g}".rstrip(".")
        return f"{text}%" if self.is_fraction else f"{text} {self.unit}".strip()


def metric_of(data: Dataset, loss: Loss) -> Metric:
    first = data.targets[0]
    if len(data.targets) > 1:
        own = metric_of(one_target(data), loss)
        name = own.name.removesuffix(_zero(data, loss)) + " over standard deviation" * (not own.is_fraction)
        return Metric(f"{name}, mean of the targets{_zero(data, loss)}")
    if first.classes:
        return Metric("error rate")
    name = loss.metric(data) + _zero(data, loss)
    return Metric(name, first.unit.difference, is_fraction=loss.is_relative)


def _zero(data: Dataset, loss: Loss) -> str:
    """1% of 20 °C is 2.9 K, which no reader would guess."""
    shifted = loss.is_relative and any(target.unit.offset for target in data.targets)
    return ", relative to the temperature in kelvin" * shifted


def predictions(formula: Formula, data: Dataset) -> Array:
    """What `formula`, as it is printed, says of each row."""
    table = {join_header(name, data.units[name]): values for name, values in data.columns.items()}
    if formula.experiments and formula.experiments.column not in data.columns:
        table[data.per] = np.array(data.experiment_labels, dtype=object)[
            _experiments(formula.experiments, data)
        ]
    values, classes = np.asarray(formula.predict(table)), data.targets[0].classes
    if classes:
        return np.select([values == label for label in classes], range(len(classes)), np.nan)[None]
    values = np.broadcast_to(values.T, (len(data.targets), len(data)))
    pairs = zip(formula.outputs, values, data.targets, strict=True)
    values = np.array([output.unit.convert(own, target.unit) for output, own, target in pairs])
    return np.where(np.isfinite(values), values, np.nan)


def columns_for(formula: Formula, data: Dataset) -> dict[str, Array]:
    """The Dataset's columns, and each own constant's value at each row: NaN for a label that it lacks."""
    if (experiments := formula.experiments) is None:
        return data.columns
    at = positions(experiments, data.experiment_labels)[_experiments(experiments, data)]
    return data.columns | own_values(experiments, at)


def _experiments(own: Experiments, data: Dataset) -> Array:
    if data.experiments is None or data.per != own.column:
        raise TableError(f"the formula has constants for each {own.column!r}; name that column with --per")
    return data.experiments


def mean_prediction(data: Dataset) -> Array:
    """Each target's weighted mean, or its most frequent class, as a column."""
    means = []
    for position, target in enumerate(data.targets):
        single = one_target(data, position)
        values, weights = single.target.values, single.weights
        if target.classes:
            means.append(np.bincount(values.astype(int), weights).argmax())
        else:
            means.append(np.average(values, weights=weights))
    return np.array(means, dtype=float)[:, None]


def target_scales(data: Dataset, loss: Loss) -> list[float]:
    """What each target's error is divided by, so that errors in different units can be averaged."""
    if len(data.targets) == 1 or loss.is_relative:
        return [1.0] * len(data.targets)
    singles = [one_target(data, position) for position in range(len(data.targets))]
    return [loss.error(single, mean_prediction(single)[0]) or 1.0 for single in singles]


def score(
    data: Dataset, loss: Loss, predicted: Array, fallback: Array, scales: Sequence[float] = ()
) -> Score:
    """Every row counts: where a prediction is undefined, `fallback` is scored in its place."""
    filled, errors, shares = np.where(np.isnan(predicted), fallback, predicted), {}, []
    for position, scale in enumerate(scales or target_scales(data, loss)):
        single, target = one_target(data, position), data.targets[position]
        if len(single):
            values = filled[position, np.isfinite(target.values)]
            if target.classes:
                errors[target.name] = float(
                    np.average(values != single.target.values, weights=single.weights)
                )
            else:
                errors[target.name] = loss.error(single, values)
            shares.append(errors[target.name] / scale)
    return Score(sum(shares) / len(shares), errors, predicted)


def r_squared(data: Dataset, predicted: Array) -> float:
    """With the rows' weights, in the targets' own units, and as the mean over the targets."""
    plain, mean = LOSSES["absolute"], mean_prediction(data)
    left, whole = (
        np.array([*score(data, plain, values, mean).by_target.values()])
        for values in (predicted, mean + 0 * data.weights)
    )
    with np.errstate(all="ignore"):
        return float(1 - np.mean((left / whole) ** 2))
