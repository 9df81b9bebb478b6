"""One descriptor, printed as it would be in a formula."""

from __future__ import annotations

from descriptors.descriptor import Descriptor

from .symbolic import from_sympy
from .text import expression_text
from .tree import Name, Node, Number, map_leaves


def term_tree(descriptor: Descriptor) -> Node:
    """The descriptor, with its fitted constants cut to five digits."""

    def short(leaf: Name | Number) -> Node:
        if isinstance(leaf, Number) and leaf.coefficient:
            return Number(float(f"{leaf.value:.5g}"), leaf.unit, coefficient=True)
        return leaf

    return map_leaves(from_sympy(descriptor.form), short)


def term_text(descriptor: Descriptor) -> str:
    return expression_text(term_tree(descriptor))
