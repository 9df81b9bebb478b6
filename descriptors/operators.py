"""Operators as records: a sympy form, a unit rule and a domain."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import sympy

from .arrays import Array
from .errors import DimensionError, FormulabError
from .units import DIMENSIONLESS, Unit, exact

if TYPE_CHECKING:
    from .descriptor import Descriptor


@dataclass(frozen=True)
class Operator:
    """One way to make a descriptor from others. Call it on descriptors to apply it.

    Attributes:
        name: Identifies the operator, also when it is barred from a search.
        form: The sympy expression, from those of the arguments. The numeric form is this, lambdified.
        unit: The unit of the result, from those of the converted arguments.
        takes: "any" arguments; "alike" ones, converted to the unit of the first; or "dimensionless" ones,
            converted to pure numbers.
        domain: Where the operator is defined, from the arguments' values. Left out, wherever it is finite.
        symmetric: Swapping the two arguments changes at most the sign, so a pool builds one order only.
        exponent: Set on powers, whose exponent a search may tune.
    """

    name: str
    form: Callable[..., sympy.Expr] = field(repr=False)
    unit: Callable[..., Unit | str] = field(repr=False)
    takes: Literal["any", "alike", "dimensionless"] = "any"
    domain: Callable[..., Array] | None = field(default=None, repr=False)
    symmetric: bool = False
    exponent: Fraction | None = None

    def __post_init__(self) -> None:
        if self.takes not in ("any", "alike", "dimensionless"):
            raise FormulabError(f"an operator takes 'any', 'alike' or 'dimensionless', not {self.takes!r}")

    @cached_property
    def arity(self) -> int:
        parameters = inspect.signature(self.form).parameters.values()
        if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
            raise FormulabError(
                f"the form of '{self.name}' must name its arguments, as `lambda x, y: sympy.Max(x, y)` does"
            )
        return len(parameters)

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        return sympy.symbols(f"x:{self.arity}", real=True)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The form on `symbols`."""
        try:
            return self.form(*self.symbols)
        except (TypeError, AttributeError) as error:
            raise FormulabError(
                f"the form of '{self.name}' must work on sympy symbols; use sympy's functions, not numpy's"
            ) from error

    def converted(self, units: tuple[Unit, ...]) -> tuple[Unit, ...]:
        """The units in which the form gets arguments that come in `units`."""
        if self.takes == "any":
            return units
        return (units[0] if self.takes == "alike" else DIMENSIONLESS,) * len(units)

    @cached_property
    def _numeric(self) -> Callable[..., Array]:
        # Importing scipy is slow, and only a user's operator can need it.
        in_numpy = OPERATORS.get(self.name) is self or self.exponent is not None
        return sympy.lambdify(self.symbols, self.expr, [np] if in_numpy else ["scipy", "numpy"])

    def evaluate(self, *values: Array) -> Array:
        """The result on converted arguments; not finite where it is undefined."""
        with np.errstate(all="ignore"):
            result = self._numeric(*values)
            return result if self.domain is None else np.where(self.domain(*values), result, np.nan)

    def __call__(self, *arguments: Descriptor | float) -> Descriptor:
        from .descriptor import apply

        return apply(self, *arguments)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        # Built-in operators are compared by identity, also in a worker process.
        if self.exponent is not None:
            return power, (self.exponent,)
        if OPERATORS.get(self.name) is self:
            return _built_in, (self.name,)
        return Operator, (self.name, self.form, self.unit, self.takes, self.domain, self.symmetric)


@lru_cache(maxsize=2**17)
def signature(operator: Operator, *units: Unit) -> tuple[Unit, tuple[float, ...]] | None:
    """The result's unit and the factor that converts each argument; None if the dimensions forbid it."""
    converted = operator.converted(units)
    try:
        factors = tuple(unit.factor_to(goal) for unit, goal in zip(units, converted, strict=True))
        return Unit.parse(operator.unit(*converted)), factors
    except DimensionError:
        return None


def power(exponent: float | Fraction) -> Operator:
    """The operator x^exponent, with the exponent kept exact."""
    return _power(exact(exponent))


@cache
def _power(exponent: Fraction) -> Operator:
    rational = sympy.Rational(exponent.numerator, exponent.denominator)
    return Operator(f"^{exponent}", lambda x: x**rational, lambda unit: unit**exponent, exponent=exponent)


def _function(name: str, function: Callable[[sympy.Expr], sympy.Expr]) -> Operator:
    return Operator(name, lambda x: function(x), lambda _: DIMENSIONLESS, "dimensionless")


ADD = Operator("+", lambda a, b: a + b, lambda a, _: a, "alike", symmetric=True)
SUBTRACT = Operator("-", lambda a, b: a - b, lambda a, _: a, "alike", symmetric=True)
DISTANCE = Operator("abs", lambda a, b: sympy.Abs(a - b), lambda a, _: a, "alike", symmetric=True)
MULTIPLY = Operator("*", lambda a, b: a * b, lambda a, b: a * b, symmetric=True)
DIVIDE = Operator("/", lambda a, b: a / b, lambda a, b: a / b)
EXP = _function("exp", sympy.exp)
DECAY = _function("exp-", lambda x: sympy.exp(-x))
LOG = _function("log", sympy.log)
SIN = _function("sin", sympy.sin)
COS = _function("cos", sympy.cos)
TANH = _function("tanh", sympy.tanh)

OPERATORS = {
    operator.name: operator
    for operator in (ADD, SUBTRACT, DISTANCE, MULTIPLY, DIVIDE, EXP, DECAY, LOG, SIN, COS, TANH)
}


def _built_in(name: str) -> Operator:
    return OPERATORS[name]
