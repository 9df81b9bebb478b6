"""One descriptor, printed as it would be in a formula."""

from __future__ import annotations

from collections.abc import Mapping

from descriptors.descriptor import Descriptor

from .latex import LatexPrinter
from .symbolic import from_sympy
from .symbols import assign_symbols
from .text import expression_text
from .tree import Name, Node, Number, map_leaves, names


def term_tree(descriptor: Descriptor) -> Node:
    """The descriptor, with its fitted constants cut to five digits."""

    def short(leaf: Name | Number) -> Node:
        if isinstance(leaf, Number) and leaf.coefficient:
            return Number(float(f"{leaf.value:.5g}"), leaf.unit, coefficient=True)
        return leaf

    return map_leaves(from_sympy(descriptor.form), short)


def term_text(descriptor: Descriptor) -> str:
    return expression_text(term_tree(descriptor))


def term_latex(descriptor: Descriptor, symbols: Mapping[str, str] | None = None) -> str:
    tree = term_tree(descriptor)
    return LatexPrinter(assign_symbols(names(tree), symbols or {})[0])(tree)
