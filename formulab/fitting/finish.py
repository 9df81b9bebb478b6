"""From fitted models to the Formula that is printed, scored and saved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, names
from descriptors.units import DIMENSIONLESS

from ..dataset import Dataset
from ..formula.formula import Formula
from ..formula.parts import Equation, Input, TermRange
from ..formula.program import Program
from .error_bars import has_own_weights, own_rows
from .fit import refit
from .loss import Loss, observed, root_mean_square
from .model import Model
from .numbers import Marker, given_numbers
from .references import with_round_references
from .rounding import rounded, without_idle_intercepts
from .uncertainty import with_errors
from .writing import Writer

# The share of the error by which rounding may move the predictions: on long tables, and on the shortest.
SHIFTS = 0.03, 0.14
# What floating point itself may do to a prediction, as a share of it.
NOISE = 1e-13


def to_formula(model: Model | Sequence[Model], data: Dataset, loss: Loss) -> Formula:
    """The Formula of one model for each target.

    For a target of labels, the models give logits: one for the second of two classes, or one for each class.
    """
    models = [model] if isinstance(model, Model) else list(model)
    target = data.targets[0]
    if has_own_weights(target):
        models = [refit(own_rows(data, k), one, loss) or one for k, one in enumerate(models)]
    models = [with_round_references(one) for one in models]
    writer, marker = Writer(data, models), Marker(shares_terms=bool(target.classes))
    heads = [(goal.name, goal.unit) for goal in data.targets]
    if target.classes:
        titles = ["score"] if len(models) == 1 else [f"score_{label}" for label in target.classes]
        heads = [(writer.claim(title), DIMENSIONLESS) for title in titles]
    outputs = [
        Equation(name, unit, writer.output(*marker.model(one, k), unit))
        for k, ((name, unit), one) in enumerate(zip(heads, models, strict=True))
    ]
    used = names(*(equation.tree for equation in (*outputs, *writer.definitions)))
    columns = {name: values for name, values in data.columns.items() if name in used}
    terms = [tree for tree in dict.fromkeys(writer.terms) if not isinstance(tree, Name)]
    known = {*columns, *(definition.name for definition in writer.definitions)}
    formula = Formula(
        outputs=tuple(outputs),
        inputs=tuple(Input(name, data.units[name], *_span(values)) for name, values in columns.items()),
        definitions=tuple(writer.definitions),
        terms=max(one.size for one in models),
        classes=tuple(map(_plain, target.classes)),
        label=target.name if target.classes else "",
        term_ranges=tuple(TermRange(tree, 0.0, 0.0) for tree in terms if known.issuperset(names(tree))),
    )
    holds = _keeps_classes(formula, data) if target.classes else _keeps_error(formula, data, loss)
    formula = marker.exponents(without_idle_intercepts(formula, holds), given_numbers(models))
    # The constants of a user's own prototype are the result itself.
    own_constants = formula.terms == 0 and not models[0].prototype.converted
    formula = rounded(with_errors(formula, data, loss), holds, is_result=own_constants)
    return _with_term_ranges(formula, data)


def _plain(label: object) -> object:
    """A label as JSON holds it."""
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float) else str(label)


def _span(values: Array) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def _outputs(formula: Formula, data: Dataset) -> Array:
    return formula.program.tabulate(data.columns, (len(data),))


def _with_term_ranges(formula: Formula, data: Dataset) -> Formula:
    trees = [term.tree for term in formula.term_ranges]
    values = Program(trees, formula.defined).tabulate(data.columns, (len(data),))
    pairs = zip(trees, values, strict=True)
    return replace(
        formula, term_ranges=tuple(TermRange(t, *_span(v)) for t, v in pairs if np.isfinite(v).all())
    )


def _keeps_error(exact: Formula, data: Dataset, loss: Loss) -> Callable[[Formula], bool]:
    tables = [own_rows(data, k) for k in range(len(data.targets))]

    def measured(formula: Formula) -> list[tuple[Array, float]]:
        """Each target's residuals and error."""
        found = []
        for values, target, table in zip(_outputs(formula, data), data.targets, tables, strict=True):
            values = values[np.isfinite(target.values)]
            residuals = loss.residuals(observed(table), target.unit.convert(values, target.unit.absolute))
            found.append((residuals, loss.error(table, values)))
        return found

    before = measured(exact)
    floors = [
        root_mean_square(loss.residuals(observed(t), observed(t) * (1 + NOISE)), t.weights) for t in tables
    ]

    # Half a standard error of a coefficient moves the predictions by this much; finer digits are noise.
    shift = float(np.clip(0.5 / len(data) ** 0.5, *SHIFTS))
    growth = max(0.001, shift**2 / 2)

    def holds(formula: Formula) -> bool:
        cases = zip(before, measured(formula), tables, floors, strict=True)
        return all(
            root_mean_square(new - old, table.weights) <= shift * root_mean_square(old, table.weights) + floor
            and new_error <= (1 + growth) * error + 2 * floor
            for (old, error), (new, new_error), table, floor in cases
        )

    return holds


def _keeps_classes(exact: Formula, data: Dataset) -> Callable[[Formula], bool]:
    columns = {column.name: data.columns[column.name] for column in exact.inputs}
    before = exact.predict_proba(columns)

    def holds(formula: Formula) -> bool:
        after = formula.predict_proba(columns)
        return bool(np.abs(after - before).max() < 0.005 and (after.argmax(-1) == before.argmax(-1)).all())

    return holds
