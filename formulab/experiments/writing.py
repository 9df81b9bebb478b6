"""A family's solution as a Formula, with a table of the constants that differ."""

from __future__ import annotations

from dataclasses import replace

from descriptors.units import DIMENSIONLESS

from ..fitting.numbers import map_numbers
from ..fitting.rounding import digits_to_error, to_digits
from ..fitting.uncertainty import with_errors
from ..formula.formula import Formula
from ..formula.parts import Experiments, OwnConstant
from .family import Family, Solution

# Constants may cancel, so two digits past the error are kept.
_GUARD_DIGITS, _FEWEST_DIGITS, _MOST_DIGITS = 2, 4, 13


def written(family: Family, solution: Solution) -> Formula:
    data, form = family.data, family.form
    shared, own = {}, []
    for serial, (name, number) in enumerate(form.constants.items()):
        values = tuple(solution.values[:, serial].tolist())
        if name in solution.own:
            own.append(OwnConstant(name, number.unit, values, (None,) * len(values)))
        else:
            # Until it is known, the error only tells one constant from another.
            shared[name] = replace(number, value=values[0], error=serial + 1.0)
    spans = [(one, data.columns[one.name]) for one in form.formula.inputs]
    inputs = tuple(replace(one, low=float(values.min()), high=float(values.max())) for one, values in spans)
    formula = replace(form.filled(shared), inputs=inputs)
    if own:
        labels = tuple(data.experiment_labels[at] for at in family.present)
        unit = data.units.get(data.per, DIMENSIONLESS)
        formula = replace(formula, experiments=Experiments(data.per, labels, tuple(own), unit))
    formula = with_errors(formula, data, family.loss)
    formula = map_numbers(formula, lambda one: replace(one, value=_rounded(one.value, one.error)))
    if experiments := formula.experiments:
        own = [
            replace(one, values=tuple(map(_rounded, one.values, one.errors))) for one in experiments.constants
        ]
        formula = replace(formula, experiments=replace(experiments, constants=tuple(own)))
    return formula


def _rounded(value: float, error: float | None) -> float:
    digits = digits_to_error(value, error) + _GUARD_DIGITS if error and value else _MOST_DIGITS
    return to_digits(value, min(max(digits, _FEWEST_DIGITS), _MOST_DIGITS))
