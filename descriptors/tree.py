"""The one expression tree. Descriptors, prototypes and formulas are all made of these nodes.

sympy sorts terms, multiplies numbers out and computes `9**9**9`, so its form is built only on demand.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache, cached_property, reduce
from numbers import Rational, Real
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .arrays import Array, Columns
from .errors import DimensionError
from .operators import ADD, DIVIDE, FUNCTIONS, MULTIPLY, SUBTRACT, Operator, power, signature
from .units import DIMENSIONLESS, Unit

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False, eq=False)
class Node(ABC):
    """An expression. Arithmetic on nodes builds new ones, checks their dimensions and notes conversions.

    A tree that `call` builds is taken as written: it works on bare readings, and has no unit of its own.
    """

    # Else numpy would turn `array * descriptor` into an array of descriptors.
    __array_ufunc__ = None

    if TYPE_CHECKING:

        @property
        def unit(self) -> Unit: ...

    @abstractmethod
    def symbolic(self, quantities: bool) -> sympy.Expr: ...

    @abstractmethod
    def evaluate(self, columns: Columns) -> Array:
        """The values in `unit`, from columns in their own units; not finite where undefined."""

    @cached_property
    def form(self) -> sympy.Expr:
        """The sympy expression, with each constant as a `Quantity` that knows its unit."""
        return self.symbolic(True)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The expression in plain symbols and numbers. Each symbol is a column's reading in its own unit."""
        return self.symbolic(False)

    @cached_property
    def complexity(self) -> int:
        """The number of operators. Scaling by a constant is not counted."""
        return 0

    @cached_property
    def names(self) -> frozenset[str]:
        """The columns that it reads."""
        return frozenset([self.name] if isinstance(self, Name) else ())

    @property
    def depth(self) -> int:
        """The number of layers of operators."""
        return 0

    @staticmethod
    def apply(operator: Operator, *arguments: Node | float) -> Call:
        """`operator` on `arguments`, with like quantities converted. Unlike ones raise a DimensionError."""
        parts = tuple(map(as_descriptor, arguments))
        found = signature(operator, *(part.unit for part in parts))
        if found is None:
            sides = " and ".join(f"{p.expr} [{p.unit if p.unit.powers else 'no unit'}]" for p in parts)
            need = {"alike": "quantities of one dimension", "dimensionless": "a dimensionless argument"}
            raise DimensionError(
                f"'{operator.name}' needs {need.get(operator.takes, 'other units')}, not {sides}"
            )
        return Call(operator, parts, found[0], found[1] if set(found[1]) - {1} else ())

    def __add__(self, other: Node | float) -> Node:
        return self.apply(ADD, self, other)

    def __radd__(self, other: float) -> Node:
        return self.apply(ADD, other, self)

    def __sub__(self, other: Node | float) -> Node:
        return self.apply(SUBTRACT, self, other)

    def __rsub__(self, other: float) -> Node:
        return self.apply(SUBTRACT, other, self)

    def __mul__(self, other: Node | float) -> Node:
        return self.apply(MULTIPLY, self, other)

    def __rmul__(self, other: float) -> Node:
        return self.apply(MULTIPLY, other, self)

    def __truediv__(self, other: Node | float) -> Node:
        return self.apply(DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> Node:
        return self.apply(DIVIDE, other, self)

    def __pow__(self, exponent: float | Fraction) -> Node:
        if isinstance(exponent, Node):
            raise TypeError("an exponent must be a number; for a^b write POWER(a, b)")
        return self if exponent == 1 else self.apply(power(exponent), self)

    def __neg__(self) -> Node:
        return -1 * self

    @property
    def _fields(self) -> tuple[Any, ...]:
        return _field_getter(type(self))(self)

    def __hash__(self) -> int:
        # Descriptors key a search's caches, and hashing a whole tree each time would dominate it.
        if (known := self.__dict__.get("_hash")) is None:
            known = self.__dict__["_hash"] = hash(self._fields)
        return known

    def __eq__(self, other: object) -> bool:
        if self is other or type(other) is not type(self):
            return self is other
        return hash(self) == hash(other) and self._fields == other._fields

    def __repr__(self) -> str:
        return f"{self.expr} [{self.unit}]" if self.unit.powers else str(self.expr)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out what is cached.
        return type(self), self._fields


Descriptor: TypeAlias = Node


@cache
def _field_getter(kind: Any) -> Callable[[Node], tuple[Any, ...]]:
    return attrgetter(*(field.name for field in fields(kind)))


@dataclass(frozen=True, repr=False, eq=False)
class Name(Node):
    """A column, a slot or a definition. Celsius and Fahrenheit become kelvin before any operator."""

    name: str
    column_unit: Unit = DIMENSIONLESS

    @cached_property
    def unit(self) -> Unit:
        return self.column_unit.absolute

    def symbolic(self, quantities: bool) -> sympy.Expr:
        from .quantity import conversion_factor, symbol

        if self.unit == self.column_unit:
            return symbol(self.name)
        zero = Number(self.column_unit.offset, self.unit).symbolic(quantities)
        return conversion_factor(self.column_unit.factor_to(self.unit)) * symbol(self.name) + zero

    def evaluate(self, columns: Columns) -> Array:
        return self.column_unit.convert(np.asarray(columns[self.name], dtype=float), self.unit)


@dataclass(frozen=True, repr=False, eq=False)
class Number(Node):
    """A number with a unit.

    Attributes:
        coefficient: It was measured or fitted, rather than counted.
        error: Its standard error.
        label: The name that the user gave it. A search leaves such a constant as it is.
        exact: Its sympy form, if it is such as 2/3 or pi.
    """

    value: float
    unit: Unit = DIMENSIONLESS
    coefficient: bool = False
    error: float | None = None
    label: str = ""
    exact: sympy.Expr | None = None

    def symbolic(self, quantities: bool) -> sympy.Expr:
        import sympy

        from .quantity import Quantity, plain_number

        if self.exact is not None:
            return self.exact
        if quantities and (self.coefficient or self.unit.powers):
            return Quantity(self.value, self.unit, self.label, self.error)
        # A measured constant is a decimal, even if its digits end before the point.
        is_measured = self.error is not None and self.error > 1e-7 * abs(self.value) > 0
        return sympy.Float(self.value) if is_measured else plain_number(self.value)

    def evaluate(self, columns: Columns) -> Array:
        return np.asarray(self.value)


@dataclass(frozen=True, repr=False, eq=False)
class Call(Node):
    """An operator on its arguments. If their units need converting, each is multiplied by its factor."""

    __match_args__ = ("function", "arguments")

    operator: Operator
    arguments: tuple[Node, ...] = ()
    unit: Unit = DIMENSIONLESS
    factors: tuple[float, ...] = ()

    @property
    def function(self) -> str:
        return self.operator.name

    def symbolic(self, quantities: bool) -> sympy.Expr:
        from .quantity import UNDEFINED, conversion_factor

        parts = [argument.form if quantities else argument.expr for argument in self.arguments]
        if self.factors:
            parts = [conversion_factor(f) * part for f, part in zip(self.factors, parts, strict=True)]
        # sympy's min and max raise on what is undefined everywhere, such as x/0.
        if any(part.has(*UNDEFINED) for part in parts):
            return UNDEFINED[0]
        if len(parts) > self.operator.arity:
            return self.operator.expr.func(*parts)
        return self.operator.form(*parts)

    def evaluate(self, columns: Columns) -> Array:
        values = self.converted([argument.evaluate(columns) for argument in self.arguments])
        evaluate = self.operator.evaluate
        return reduce(evaluate, values) if len(values) > self.operator.arity else evaluate(*values)

    def converted(self, values: list[Array]) -> list[Array]:
        """The arguments' values as the operator takes them."""
        return list(map(np.multiply, self.factors, values)) if self.factors else values

    def on(self, *arguments: Node) -> Call:
        """The same call on other arguments of the same units."""
        return Call(self.operator, arguments, self.unit, self.factors)

    @cached_property
    def complexity(self) -> int:
        return (not self.is_scaling) + sum([argument.complexity for argument in self.arguments])

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset().union(*[argument.names for argument in self.arguments])

    @cached_property
    def depth(self) -> int:
        return (not self.is_scaling) + max((argument.depth for argument in self.arguments), default=0)

    @property
    def is_scaling(self) -> bool:
        """Whether this only multiplies or divides a descriptor by a constant."""
        if self.operator is not MULTIPLY and self.operator is not DIVIDE:
            return False
        first, last = isinstance(self.arguments[0], Number), isinstance(self.arguments[-1], Number)
        return last or (first and self.operator is MULTIPLY)


ONE = Number(1.0)


def variable(name: str, unit: str | Unit = DIMENSIONLESS) -> Name:
    """The column `name`, measured in `unit`."""
    return Name(name, Unit.parse(unit))


def constant(value: float, unit: str | Unit = DIMENSIONLESS, label: str = "") -> Number:
    """A measured number with a unit, such as the r0 of `log(r/r0)`."""
    parsed = Unit.parse(unit)
    return Number(float(parsed.convert(value, parsed.absolute)), parsed.absolute, True, label=label)


def as_descriptor(value: Node | float | Fraction | sympy.Expr) -> Node:
    """Integers, fractions and sympy numbers stay exact; a float becomes a constant."""
    if isinstance(value, Node):
        return value
    if isinstance(value, Rational) or getattr(value, "is_number", False):
        from .quantity import exact_form

        form, size = exact_form(value), float(value)
        return Number(size, exact=None if size.is_integer() and abs(size) < 1e6 else form)
    if isinstance(value, Real) or (isinstance(value, np.ndarray) and not value.ndim):
        return constant(float(value))
    raise TypeError(f"an operand must be a descriptor or one number, not {type(value).__name__}")


def call(function: str, *arguments: Node) -> Call:
    """One of `FUNCTIONS` on its arguments as they are written."""
    return Call(FUNCTIONS[function], arguments)


def walk(node: Node) -> Iterator[Node]:
    """`node` and all its parts, in reading order."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Call):
            waiting += node.arguments[::-1]


def names(*nodes: Node) -> tuple[str, ...]:
    """The names in `nodes`, by first appearance."""
    return tuple(dict.fromkeys(part.name for node in nodes for part in walk(node) if isinstance(part, Name)))


def map_leaves(node: Node, change: Callable[[Any], Node]) -> Node:
    """`node` with each Name and Number replaced by what `change` makes of it."""
    if isinstance(node, Call):
        return node.on(*[map_leaves(argument, change) for argument in node.arguments])
    return change(node)


def inline(node: Node, definitions: Mapping[str, Node]) -> Node:
    """`node` with every definition written out."""

    def written_out(leaf: Name | Number) -> Node:
        defined = isinstance(leaf, Name) and definitions.get(leaf.name)
        return inline(defined, definitions) if defined else leaf

    return map_leaves(node, written_out) if definitions else node
