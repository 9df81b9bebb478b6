"""The fitted numbers of a written formula.

A fitted number is one with an error. Writing may repeat it, move it or turn its sign, so the error also tells
which numbers are one constant: no two constants have the same. Until the errors are known, each constant
carries a serial number in their place.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Name, Node, Number, call, inline, map_leaves, walk

from ..formula.arithmetic import negative, operands, total
from ..formula.formula import Formula
from .inner import InnerNumbers, is_fitted
from .model import Model
from .references import with_round_references


class Marker:
    """Hands out the serial numbers. The logits of a classifier share the numbers within their terms."""

    def __init__(self, shares_terms: bool) -> None:
        self._shares_terms, self._serial = shares_terms, count(1)
        self._marks: dict[object, float] = {}

    def model(self, model: Model, output: int) -> tuple[Model, Array]:
        """The model with a mark on each inner constant, and the marks of its coefficients."""
        inner = InnerNumbers([term.descriptor for term in model.terms])
        marks = np.array([self._mark(name, place=output) for name in inner.names])
        terms = [
            replace(term, descriptor=inner.rebuilt(at, inner.values, marks))
            for at, term in enumerate(model.terms)
        ]
        return replace(model, terms=tuple(terms)), np.array([float(next(self._serial)) for _ in terms])

    def exponents(self, formula: Formula, given: Collection[float]) -> Formula:
        """With a mark on each exponent that is no simple fraction. Equal ones within a term are one."""

        def marked(node: Node, place: object) -> Node:
            if not isinstance(node, Call):
                return node
            parts = [marked(argument, place) for argument in node.arguments]
            if node.function == "^" and isinstance(power := parts[1], Number) and not power.coefficient:
                size = abs(power.value)
                if size not in given and all(abs(size * n - round(size * n)) > 1e-9 for n in (3, 4)):
                    parts[1] = replace(power, error=self._mark(size, place=place))
            return node.on(*parts)

        def in_terms(name: str, tree: Node) -> Node:
            terms = operands(tree, "+")
            changed = tuple(marked(term, (name, at)) for at, term in enumerate(terms))
            return tree if changed == terms else total(*changed)

        return replace(
            formula,
            outputs=tuple(replace(one, tree=in_terms(one.name, one.tree)) for one in formula.outputs),
            definitions=tuple(replace(one, tree=in_terms(one.name, one.tree)) for one in formula.definitions),
        )

    def _mark(self, what: object, place: object) -> float:
        return self._marks.setdefault((what, self._shares_terms or place), float(next(self._serial)))


def given_numbers(models: Sequence[Model]) -> set[float]:
    """The sizes of the numbers that no fit has set: those of a prototype, named ones, and references."""
    parts = [part for model in models for part in walk(model.prototype.written)]
    terms = [term.descriptor for model in models for term in with_round_references(model).terms]
    parts += [part for term in terms for part in walk(term) if not is_fitted(part)]
    return {abs(part.value) for part in parts if isinstance(part, Number)}


def unsigned(number: Number) -> Number:
    return replace(number, value=abs(number.value))


def map_numbers(formula: Formula, change: Callable[[Number], Node]) -> Formula:
    def changed(tree: Node) -> Node:
        return map_leaves(tree, lambda leaf: change(leaf) if isinstance(leaf, Number) else leaf)

    return replace(
        formula,
        outputs=tuple(replace(part, tree=changed(part.tree)) for part in formula.outputs),
        definitions=tuple(replace(part, tree=changed(part.tree)) for part in formula.definitions),
        term_ranges=tuple(replace(part, tree=changed(part.tree)) for part in formula.term_ranges),
    )


class Lifted:
    """A formula's outputs, written out with a name in place of each fitted number.

    Args:
        given: If these are known, any other coefficient is a fitted one whose error the data cannot tell.

    Attributes:
        numbers: Each as it first stands, in reading order. One that is a whole definition keeps that name.
    """

    def __init__(self, formula: Formula, given: Collection[float] | None = None) -> None:
        self.numbers: dict[str, Number] = {}
        self._given, self._names = given, dict[Number, str]()
        outputs = [map_leaves(output.tree, self._lift) for output in formula.outputs]
        definitions = dict(self._definitions(formula))
        self.outputs = [inline(tree, definitions) for tree in outputs]

    def renamed(self, formula: Formula, names: Mapping[str, Node]) -> Formula:
        """The same `formula`, with a tree from `names` in the place of each of `numbers`."""

        def renamed(number: Number) -> Node:
            key = self._names.get(unsigned(number))
            return (
                number if key is None else names[key] if self.numbers[key] == number else negative(names[key])
            )

        kept = tuple(part for part in formula.definitions if part.name not in self.numbers)
        return map_numbers(replace(formula, definitions=kept), renamed)

    def _definitions(self, formula: Formula) -> Iterator[tuple[str, Node]]:
        for name, tree in formula.defined.items():
            if isinstance(tree, Number) and self._is_fitted(tree):
                self.numbers[name] = tree
            else:
                yield name, map_leaves(tree, self._lift)

    def _lift(self, leaf: Name | Number) -> Node:
        if isinstance(leaf, Name) or not self._is_fitted(leaf):
            return leaf
        # No column has such a name.
        name = self._names.setdefault(unsigned(leaf), f"\0{len(self._names)}")
        return Name(name) if self.numbers.setdefault(name, leaf) == leaf else call("neg", Name(name))

    def _is_fitted(self, number: Number) -> bool:
        is_unknown = self._given is not None and number.coefficient and abs(number.value) not in self._given
        return number.error is not None or is_unknown
