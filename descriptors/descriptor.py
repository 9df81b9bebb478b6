"""A descriptor: an expression with a unit, kept as a tree whose sympy form is built on demand."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from numbers import Rational, Real
from typing import Any

import numpy as np
import sympy

from .arrays import Array, Columns
from .errors import DimensionError
from .operators import ADD, DIVIDE, MULTIPLY, SUBTRACT, Operator, power, signature
from .quantity import Quantity, conversion_factor, with_numbers
from .units import DIMENSIONLESS, Unit


@dataclass(frozen=True, repr=False, eq=False)
class Descriptor(ABC):
    """An expression with a unit. Arithmetic on descriptors builds new ones, and checks their dimensions."""

    unit: Unit

    # Else numpy would turn `array * descriptor` into an array of descriptors.
    __array_ufunc__ = None

    @property
    @abstractmethod
    def form(self) -> sympy.Expr:
        """The expression, with each constant as a `Quantity` that knows its unit."""

    @abstractmethod
    def evaluate(self, columns: Columns) -> Array:
        """The values in `unit`, from columns in their own units; not finite where undefined."""

    @cached_property
    def expr(self) -> sympy.Expr:
        """The expression in plain symbols and numbers. Each symbol is a column's reading in its own unit."""
        return with_numbers(self.form)

    def walk(self) -> Iterator[Descriptor]:
        """This descriptor and all its parts, parents first."""
        yield self

    @cached_property
    def complexity(self) -> int:
        """The number of operators. Scaling by a constant is not counted."""
        return sum(isinstance(part, Applied) and not part.is_scaling for part in self.walk())

    @cached_property
    def names(self) -> frozenset[str]:
        """The columns that it reads."""
        return frozenset(part.name for part in self.walk() if isinstance(part, Variable))

    @property
    def depth(self) -> int:
        """The number of layers of operators."""
        return 0

    def __add__(self, other: Descriptor | float) -> Descriptor:
        return apply(ADD, self, other)

    def __radd__(self, other: float) -> Descriptor:
        return apply(ADD, other, self)

    def __sub__(self, other: Descriptor | float) -> Descriptor:
        return apply(SUBTRACT, self, other)

    def __rsub__(self, other: float) -> Descriptor:
        return apply(SUBTRACT, other, self)

    def __mul__(self, other: Descriptor | float) -> Descriptor:
        return apply(MULTIPLY, self, other)

    def __rmul__(self, other: float) -> Descriptor:
        return apply(MULTIPLY, other, self)

    def __truediv__(self, other: Descriptor | float) -> Descriptor:
        return apply(DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> Descriptor:
        return apply(DIVIDE, other, self)

    def __pow__(self, exponent: float | Fraction) -> Descriptor:
        if isinstance(exponent, Descriptor):
            raise TypeError("an exponent must be a number; for a^b write EXP(b * LOG(a))")
        return self if exponent == 1 else apply(power(exponent), self)

    def __neg__(self) -> Descriptor:
        return -1 * self

    @cached_property
    def _fields(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _hash(self) -> int:
        return hash(self._fields)

    def __hash__(self) -> int:
        # Descriptors key a search's caches, and hashing a whole tree each time would dominate it.
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._hash == other._hash and self._fields == other._fields

    def __repr__(self) -> str:
        return f"{self.expr} [{self.unit}]" if self.unit.powers else str(self.expr)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out what is cached.
        return type(self), self._fields


@dataclass(frozen=True, repr=False, eq=False)
class Variable(Descriptor):
    """A column. Celsius and Fahrenheit readings become kelvin here, before any operator sees them."""

    name: str
    column_unit: Unit

    @cached_property
    def form(self) -> sympy.Expr:
        symbol = sympy.Symbol(self.name)
        if self.unit == self.column_unit:
            return symbol
        factor = conversion_factor(self.column_unit.factor_to(self.unit))
        return factor * symbol + Quantity(self.column_unit.offset, self.unit)

    def evaluate(self, columns: Columns) -> Array:
        return self.column_unit.convert(np.asarray(columns[self.name], dtype=float), self.unit)


@dataclass(frozen=True, repr=False, eq=False)
class Constant(Descriptor):
    """A measured or fitted number with a unit."""

    value: float
    label: str = ""

    @cached_property
    def form(self) -> sympy.Expr:
        return Quantity(self.value, self.unit, self.label)

    def evaluate(self, columns: Columns) -> Array:
        return np.asarray(self.value)


@dataclass(frozen=True, repr=False, eq=False)
class Number(Descriptor):
    """An exact pure number, such as 1, 2/3 or pi, which no fit changes."""

    number: sympy.Expr

    @property
    def form(self) -> sympy.Expr:
        return self.number

    def evaluate(self, columns: Columns) -> Array:
        return np.asarray(float(self.number))


@dataclass(frozen=True, repr=False, eq=False)
class Applied(Descriptor):
    """An operator on descriptors, each multiplied by the factor that converts its unit."""

    operator: Operator
    arguments: tuple[Descriptor, ...]
    factors: tuple[float, ...]

    @cached_property
    def form(self) -> sympy.Expr:
        pairs = zip(self.arguments, self.factors, strict=True)
        return self.operator.form(*(conversion_factor(factor) * argument.form for argument, factor in pairs))

    def evaluate(self, columns: Columns) -> Array:
        return self.combine(*(argument.evaluate(columns) for argument in self.arguments))

    def combine(self, *values: Array) -> Array:
        """The result, given the values of the arguments."""
        pairs = zip(values, self.factors, strict=True)
        return self.operator.evaluate(*(value if factor == 1 else factor * value for value, factor in pairs))

    def walk(self) -> Iterator[Descriptor]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    @cached_property
    def depth(self) -> int:
        return (not self.is_scaling) + max(argument.depth for argument in self.arguments)

    @property
    def is_scaling(self) -> bool:
        """Whether this only multiplies or divides a descriptor by a constant."""
        first, last = (isinstance(self.arguments[end], Constant | Number) for end in (0, -1))
        return (self.operator is MULTIPLY and first) or (self.operator in (MULTIPLY, DIVIDE) and last)


def variable(name: str, unit: str | Unit = DIMENSIONLESS) -> Variable:
    """The column `name`, measured in `unit`."""
    parsed = Unit.parse(unit)
    return Variable(parsed.absolute, name, parsed)


def constant(value: float, unit: str | Unit = DIMENSIONLESS, label: str = "") -> Constant:
    """A number with a unit, such as the r0 of `log(r/r0)`."""
    parsed = Unit.parse(unit)
    return Constant(parsed.absolute, float(parsed.convert(value, parsed.absolute)), label)


def as_descriptor(value: Descriptor | float | Fraction | sympy.Expr) -> Descriptor:
    """Integers, fractions and sympy numbers stay exact; a float becomes a constant."""
    if isinstance(value, Descriptor):
        return value
    if isinstance(value, sympy.Expr) and value.is_number:
        return Number(DIMENSIONLESS, value)
    if isinstance(value, Rational):
        return Number(DIMENSIONLESS, sympy.Rational(int(value.numerator), int(value.denominator)))
    if isinstance(value, Real) or (isinstance(value, np.ndarray) and not value.ndim):
        return constant(float(value))
    raise TypeError(f"an operand must be a descriptor or one number, not {type(value).__name__}")


def apply(operator: Operator, *arguments: Descriptor | float) -> Applied:
    """`operator` on `arguments`, with like quantities converted. Unlike ones raise a DimensionError."""
    parts = tuple(map(as_descriptor, arguments))
    found = signature(operator, *(part.unit for part in parts))
    if found is None:
        sides = " and ".join(
            f"{part.expr} [{part.unit if part.unit.powers else 'no unit'}]" for part in parts
        )
        need = {"alike": "quantities of one dimension", "dimensionless": "a dimensionless argument"}
        raise DimensionError(
            f"'{operator.name}' needs {need.get(operator.takes, 'other units')}, not {sides}"
        )
    return Applied(found[0], operator, parts, found[1])


ONE = as_descriptor(1)
