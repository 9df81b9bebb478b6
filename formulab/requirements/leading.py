"""The leading term of an expression as a positive t goes to zero. Unlike sympy's limit, it always ends."""

from __future__ import annotations

from typing import NamedTuple

import sympy


class Leading(NamedTuple):
    """(size + o(1))·t^order. The size may be zero, and the order of an exponential is infinite."""

    size: sympy.Expr
    order: sympy.Expr


def leading(expr: sympy.Expr, t: sympy.Symbol) -> Leading | None:
    """None where the leading terms of the parts do not tell."""
    if not expr.has(t):
        return Leading(expr, sympy.S.Zero)
    if expr == t:
        return Leading(sympy.S.One, sympy.S.One)
    parts = [part for argument in expr.args if (part := leading(argument, t))]
    if len(parts) < len(expr.args):
        return None
    if expr.is_Add:
        order = min(part.order for part in parts)
        sizes = [part.size for part in parts if part.order == order]
        # Two exponentials need not be of one order.
        if order.is_infinite and not (all(s.is_positive for s in sizes) or len(sizes) == 1):
            return Leading(sympy.S.Zero, order) if order > 0 else None
        return Leading(sympy.Add(*sizes), order)
    if expr.is_Mul:
        order = sympy.Add(*(part.order for part in parts))
        return None if order is sympy.nan else Leading(sympy.Mul(*(part.size for part in parts)), order)
    (size, order), *others = parts
    if expr.is_Pow and expr.exp.is_number:
        is_sound = expr.exp > 0 or size.is_nonzero
        return Leading(size**expr.exp, order * expr.exp) if is_sound else None
    return None if others else _of_function(expr.func, size, order)


def _of_function(function: type, size: sympy.Expr, order: sympy.Expr) -> Leading | None:
    if order >= 0:
        value = function(size if order == 0 else 0)
        if value.is_zero and order > 0 and function in (sympy.sin, sympy.tanh, sympy.atan, sympy.sinh):
            return Leading(size, order)
    elif not (size.is_positive or size.is_negative):
        return None
    elif function is sympy.exp:
        return Leading(sympy.S.One, -sympy.sign(size) * sympy.oo)
    else:
        value = function(sympy.sign(size) * sympy.oo)
    is_plain = value.is_finite and not value.has(sympy.AccumBounds)
    return Leading(value, sympy.S.Zero) if is_plain else None
