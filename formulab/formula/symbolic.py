"""sympy expressions, and descriptors, as written trees."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, reduce

import sympy
from sympy.core.function import Application

from descriptors.operators import FUNCTIONS, Operator
from descriptors.quantity import Quantity
from descriptors.tree import ONE, Call, Name, Node, Number, call, map_leaves

from ..errors import PrototypeError
from .arithmetic import PI, negative, product, quotient, signed, total
from .infix import expression_text

_FROM_SYMPY = {
    type(operator.expr).__name__: name
    for name, operator in FUNCTIONS.items()
    if isinstance(operator.expr, Application)
}
_RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh", "csch": "sinh"}


def written_out(node: Node) -> Node:
    """The same function in `FUNCTIONS` alone, on bare readings, with each conversion in its place."""
    if isinstance(node, Name):
        return node if node.unit == node.column_unit else from_sympy(node.expr)
    if not isinstance(node, Call):
        return node
    parts = list(map(written_out, node.arguments))
    if node.factors:
        parts = [product(Number(factor), part) for factor, part in zip(node.factors, parts, strict=True)]
    if FUNCTIONS.get(node.function) is node.operator:
        return Call(node.operator, tuple(parts))
    return map_leaves(form_of(node.operator), lambda leaf: parts[int(leaf.name[1:])] if leaf.names else leaf)


@lru_cache(maxsize=1024)
def form_of(operator: Operator) -> Node:
    """The operator on x0, x1..., in `FUNCTIONS` alone."""
    try:
        return from_sympy(operator.expr)
    except PrototypeError as error:
        raise PrototypeError(
            f"the operator '{operator.name}' cannot be printed or saved: {error}. "
            "Add its values to the table as a column instead"
        ) from None


def term_tree(descriptor: Node) -> Node:
    """The descriptor as a formula would print it, with its fitted constants cut to five digits."""

    def short(leaf: Name | Number) -> Node:
        if isinstance(leaf, Number) and leaf.coefficient:
            return Number(float(f"{leaf.value:.5g}"), leaf.unit, coefficient=True)
        return leaf

    return map_leaves(from_sympy(descriptor.form), short)


def term_text(descriptor: Node) -> str:
    return expression_text(term_tree(descriptor))


def as_number(quantity: Quantity) -> Node:
    """A 1 or a 0 that was not fitted is only the unit in which something is measured."""
    fitted = quantity.value not in (0, 1) or quantity.error is not None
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
            return call("exp", ONE)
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
        if sums := [one for one in sympy.Mul.make_args(rest) if number < 0 and _is_all_minus(one)]:
            return convert(
                sympy.Mul(-number, *(-one if one == sums[0] else one for one in sympy.Mul.make_args(rest)))
            )
        size = abs(number)
        is_fraction = size.is_Rational and not (size.p > 9 and size.q % 5 == 0 and 1000 % size.q == 0)
        above, below = size.as_numer_denom() if is_fraction else (size, 1)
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
            return quotient(ONE, call(_RECIPROCALS[name], *arguments))
        if name in ("Min", "Max"):
            return reduce(lambda a, b: call(_FROM_SYMPY[name], a, b), arguments)
        if name not in _FROM_SYMPY:
            raise PrototypeError(f"a formula cannot hold {name}; it may use {', '.join(_FROM_SYMPY)}")
        return call(_FROM_SYMPY[name], *arguments[: FUNCTIONS[_FROM_SYMPY[name]].arity])

    return convert(expr)


def _is_all_minus(factor: sympy.Expr) -> bool:
    return bool(factor.is_Add) and all(term.as_coeff_Mul()[0] < 0 for term in factor.args)


def _place_in_sum(term: Node) -> int:
    """`1 + x`, but `x + 273.15`."""
    return (0 if term == ONE else 2) if isinstance(term, Number) else 1


def _place_in_product(factor: sympy.Expr) -> int:
    base = factor.base if factor.is_Pow else factor
    if factor.is_number or isinstance(base, Quantity):
        return 0
    return 1 if base.is_Symbol else 3 if isinstance(base, sympy.Function) else 2
