"""The fitted numbers inside descriptors, read and set as a vector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import POWER
from descriptors.tree import Call, Descriptor, Name, Node, Number, map_leaves, walk

from ..formula.symbolic import written_out


def is_fitted(part: Node) -> bool:
    """Whether a node is a constant that a search set, or a power whose exponent is no simple fraction."""
    if isinstance(part, Call):
        return part.operator.exponent is not None and part.operator.exponent.denominator > 4
    return isinstance(part, Number) and part.coefficient and not part.label


def fitted_parts(descriptor: Descriptor) -> list[Number | Fraction]:
    """Its fitted constants and odd exponents, each once."""
    return list(dict.fromkeys(map(_number, filter(is_fitted, walk(descriptor)))))  # type: ignore[arg-type]


def _number(node: Node) -> Node | Fraction:
    return (node.operator.exponent or node) if isinstance(node, Call) else node


class InnerNumbers:
    """Equal constants or exponents within one descriptor are one number.

    Attributes:
        names: What each number is called in the trees that `lifted` gives. No column has such a name.
        is_constant: False for an exponent. It fixes its term's unit, so it has an error but is not refitted.
    """

    def __init__(self, descriptors: Sequence[Descriptor]) -> None:
        self._descriptors = descriptors
        keys = [(at, part) for at, descriptor in enumerate(descriptors) for part in fitted_parts(descriptor)]
        self._positions: dict[object, int] = {key: position for position, key in enumerate(keys)}
        self.names = [f"\0inner{position}" for position in range(len(keys))]
        self.is_constant = np.array([isinstance(part, Number) for _, part in keys], dtype=bool)
        self.values = np.array([part.value if isinstance(part, Number) else float(part) for _, part in keys])

    def lifted(self, at: int, part: Node | None = None) -> Node:
        """Descriptor `at`, or a part of it, written out with a name in place of each number."""

        def lift(node: Node) -> Node:
            position = self._positions.get((at, _number(node)))
            if not isinstance(node, Call):
                return node if position is None else Name(self.names[position])
            arguments = tuple(map(lift, node.arguments))
            if position is None:
                return node.on(*arguments)
            return Call(POWER, (*arguments, Name(self.names[position])))

        return written_out(lift(self._descriptors[at] if part is None else part))

    def rebuilt(self, at: int, values: Array, errors: Array | None = None, part: Node | None = None) -> Node:
        """Descriptor `at`, or a part of it, with these values and standard errors for its constants."""

        def moved(leaf: Name | Number) -> Node:
            if isinstance(leaf, Name) or (position := self._positions.get((at, leaf))) is None:
                return leaf
            error = None if errors is None else float(errors[position])
            return replace(leaf, value=float(values[position]), error=error)

        return map_leaves(self._descriptors[at] if part is None else part, moved)
