"""What a fit minimises, and the error that is reported for it. A new loss is one more subclass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, Node, Number, call

from ..dataset import Dataset
from ..errors import TableError
from .prototype import EXPONENTIAL, PLAIN, Prototype
from .solver import with_derivatives

LOSSES: dict[str, Loss] = {}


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


class Loss(ABC):
    """A fit minimises the weighted squares of the residuals, which work in the target's absolute unit.

    Attributes:
        name: What users call it. A subclass that sets it enters `LOSSES`.
        is_relative: Errors are fractions, intervals are factors, and baselines fit the logarithm.
        linear_shape: The prototype, if any, in whose slot the residual is linear.
    """

    name: ClassVar[str]
    is_relative: ClassVar[bool] = False
    linear_shape: ClassVar[Prototype | None] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LOSSES[cls.name] = cls()

    @abstractmethod
    def residual(self, predicted: Node, true: Node) -> Node:
        """One row's residual, as a written tree. Its values and derivatives come from this."""

    def metric(self, data: Dataset) -> str:
        """The name of what `error` measures."""
        return "RMSE"

    def error(self, data: Dataset, predicted: Array) -> float:
        """The error of predictions in the target's own unit; infinite if one of them is undefined."""
        return root_mean_square(predicted - data.target.values, data.weights)

    def check(self, data: Dataset) -> None:  # noqa: B027
        """Refuses a target that this loss cannot fit."""

    def residuals(self, true: Array, predicted: Array) -> Array:
        return self._tree.evaluate({"true": true, "predicted": predicted})

    def slope(self, true: Array, predicted: Array) -> Array:
        """The derivative of the residuals in the prediction."""
        return with_derivatives(self._tree, {"true": true, "predicted": predicted}, ["predicted"])[1][0]

    @cached_property
    def _tree(self) -> Node:
        return self.residual(Name("predicted"), Name("true"))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))


class Absolute(Loss):
    name, linear_shape = "absolute", PLAIN

    def residual(self, predicted: Node, true: Node) -> Node:
        return call("+", predicted, call("neg", true))


class Relative(Loss):
    """Fits ln(predicted/true), and reports the RMS of predicted/true - 1, as Liu et al. (2019) do."""

    name, is_relative, linear_shape = "relative", True, EXPONENTIAL

    def residual(self, predicted: Node, true: Node) -> Node:
        # Below a tiny ratio the logarithm goes on as a line, so that a fit can leave a negative prediction.
        ratio = call("/", predicted, true)
        below = call("*", Number(1e15), call("min", call("+", ratio, Number(-1e-15)), Number(0.0)))
        return call("+", call("ln", call("max", ratio, Number(1e-15))), below)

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
