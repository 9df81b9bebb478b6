"""The fewest digits with which a formula keeps its error, and each constant what is known of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from descriptors.tree import Number

from ..formula.arithmetic import operands, total
from ..formula.formula import Formula
from .numbers import map_numbers, unsigned

FEWEST_DIGITS, ALL_DIGITS = 3, 17
# A standard error below this share of its number is that of floating point, and sets no digits.
_EXACT = 1e-10
# Of more numbers, as the scores of many classes have, none is tried by itself.
_MOST_TRIED = 60


def rounded(formula: Formula, holds: Callable[[Formula], bool], is_result: bool = False) -> Formula:
    """`formula` with each fitted number cut at the first digit of its error, or later if `holds` needs it.

    Where the constants are themselves the result, they reach the second digit of their errors.
    """
    # A number that is short already was given rather than fitted.
    least = {
        unsigned(number): _known_digits(number, is_result)
        for number in formula.coefficients
        if number.error is not None or to_digits(number.value, 12) != number.value
    }

    def at(digits: Mapping[Number, int]) -> Formula:
        def cut(number: Number) -> Number:
            if (key := unsigned(number)) not in digits:
                return number
            value = to_digits(number.value, max(digits[key], least[key]))
            return replace(number, value=value, error=number.error or None)

        return map_numbers(formula, cut)

    choices = range(min(least.values(), default=FEWEST_DIGITS), ALL_DIGITS)
    common = next((d for d in choices if holds(at(dict.fromkeys(least, d)))), ALL_DIGITS)
    digits = dict.fromkeys(least, common)
    # Terms that nearly cancel need more digits than the others.
    for number, fewest in least.items() if len(least) <= _MOST_TRIED else ():
        digits[number] = next((d for d in range(fewest, common) if holds(at(digits | {number: d}))), common)
    return at(digits)


def without_idle_intercepts(formula: Formula, holds: Callable[[Formula], bool]) -> Formula:
    """Drops the intercepts that change nothing, such as the 1e-16 of an exact fit."""
    for equation in formula.outputs if len(formula.coefficients) <= _MOST_TRIED else ():
        first, *rest = operands(equation.tree, "+")
        if rest and isinstance(first, Number):
            outputs = [replace(out, tree=total(*rest)) if out == equation else out for out in formula.outputs]
            shorter = replace(formula, outputs=tuple(outputs))
            formula = shorter if holds(shorter) else formula
    return formula


def to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _known_digits(number: Number, is_result: bool) -> int:
    size = abs(number.value)
    if not (size and number.error and number.error > _EXACT * size):
        return FEWEST_DIGITS * (1 + is_result)
    return max(FEWEST_DIGITS, digits_to_error(size, number.error) + is_result)


def digits_to_error(value: float, error: float) -> int:
    """How many digits of the value reach the first of its error."""
    return math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 1
