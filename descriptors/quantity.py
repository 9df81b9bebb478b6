"""The leaves of sympy expressions: symbols, numbers, quantities that keep their unit, and conversions."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import sympy

from .units import DIMENSIONLESS, Unit

UNDEFINED = sympy.nan, sympy.zoo


class Quantity(sympy.Symbol):
    """A number with a unit, perhaps a name (`label`) and a standard error.

    To sympy it is a symbol, so that it is neither multiplied out nor merged with other numbers.
    """

    __slots__ = ("error", "label", "unit", "value")
    value: float
    unit: Unit
    label: str
    error: float | None

    def __new__(
        cls, value: float, unit: Unit = DIMENSIONLESS, label: str = "", error: float | None = None
    ) -> Quantity:
        self = sympy.Symbol.__xnew__(cls, f"{label}({float(value)!r} {unit})")
        self.value, self.unit, self.label, self.error = float(value), unit, label, error
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), repr(self.error))

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.value, self.unit, self.label, self.error), {}


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name)


def plain_number(value: float) -> sympy.Expr:
    whole = float(value).is_integer() and abs(value) < 1e6
    return sympy.Integer(int(value)) if whole else sympy.Float(value)


def exact_form(value: Any) -> sympy.Expr:
    """An integer, a fraction or one of sympy's numbers."""
    is_sympy = isinstance(value, sympy.Expr)
    return value if is_sympy else sympy.Rational(int(value.numerator), int(value.denominator))


def conversion_factor(factor: float) -> sympy.Expr:
    """A factor between units as people write it: 1/10 rather than 0.1, and pi/180 for degrees."""
    for multiple, size in ((sympy.S.One, 1.0), (sympy.pi, math.pi)):
        ratio = Fraction(factor / size).limit_denominator(1000)
        if ratio.numerator <= 10**6 and math.isclose(ratio, factor / size, rel_tol=1e-13):
            return sympy.Rational(ratio.numerator, ratio.denominator) * multiple
    return sympy.Float(factor)
