"""What a fit minimises, and the error that is reported for it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import TableError

# Below this ratio the logarithm goes on as a straight line, so that a fit can leave a negative prediction.
_SMALLEST_RATIO = 1e-15


def observed(data: Dataset) -> Array:
    """The target in the unit in which models predict it: kelvin for Celsius, else its own."""
    target = data.target
    return target.unit.convert(np.asarray(target.values, dtype=float), target.unit.absolute)


def one_target(data: Dataset, position: int = 0) -> Dataset:
    """`data` with only that target, and only the rows that have it."""
    single = replace(data, targets=(data.targets[position],))
    present = np.isfinite(single.target.values)
    return single if present.all() else single.take(present)


def root_mean_square(values: Array, weights: Array) -> float:
    size = float(np.abs(values).max(initial=0.0))
    if not 0 < size < np.inf:
        return 0.0 if size == 0 else np.inf
    return size * float(np.sqrt(weights @ (values / size) ** 2 / weights.sum()))


@dataclass(frozen=True)
class Loss(ABC):
    """A fit minimises the weighted squares of `residuals`. They and `slope` work in the absolute unit."""

    name: str

    @abstractmethod
    def residuals(self, true: Array, predicted: Array) -> Array: ...

    @abstractmethod
    def slope(self, true: Array, predicted: Array) -> Array | float:
        """The derivative of the residuals in the prediction."""

    @abstractmethod
    def metric(self, data: Dataset) -> str:
        """The name of what `error` measures."""

    @abstractmethod
    def error(self, data: Dataset, predicted: Array) -> float:
        """The error of predictions in the target's own unit; infinite if one of them is undefined."""

    def check(self, data: Dataset) -> None:  # noqa: B027
        """Refuses a target that this loss cannot fit."""


class Absolute(Loss):
    def residuals(self, true: Array, predicted: Array) -> Array:
        return predicted - true

    def slope(self, true: Array, predicted: Array) -> float:
        return 1.0

    def metric(self, data: Dataset) -> str:
        return "RMSE"

    def error(self, data: Dataset, predicted: Array) -> float:
        return root_mean_square(predicted - data.target.values, data.weights)


class Relative(Loss):
    """Fits ln(predicted/true), and reports the RMS of predicted/true - 1, as Liu et al. (2019) do."""

    def residuals(self, true: Array, predicted: Array) -> Array:
        ratio = predicted / true
        held = np.maximum(ratio, _SMALLEST_RATIO)
        return np.log(held) + (ratio - held) / _SMALLEST_RATIO

    def slope(self, true: Array, predicted: Array) -> Array:
        return 1 / np.maximum(predicted, _SMALLEST_RATIO * true)

    def metric(self, data: Dataset) -> str:
        return "RMS relative deviation" + ("" if data.groups is None else ", averaged over groups")

    def error(self, data: Dataset, predicted: Array) -> float:
        unit = data.target.unit
        with np.errstate(all="ignore"):
            deviations = unit.convert(predicted, unit.absolute) / observed(data) - 1
            if data.groups is None:
                return root_mean_square(deviations, data.weights)
            weights = np.bincount(data.groups, data.weights)
            squares = np.bincount(data.groups, data.weights * deviations**2)
            error = float(np.sqrt(squares[weights > 0] / weights[weights > 0]).mean())
        return np.inf if np.isnan(error) else error

    def check(self, data: Dataset) -> None:
        bad = np.flatnonzero(observed(data) <= 0)
        if len(bad):
            raise TableError(
                f"the relative loss needs a positive target, but {data.target.name!r} is "
                f"{data.target.values[bad[0]]:g} in {data.row_labels[bad[0]]}; use the absolute loss"
            )


LOSSES: dict[str, Loss] = {loss.name: loss for loss in (Absolute("absolute"), Relative("relative"))}
