"""Rounding must not break a requirement. Where it does, the constants are rounded again, one at a time."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from descriptors.tree import Number

from ..dataset import Dataset
from ..fitting.loss import Loss, one_target
from ..fitting.numbers import Lifted, map_numbers, unsigned
from ..fitting.objective import tree_fit
from ..fitting.prototype import Prototype
from ..fitting.rounding import ALL_DIGITS, FEWEST_DIGITS
from ..fitting.sampling import sample
from ..formula.formula import Formula
from ..tuning import TUNING
from .pressing import Press
from .rules import Rules


def within_bounds(formula: Formula, prototype: Prototype) -> Formula:
    """With each bounded slot that rounding took past its bound at that bound."""
    definitions = [
        replace(
            one, tree=replace(one.tree, value=float(np.clip(one.tree.value, *prototype.bounds[one.name])))
        )
        if one.name in prototype.bounds and isinstance(one.tree, Number)
        else one
        for one in formula.definitions
    ]
    return replace(formula, definitions=tuple(definitions)) if prototype.bounded else formula


def meeting(formula: Formula, rules: Rules, data: Dataset, loss: Loss, given: Collection[float]) -> Formula:
    """The nearest formula of short numbers that meets the rules; or else `formula`.

    As each number is cut, those that are left make up for it. So the first may need more digits.
    """
    if not rules.broken_by(formula):
        return formula
    lifted, rows = Lifted(formula, given), sample(one_target(data, rules.target), TUNING.tree_rows)
    predicted = formula.program.tabulate(rows.columns, (len(rows),))[rules.target]
    rows = replace(rows, targets=(replace(rows.target, values=predicted),))
    tree = rules.in_absolute_unit(lifted.outputs[rules.target])
    numbers = {name: number for name, number in lifted.numbers.items() if name in tree.names}
    fit = tree_fit(rows, tree, {name: number.value for name, number in numbers.items()}, loss)
    press = Press(rules, fit, tree, list(numbers))
    # An exponent fixes its term's unit.
    free = np.array([number.coefficient for number in numbers.values()], dtype=bool)
    if not press.meet(free):
        return formula
    for at, number in reversed(list(enumerate(numbers.values()))):
        values, free[at] = fit.values, False
        for digits in range(_digits(number.value), ALL_DIGITS + 1):
            fit.values = np.where(np.arange(len(free)) == at, float(f"{values[at]:.{digits}g}"), values)
            if press.meet(free):
                break
    moves = {
        unsigned(old): (old, new) for old, new in zip(numbers.values(), fit.values.tolist(), strict=True)
    }

    def moved(number: Number) -> Number:
        old, new = moves.get(unsigned(number), (number, number.value))
        return replace(number, value=new if number == old else -new)

    return map_numbers(formula, moved)


def _digits(value: float) -> int:
    return next(
        digits for digits in range(FEWEST_DIGITS, ALL_DIGITS + 1) if float(f"{value:.{digits}g}") == value
    )
