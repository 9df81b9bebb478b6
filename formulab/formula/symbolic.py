"""Trees to and from sympy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce

import sympy

from descriptors.quantity import Quantity

from ..errors import PrototypeError
from .functions import FUNCTIONS
from .tree import PI, UNITY, Call, Name, Node, Number, call, negative, product, quotient, signed, total

_FROM_SYMPY = {f.spelling("sympy"): name for name, f in FUNCTIONS.items() if f.spellings and name != "log10"}
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh", "csch": "sinh"}


def to_sympy(node: Node, definitions: Mapping[str, Node], quantities: bool = False) -> sympy.Expr:
    """`node` with the definitions written out. With `quantities`, coefficients and units are kept."""
    if isinstance(node, Name):
        defined = definitions.get(node.name)
        return sympy.Symbol(node.name) if defined is None else to_sympy(defined, definitions, quantities)
    if isinstance(node, Number):
        if quantities and (node.coefficient or node.unit.powers):
            return Quantity(node.value, node.unit, error=node.error)
        whole = node.value.is_integer() and abs(node.value) < 1e6
        return sympy.Integer(int(node.value)) if whole else sympy.Float(node.value)
    parts = [to_sympy(argument, definitions, quantities) for argument in node.arguments]
    special: dict[str, Callable[..., sympy.Expr]] = {
        "+": sympy.Add,
        "*": sympy.Mul,
        "/": lambda a, b: a / b,
        "^": _power,
        "neg": lambda a: -a,
        "pi": lambda: sympy.pi,
        "log10": lambda a: sympy.log(a, 10),
    }
    build = special.get(node.function) or getattr(sympy, FUNCTIONS[node.function].spelling("sympy"))
    # sympy's min and max raise on what is undefined everywhere, such as x/0.
    return sympy.nan if any(part.has(sympy.zoo, sympy.nan) for part in parts) else build(*parts)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_Float and float(exponent) == round(float(exponent), 4):
        exponent = sympy.Rational(repr(float(exponent)))
    # sympy raises exact numbers to exact powers, however many digits that takes.
    if exponent.is_Rational and any(
        abs(exponent) * (abs(part.p) * part.q - 1).bit_length() > 1000 for part in base.atoms(sympy.Rational)
    ):
        exponent = sympy.Float(exponent)
    return base**exponent


def as_number(quantity: Quantity) -> Node:
    """A 1 that was not fitted is only the unit in which something is measured."""
    fitted = quantity.value != 1 or quantity.error is not None
    return Number(quantity.value, quantity.unit, fitted, quantity.error)


def from_sympy(expr: sympy.Expr, constant: Callable[[Quantity], Node] = as_number) -> Node:
    """`expr` as an author would write it: one fraction bar, numbers first, and a sum's minus signs last."""

    def convert(part: sympy.Expr) -> Node:
        if isinstance(part, Quantity):
            return constant(part)
        if part.is_Symbol:
            return Name(part.name)
        if part.is_Rational:
            return quotient(Number(float(part.p)), Number(float(part.q)))
        if part is sympy.pi:
            return PI
        if part is sympy.E:
            return call("exp", UNITY)
        if part.is_Float or part.is_NumberSymbol:
            return Number(float(part))
        if part.is_Add:
            terms = [convert(term) for term in part.as_ordered_terms()]
            return total(*sorted(terms, key=lambda term: (signed(term)[0], _place_in_sum(term))))
        if part.is_Mul or part.is_Pow:
            return fraction(part)
        return function(type(part).__name__, [convert(argument) for argument in part.args])

    def fraction(part: sympy.Expr) -> Node:
        number, rest = part.as_coeff_Mul()
        size = abs(number)
        above, below = size.as_numer_denom() if size.is_Rational else (size, 1)
        top: list[Node] = [Number(float(above))]
        bottom: list[Node] = [Number(float(below))]
        factors = sorted(rest.as_ordered_factors(), key=_place_in_product)
        for base, exponent in (factor.args if factor.is_Pow else (factor, sympy.S.One) for factor in factors):
            # Alone, x^-0.2 reads better than 1/x^0.2.
            alone = len(factors) == 1 and not (2 * exponent).is_Integer
            under = exponent.is_Number and exponent < 0 and not alone
            (bottom if under else top).append(power(convert(base), -exponent if under else exponent))
        node = quotient(product(*top), product(*bottom))
        return negative(node) if number < 0 else node

    def power(base: Node, exponent: sympy.Expr) -> Node:
        if exponent == 1:
            return base
        if exponent == sympy.S.Half:
            return call("sqrt", base)
        decimal = exponent.is_Rational and (exponent.q > 100 or (exponent.q > 4 and 100 % exponent.q == 0))
        return call("^", base, Number(float(exponent)) if decimal else convert(exponent))

    def function(name: str, arguments: list[Node]) -> Node:
        if name in ("re", "conjugate"):
            return arguments[0]
        if name in _RECIPROCALS:
            return quotient(UNITY, call(_RECIPROCALS[name], *arguments))
        if name in ("Min", "Max"):
            return reduce(lambda a, b: call(_FROM_SYMPY[name], a, b), arguments)
        if name not in _FROM_SYMPY:
            raise PrototypeError(f"a formula cannot hold {name}; it may use {', '.join(_FROM_SYMPY)}")
        return Call(_FROM_SYMPY[name], tuple(arguments))

    return convert(expr)


def _place_in_sum(term: Node) -> int:
    """`1 + x`, but `x + 273.15`."""
    return (0 if term == UNITY else 2) if isinstance(term, Number) else 1


def _place_in_product(factor: sympy.Expr) -> int:
    base = factor.base if factor.is_Pow else factor
    if factor.is_number or isinstance(base, Quantity):
        return 0
    return 1 if base.is_Symbol else 3 if isinstance(base, sympy.Function) else 2
