"""A dimensionless group that a formula repeats, or raises to an odd power, is written once and named."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from descriptors.groups import dimensionless_groups
from descriptors.tree import Descriptor

# A ratio of two reads as well as a name for it.
_FEWEST_MEMBERS = 3


def worth_naming(inputs: Sequence[Descriptor], terms: Sequence[sympy.Expr]) -> Descriptor | None:
    """Of the groups of these inputs, the one whose name shortens the terms most, with its powers positive."""
    name, savings = sympy.Dummy(positive=True), {}
    for group in dimensionless_groups(inputs):
        shorter = sympy.Tuple(*(folded(term, group.form, name) for term in terms))
        powers = [part.exp for part in sympy.preorder_traversal(shorter) if part.is_Pow and part.base == name]
        is_wanted = shorter.count(name) > 1 or any(not (2 * power).is_Integer for power in powers)
        if is_wanted and len(group.names) >= _FEWEST_MEMBERS:
            # Of a group and its reciprocal, the one with more above the bar, as in a Reynolds number.
            upright = sum(group.form.as_powers_dict().values()) > 0
            savings[group] = (-shorter.count(sympy.Symbol), bool(upright), -sum(bool(p < 0) for p in powers))
    return max(savings, key=savings.__getitem__, default=None)


def folded(expr: sympy.Expr, group: sympy.Expr, name: sympy.Symbol) -> sympy.Expr:
    """`expr` with a power of `name` in each product that this shortens."""
    members = group.as_powers_dict()

    def fold(product: sympy.Expr) -> sympy.Expr:
        powers = product.as_powers_dict()
        shares = dict.fromkeys(powers.get(base, sympy.S.Zero) / own for base, own in members.items())
        choices = [
            product * name**share * sympy.Mul(*(base ** (-share * own) for base, own in members.items()))
            for share in shares
            if share.is_Rational and share
        ]
        return min([product, *choices], key=_length)

    return expr.replace(lambda part: part.is_Mul, fold)


def _length(product: sympy.Expr) -> int:
    """Its factors, where one with a fractional power counts twice."""
    return sum(
        1 + (not sympy.S(power).is_Integer)
        for base, power in product.as_powers_dict().items()
        if base.is_Symbol
    )
