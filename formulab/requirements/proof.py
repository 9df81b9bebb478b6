"""Whether a printed formula meets a requirement over the whole region, and not only on the grid."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
import sympy

from descriptors.tree import Node, Number, call, walk

from ..errors import FormulabError
from ..formula.program import Program
from ..formula.symbolic import from_sympy
from .enclosure import is_never_negative
from .kinds import EXACTLY, Bound, Bounded, Limit, Power, Requirement, Symmetry, Trend, Value
from .leading import leading
from .rules import Rules

# sympy is slow on a formula of more parts.
_MOST_PARTS = 120


class Prover:
    """Takes a written tree in the target's absolute unit that has passed on the grid."""

    def __init__(self, tree: Node, rules: Rules) -> None:
        self._tree, self._rules, self._ranges = tree, rules, rules.region.ranges
        self._symbols = {
            name: sympy.Symbol(name, real=True, positive=low >= 0 or None)
            for name, (low, _) in self._ranges.items()
        }

    def verdict(self, requirement: Requirement) -> bool | None:
        """True if it is proved, False if it is refuted, and None if neither."""
        if not isinstance(requirement, Bound | Trend | Value | Symmetry | Bounded):
            # Two points show that an input is used, and the units that the constants are pure.
            return True
        if sum(1 for _ in walk(self._tree)) > _MOST_PARTS and not isinstance(requirement, Bound):
            return None
        expr = self._tree.expr.xreplace({sympy.Symbol(name): one for name, one in self._symbols.items()})
        match requirement:
            case Bound(level=level, sign=sign):
                tree = call("*", Number(sign), call("+", self._tree, Number(-level)))
                return self._is_never_negative(sign * (expr - level), 1.0, tree)
            case Trend(column=column, order=order, sign=sign):
                span = float(np.ptp(self._rules.region.data.columns[column])) or 1.0
                return self._is_never_negative(sign * expr.diff(self._symbols[column], order), span**-order)
            case Value(level=level, place=place):
                there = expr.xreplace(
                    {self._symbols[name]: sympy.Float(x) if x else sympy.S.Zero for name, x in place}
                )
                if there.has(sympy.zoo, sympy.nan) and len(place) == 1:
                    # Such as exp(-1/x), which floating point takes to its limit.
                    return self._in_the_limit(expr, Limit("", None, *place[0], level))
                return self._is_zero(there - level) or None
            case Symmetry(columns=(first, *others)):
                return (
                    all(sympy.expand_mul(self._swapped(expr, first, one) - expr) == 0 for one in others)
                    or None
                )
        assert isinstance(requirement, Bounded)
        return self._in_the_limit(expr, requirement)

    def _is_zero(self, expr: sympy.Expr) -> bool:
        return bool(expr.is_number and expr.is_finite and abs(complex(expr)) <= EXACTLY * self._rules.size)

    def _is_never_negative(self, expr: sympy.Expr, scale: float, *trees: Node) -> bool | None:
        """Over one fraction bar, what cancels is gone, so intervals are narrower."""
        programs = [Program([tree], {}) for tree in trees]
        forms = [expr]
        if sympy.count_ops(expr) <= _MOST_PARTS:
            top, bottom = sympy.fraction(sympy.together(expr))
            forms += [sympy.factor_terms(expr), sympy.factor_terms(sympy.expand_mul(top)) / bottom]
        for form in dict.fromkeys(forms):
            with suppress(FormulabError):
                programs.append(Program([from_sympy(form)], {}))
        return (
            is_never_negative(programs, self._ranges, 1e-9 * self._rules.size * scale) if programs else None
        )

    def _swapped(self, expr: sympy.Expr, first: str, second: str) -> sympy.Expr:
        units, symbols = self._rules.region.data.units, self._symbols
        is_alike = units[first] == units[second]
        return expr.xreplace(
            {
                symbols[a]: symbols[b] if is_alike else units[b].convert(symbols[b], units[a])
                for a, b in ((first, second), (second, first))
            }
        )

    def _in_the_limit(self, expr: sympy.Expr, requirement: Bounded) -> bool | None:
        t, end = sympy.Dummy(positive=True), requirement.end
        if math.isinf(end):
            path, direction = int(np.sign(end)) / t, -1
        else:
            path, direction = (end or 0) + requirement.side(self._rules.region) * t, 1
        if (found := leading(expr.xreplace({self._symbols[requirement.column]: path}), t)) is None:
            return None
        size, order = found.size, float(found.order)
        # A size that is merely what floating point leaves of a cancellation tells nothing.
        is_sharp = bool(size.is_nonzero) and not (order == 0 and self._is_zero(size))
        if isinstance(requirement, Power):
            is_right = math.isclose(order, direction * requirement.exponent, abs_tol=1e-8)
            return is_right if is_sharp else None
        if isinstance(requirement, Limit) and math.isinf(requirement.level):
            return (order < 0 and (int(np.sign(requirement.level)) * size).is_positive) or None
        if order < 0:
            return False if is_sharp else None
        if isinstance(requirement, Limit):
            return self._is_zero(size * int(order == 0) - requirement.level) or None
        return True
