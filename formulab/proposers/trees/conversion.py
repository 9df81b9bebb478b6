"""A Model as the tree of a sketch, and a sketch as a Model, with the unit that each constant needs."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from descriptors.tree import ONE, Call, Name, Node, Number, call, map_leaves, walk
from descriptors.units import exact

from ...errors import FormulabError
from ...fitting.inner import InnerNumbers
from ...fitting.model import Model, Term
from ...fitting.prototype import EXPONENTIAL, PLAIN, RECIPROCAL
from ...fitting.snapping import Snapper
from ...formula.arithmetic import is_coefficient
from ...formula.binding import bound
from ...formula.dimensions import OPEN, Analysis
from ...judging.prices import exponent_price
from ...judging.pure_numbers import exact_number
from ...tuning import TUNING
from .edits import joined, summands
from .sketch import Sketch, Sketchbook, fitted


def to_tree(descriptor: Node, book: Sketchbook) -> Node:
    """A descriptor in the book's names, with its fitted numbers free."""
    names = {leaf: Name(name) for name, leaf in book.leaves.items()}

    def named(node: Node) -> Node:
        return names.get(node) or (node.on(*map(named, node.arguments)) if isinstance(node, Call) else node)

    inner = InnerNumbers([named(descriptor)])
    numbers = {Name(name): fitted(value) for name, value in zip(inner.names, inner.values, strict=True)}
    return map_leaves(inner.lifted(0), lambda leaf: numbers.get(leaf, leaf))


def from_model(model: Model, book: Sketchbook) -> Node | None:
    """None if it reads a column in a way that the book's names do not."""
    pairs = zip(model.coefficients, model.terms, strict=True)
    terms = [
        joined("*", fitted(c), *([] if t.descriptor == ONE else [to_tree(t.descriptor, book)]))
        for c, t in pairs
    ]
    if model.prototype == EXPONENTIAL:
        terms = [joined("*", *map(_exponential, terms))]
    tree = joined("+", *terms)
    if model.prototype == RECIPROCAL:
        tree = call("^", tree, Number(-1.0))
    return tree if tree.names <= book.columns.keys() else None


def _exponential(term: Node) -> Node:
    match term:
        case Number(value):
            return fitted(np.exp(value))
        case Call("*", (exponent, Call("ln", (base,)))):
            return call("^", base, exponent)
    return call("exp", term)


def to_model(sketch: Sketch, book: Sketchbook) -> Model | None:
    """With its exponents snapped, so that all units are fixed. None if no units make it sound."""
    if (tree := _snapped(sketch, book)) is None:
        return None
    unit = book.data.target.unit.absolute
    analysis = Analysis({}, {name: leaf.unit for name, leaf in book.leaves.items()})
    terms, coefficients, numbers = [], [], {}
    try:
        for term in summands(tree):
            first, *rest = term.arguments if isinstance(term, Call) and term.function == "*" else (term,)
            size, parts = (first.value, rest) if isinstance(first, Number) else (1.0, [first, *rest])
            written = analysis.require(_opened(joined("*", *parts)), None, "")[0] if parts else ONE
            descriptor, factor = bound(analysis.final(written), book.leaves), book.demands.factor
            terms.append(Term(descriptor if factor is ONE else factor * descriptor if parts else factor))
            coefficients.append(size)
            is_given = not (isinstance(first, Number) and first.coefficient) and book.is_exact(sketch)
            if is_given and terms[-1].descriptor.unit == unit and (number := exact_number(size)):
                numbers[len(terms) - 1] = number
    except (FormulabError, OverflowError):
        return None
    if any(not term.descriptor.names and term.descriptor != ONE for term in terms) or len(set(terms)) < len(
        terms
    ):
        return None
    return Model(PLAIN.giving(unit), tuple(terms), np.array(coefficients), numbers)


def _opened(node: Node) -> Node:
    """Each number but the exponents and the whole ones takes whichever unit it needs."""
    if isinstance(node, Number):
        is_open = node.coefficient or node.value == 0 or node.value % 1
        return Number(node.value, OPEN, coefficient=bool(node.value)) if is_open else node
    if isinstance(node, Call) and node.function == "^" and not node.arguments[1].names:
        return node.on(_opened(node.arguments[0]), node.arguments[1])
    return node.on(*map(_opened, node.arguments)) if isinstance(node, Call) else node


def _snapped(sketch: Sketch, book: Sketchbook) -> Node | None:
    fit = book.problem(sketch.start, sketch.constants)
    fit.values = sketch.fit.values
    exponents = {
        id(node.arguments[1])
        for node in walk(sketch.start)
        if isinstance(node, Call) and node.function == "^"
    }
    is_exponent = np.array([id(number) in exponents for number in sketch.constants], dtype=bool)
    price = partial(exponent_price, factor=book.leaf_price)
    snapper = Snapper(book.evidence, lambda exponent: book.penalty * price(exponent), book.floor)
    sizes = np.where(is_exponent, 1.0, np.abs(fit.values) + 1e-300)
    if not snapper.snap(fit, np.ones(len(sizes), dtype=bool), is_exponent, sizes):
        return None
    fit.minimise(~is_exponent, 30, 1e-9)
    if np.abs(fit.values[is_exponent]).max(initial=0) >= TUNING.largest_exponent:
        return None
    return _with_fixed_exponents(sketch.at(fit.unsigned(fit.values)))


def _with_fixed_exponents(node: Node) -> Node:
    """Each exponent as a plain number, and each (x/typical)^p as x^p, with the rest in the coefficient."""
    if not isinstance(node, Call):
        return node
    if node.function == "^" and not node.arguments[1].names:
        base, exponent = (
            _with_fixed_exponents(node.arguments[0]),
            float(exact(float(node.arguments[1].evaluate({})))),
        )
        match base:
            case Call("/", (x, Number(typical, _, False))) if x.names and typical % 1:
                return joined(
                    "*", fitted(np.float64(typical) ** -exponent), *[_power(x, exponent)] * bool(exponent)
                )
        return _power(base, exponent) if exponent else ONE
    parts = list(map(_with_fixed_exponents, node.arguments))
    # A function of a fitted number is one itself.
    if node.function not in ("+", "*", "/", "neg") and parts and all(map(is_coefficient, parts)):
        return fitted(float(node.on(*parts).evaluate({})))
    if node.function == "sin":
        return node.on(
            call("+", *map(_least_phase, terms)) if len(terms := summands(parts[0])) > 1 else parts[0]
        )
    if node.function != "*":
        return node.on(*parts)
    spliced = [factor for part in parts for factor in _factors(part)]
    if not any(isinstance(part, Number) and part.coefficient for part in spliced):
        return node.on(*parts)
    return joined("*", *(fitted(part.value) if isinstance(part, Number) else part for part in spliced))


def _least_phase(part: Node) -> Node:
    is_phase = isinstance(part, Number) and part.coefficient
    return fitted(math.remainder(part.value, math.tau)) if isinstance(part, Number) and is_phase else part


def _factors(part: Node) -> tuple[Node, ...]:
    """A product without a coefficient may be a shape, and stays whole."""
    match part:
        case Call("*", (Number(_, _, True), *_)):
            return part.arguments
    return (part,)


def _power(base: Node, exponent: float) -> Node:
    return base if exponent == 1 else call("^", base, Number(exponent))
