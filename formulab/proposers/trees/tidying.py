"""Other ways to write a sketch. Edits reach a formula by detours, and these take the detours out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy

from descriptors.tree import Call, Name, Node, Number, call, map_leaves, walk

from ...errors import FormulabError
from ...formula.symbolic import from_sympy
from ...judging.pure_numbers import exact_number, number_price, simplest_near
from ...tuning import TUNING
from .sketch import fitted

# The price of a number such as 16*pi. A dearer one is more likely chance, or a measured constant.
_PLAIN = 5.0
# A smaller tree has no detour, and sympy is slow on a larger one.
_FEWEST_PARTS, _MOST_PARTS = 9, 40


def plainer(tree: Node) -> Iterator[Node]:
    """An exact tree with its plain numbers as such, and with each constant at one."""
    yield (plain := map_leaves(tree, _plain))
    yield from rearranged(plain)
    for constant in (part for part in walk(tree) if isinstance(part, Number) and part.coefficient):
        yield map_leaves(tree, lambda leaf: Number(1.0) if leaf is constant else leaf)  # noqa: B023


def rearranged(tree: Node) -> Iterator[Node]:
    """Multiplied out, gathered by its functions, and over one fraction bar."""
    if not _FEWEST_PARTS <= sum(1 for _ in walk(tree)) <= _MOST_PARTS:
        return
    expanded = sympy.expand(tree.expr, power_exp=False, power_base=False, log=False, multinomial=False)
    expanded = expanded.replace(lambda part: part.is_Pow and part.base.func is sympy.Heaviside, _base)
    gathered = sympy.collect(expanded, sorted(expanded.atoms(sympy.Function), key=str))
    for form in dict.fromkeys([expanded, gathered, sympy.factor_terms(sympy.together(expanded))]):
        with suppress(FormulabError, OverflowError):
            yield _loosened(from_sympy(form.replace(lambda part: part.is_Float, _whole)))


def _plain(leaf: Name | Number) -> Node:
    if isinstance(leaf, Number) and leaf.coefficient and leaf.value:
        number = simplest_near(leaf.value, TUNING.exact / 3)
        return from_sympy(exact_number(number)) if number and number_price(number) < _PLAIN else leaf
    return leaf


def _base(power: sympy.Pow) -> sympy.Expr:
    return power.base


def _whole(number: sympy.Float) -> sympy.Expr:
    # sympy would round exp(-1e30) with all its zeros.
    value = float(number)
    is_whole = abs(value) < 1000 and abs(value - round(value)) < TUNING.exact * abs(value)
    return sympy.Integer(round(value)) if is_whole else number


def _loosened(node: Node) -> Node:
    """With every number that is not whole as a constant to fit, and with a sign as a factor."""
    match node:
        case Number(value) if value % 1:
            return fitted(value)
        case Call("^", (base, Number() as exponent)):
            return node.on(_loosened(base), exponent)
        case Call("neg", (inner,)):
            return call("*", Number(-1.0), _loosened(inner))
        case Call():
            return node.on(*map(_loosened, node.arguments))
    return node
