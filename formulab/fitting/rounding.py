"""The fewest digits with which a formula keeps its error."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from descriptors.tree import Name, Node, Number, map_leaves

from ..formula.arithmetic import operands, total
from ..formula.formula import Formula

ALL_DIGITS = 17


def rounded(formula: Formula, holds: Callable[[Formula], bool], fewest: int) -> Formula:
    """`formula` with each fitted number as short as `holds` allows, but of at least `fewest` digits."""
    # A number that is short already was given rather than fitted.
    numbers = [
        n for n in dict.fromkeys(formula.coefficients) if n.error is not None or _cut(n.value, 12) != n.value
    ]

    def at(digits: Mapping[Number, int]) -> Formula:
        def cut(leaf: Name | Number) -> Node:
            if isinstance(leaf, Number) and leaf in digits:
                return replace(leaf, value=_cut(leaf.value, digits[leaf]), error=leaf.error or None)
            return leaf

        return _changed(formula, lambda tree: map_leaves(tree, cut))

    common = next((d for d in range(fewest, ALL_DIGITS) if holds(at(dict.fromkeys(numbers, d)))), ALL_DIGITS)
    digits = dict.fromkeys(numbers, common)
    # Terms that nearly cancel need more digits than the others.
    for number in numbers:
        digits[number] = next((d for d in range(fewest, common) if holds(at(digits | {number: d}))), common)
    return at(digits)


def without_idle_intercepts(formula: Formula, holds: Callable[[Formula], bool]) -> Formula:
    """Drops the intercepts that change nothing, such as the 1e-16 of an exact fit."""
    for equation in formula.outputs:
        first, *rest = operands(equation.tree, "+")
        if rest and isinstance(first, Number):
            outputs = [replace(out, tree=total(*rest)) if out == equation else out for out in formula.outputs]
            shorter = replace(formula, outputs=tuple(outputs))
            formula = shorter if holds(shorter) else formula
    return formula


def _cut(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _changed(formula: Formula, change: Callable[[Node], Node]) -> Formula:
    return replace(
        formula,
        outputs=tuple(replace(part, tree=change(part.tree)) for part in formula.outputs),
        definitions=tuple(replace(part, tree=change(part.tree)) for part in formula.definitions),
        term_ranges=tuple(replace(part, tree=change(part.tree)) for part in formula.term_ranges),
    )
