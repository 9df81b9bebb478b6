"""The fitted constants by name, with their errors and correlations; and χ²."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from descriptors.arrays import Array
from descriptors.tree import Name, Node, call
from descriptors.units import DIMENSIONLESS, Unit

from ..dataset import Dataset
from ..fitting.error_bars import has_error_bars
from ..fitting.loss import Loss
from ..fitting.model import Model
from ..fitting.numbers import Lifted, given_numbers
from ..fitting.uncertainty import spreads
from ..formula.formula import Formula
from ..formula.parts import Input
from .naming import namings

# A χ² is remarked on if chance would take it so far from its mean less often than this.
_UNLIKELY = 0.001


class Constant(NamedTuple):
    """A fitted or derived number. `error` is None if the data cannot tell it; `label` is its experiment."""

    name: str
    value: float
    error: float | None
    unit: Unit
    label: str | None = None


class Estimate(NamedTuple):
    """A constant with one value, or with one for each experiment.

    Attributes:
        moves: For each value, what each of some independent errors of size one moves it by.
    """

    values: Array
    moves: Array
    unit: Unit
    is_own: bool = False

    @property
    def errors(self) -> Array:
        return np.hypot.reduce(self.moves, axis=1, initial=0.0)


@dataclass(frozen=True)
class Estimates:
    """Constants by name, the formula written in those names, and the labels of the experiments."""

    by_name: dict[str, Estimate]
    symbolic: Formula
    labels: tuple[str, ...] = ()

    @staticmethod
    @np.errstate(all="ignore")
    def of(formula: Formula, models: Sequence[Model], data: Dataset, loss: Loss) -> Estimates:
        """The values and errors that `formula` holds, with the correlations that they have on `data`."""
        lifted, experiments = Lifted(formula, given_numbers(models)), formula.experiments
        moves, width = dict[str, Array](), 0
        # The noise of one target is independent of that of another.
        for spread in spreads(formula, lifted, data, loss):
            moves |= {key: np.pad(own, [(0, 0), (width, 0)]) for key, own in spread.moves.items()}
            width = max((own.shape[1] for own in moves.values()), default=0)

        def estimate(key: str, values: Array, errors: Sequence[float | None], unit: Unit) -> Estimate:
            own = moves.get(key, np.full((1, width), np.nan))
            own = np.pad(own, [(0, 0), (0, width - own.shape[1])])
            # An exact fit leaves no residual to show a correlation.
            own[~own.any(axis=1), -1] = 1
            scales = np.array(errors, dtype=float) / Estimate(values, own, unit).errors
            return Estimate(values, own * scales[:, None], unit)

        own = experiments.constants if experiments else ()
        taken = {*data.columns, *data.roles, *(part.name for part in (*formula.equations, *own))}
        found, symbols = {}, dict[str, Node]()
        for key, (name, sign, unit) in namings(lifted.numbers, models, data, taken).items():
            number = lifted.numbers[key]
            one = estimate(key, np.array([number.value]), [number.error], unit)
            found[name] = Estimate(sign * one.values, sign * one.moves, unit)
            symbols[key] = Name(name) if sign > 0 else call("neg", Name(name))
        for part in own:
            one = estimate(part.name, np.array(part.values), part.errors, part.unit)
            found[part.name] = one._replace(is_own=True)
        inputs = (*formula.inputs, *(Input(name, DIMENSIONLESS) for name in found))
        symbolic = replace(lifted.renamed(formula, symbols), inputs=inputs, experiments=None)
        return Estimates(found, symbolic, experiments.labels if experiments else ())

    def listed(self) -> tuple[Constant, ...]:
        return tuple(
            Constant(name, value, float(f"{error:.3g}") if np.isfinite(error) else None, one.unit, label)
            for name, one in self.by_name.items()
            for value, error, label in zip(
                one.values.tolist(), one.errors, self.labels if one.is_own else [None], strict=True
            )
        )


class Goodness(NamedTuple):
    """χ², over the targets that have error bars, and its degrees of freedom."""

    chi2: float
    dof: int

    @property
    def chance(self) -> float:
        """That of so large a χ², if the formula and the error bars are right."""
        return float(chdtrc(self.dof, self.chi2))

    def cautions(self) -> Iterator[str]:
        if self.dof > 0 and min(self.chance, 1 - self.chance) < _UNLIKELY:
            factor = (self.chi2 / self.dof) ** 0.5
            cause = (
                "the formula misses something, or they are too small" if factor > 1 else "they are too large"
            )
            yield (
                f"The rows miss the formula by {factor:.3g} times their error bars: {cause}. "
                "The constants' errors trust the error bars, and may be off by that factor."
            )


def goodness_of_fit(formula: Formula, models: Sequence[Model], data: Dataset, loss: Loss) -> Goodness | None:
    """Of the formula as it is printed; None without error bars."""
    if not any(map(has_error_bars, data.targets)):
        return None
    found = spreads(formula, Lifted(formula, given_numbers(models)), data, loss)
    found = [spread for spread, target in zip(found, data.targets, strict=True) if has_error_bars(target)]
    return Goodness(sum(float(one.residuals @ one.residuals) for one in found), sum(one.dof for one in found))
