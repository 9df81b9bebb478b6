"""A user's own formula, scored on the same rows as the one that was found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descriptors import Operator
from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import DimensionError, FormulabError, PrototypeError
from ..fitting.finish import to_formula
from ..fitting.fit import fit
from ..fitting.loss import Loss
from ..fitting.model import intercepts
from ..fitting.prototype import Prototype
from ..formula.formula import Formula
from ..formula.parser import free_names
from .heldout import heldout_score
from .scores import Score, mean_prediction, predictions, score


@dataclass(frozen=True, eq=False)
class Comparison:
    """The score of a formula that the user brought. Its author may have seen every row: it is never held out.

    Attributes:
        prototype: Set if the formula had free constants, which were fitted to the table.
        score: On all rows.
        refitted: On each fold's rows, with the free constants fitted to the other rows.
    """

    formula: Formula
    prototype: Prototype | None
    score: Score
    refitted: Score | None = None

    @staticmethod
    def of(own: Formula | str, data: Dataset, loss: Loss, operators: Sequence[Operator] = ()) -> Comparison:
        """In a text, the names that are not columns are free constants."""
        prototype = None
        if isinstance(own, str):
            if len(data.targets) > 1 or data.target.classes:
                raise FormulabError("for labels or several targets, compare with a saved formula, not a text")
            own, prototype = _read(own, data, loss, operators)
        if not _is_like(own, data):
            raise FormulabError(f"the formula to compare predicts {own.name!r}, which is unlike the target")
        return Comparison(own, prototype, score(data, loss, predictions(own, data), mean_prediction(data)))

    def across(self, folds: Array, data: Dataset, loss: Loss) -> Comparison:
        """With the score of fits that leave out each fold."""
        if (prototype := self.prototype) is None:
            return self

        def predict(fold: int) -> Array:
            test = data.take(folds == fold)
            try:
                return predictions(_fitted(prototype, data.take(folds != fold), loss), test)
            except PrototypeError:
                return np.full((1, len(test)), np.nan)

        return replace(self, refitted=heldout_score(data, loss, folds, predict))

    @property
    def error(self) -> float:
        return (self.refitted or self.score).error

    @property
    def kind(self) -> str:
        """What `error` is, in words."""
        if self.prototype is None:
            return "as given, on all rows; not held out"
        names = ", ".join(self.prototype.slots)
        if self.refitted is None:
            return f"training error, with {names} fitted"
        return f"with {names} refitted in each fold; its shape is not held out"


def _is_like(formula: Formula, data: Dataset) -> bool:
    if classes := data.targets[0].classes:
        return bool(set(classes) & set(formula.classes))
    dimensions = [output.unit.dimension for output in formula.outputs]
    return not formula.classes and dimensions == [target.unit.dimension for target in data.targets]


def _read(
    text: str, data: Dataset, loss: Loss, operators: Sequence[Operator]
) -> tuple[Formula, Prototype | None]:
    if free_names(text, data.units, operators):
        prototype = Prototype.parse(text, data.units, operators)
        return _fitted(prototype, data, loss), prototype
    name, unit = data.target.name, data.target.unit
    try:
        return Formula.from_text(text, {**data.units, name: unit}, target=name, operators=operators), None
    except DimensionError:
        # Published formulas often hold only for readings in the table's units.
        return Formula.from_text(
            text, {**data.units, name: unit}, target=name, empirical=True, operators=operators
        ), None


def _fitted(prototype: Prototype, data: Dataset, loss: Loss) -> Formula:
    return to_formula(fit(data, prototype, intercepts(prototype), loss), data, loss)
