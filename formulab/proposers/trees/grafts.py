"""Changes that give a tree a form that a requirement asks for. Edits only follow the residuals."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from descriptors.tree import ONE, Name, Node, Number, call, map_leaves

from ...fitting.solver import finite, solve_linear
from ...requirements.kinds import Bound, Bounded, Limit, Power, Requirement, Use, Value
from .edits import joined, summands
from .parts import centred_power, typical
from .sketch import Sketchbook, fitted


def grafts(book: Sketchbook, tree: Node, broken: list[Requirement]) -> Iterator[Node]:
    """Trees like `tree` that may meet one of the requirements that it breaks."""
    names = {leaf.name: Name(name) for name, leaf in book.leaves.items() if isinstance(leaf, Name)}
    if broken and len(terms := summands(tree)) > 1:
        yield from (joined("+", *terms[:at], *terms[at + 1 :]) for at in range(len(terms)))
    for requirement in broken:
        match requirement:
            case Power(column=column, end=end, exponent=exponent) if column in names:
                yield from _with_power(book, tree, names[column], end, exponent)
            case Limit(column=column, end=end, level=level) if column in names and math.isfinite(level):
                yield from _reaching(book, tree, names[column], end, level)
            case Limit():
                pass
            case Bounded(column=column, end=end) if column in names:
                yield from _levelling(book, tree, names[column], end)
            case Value(level=level, place=place):
                for column, end in (pair for pair in place if pair[0] in names):
                    yield from _reaching(book, tree, names[column], end, level)
            case Use(column=column) if column in names:
                x, values = names[column], book.columns[names[column].name]
                factors: list[Node] = [call("exp", call("/", x, fitted(100 * typical(values))))]
                factors += [centred_power(x, values, 0.1)] * bool(values.min() > 0)
                yield from (_product(tree, factor) for factor in factors)
            case Bound(level=level, sign=sign):
                yield from _clear_of(book, tree, level, sign)


def _distance(x: Name, end: float) -> Node:
    return call("+", x, Number(-end)) if end and math.isfinite(end) else x


def _scales(book: Sketchbook, distance: Node, end: float) -> list[float]:
    """One within the data, and one beyond them on the way to `end`."""
    values = distance.evaluate(book.columns)
    sizes = np.abs(values[values != 0])
    scales = (np.median(sizes), 3 * sizes.max() if math.isinf(end) else sizes.min() / 3) if len(sizes) else ()
    return [math.copysign(scale, values.mean()) for scale in scales]


def _levelling(book: Sketchbook, tree: Node, x: Name, end: float) -> Iterator[Node]:
    """With an input that stops short of `end`, or with a ceiling on the whole."""
    for scale in _scales(book, distance := _distance(x, end), end):
        K = fitted(scale)
        if math.isinf(end):
            yield _with(tree, x, call("/", x, call("+", ONE, call("/", x, K))))
        else:
            yield _with(tree, x, call("+", x, K))
    if distance.names <= tree.names:
        ceiling = fitted(3 * book.true[np.abs(book.true).argmax()])
        yield call("/", ceiling, call("+", ONE, call("/", ceiling, tree)))


def _reaching(book: Sketchbook, tree: Node, x: Name, end: float, level: float) -> Iterator[Node]:
    """`level`, and the rest times a factor that vanishes at `end`."""
    rest = joined("+", *summands(tree), fitted(-level)) if level else tree
    for scale in _scales(book, distance := _distance(x, end), end):
        K = fitted(scale)
        decay = call("exp", call("neg", call("/", distance, K)))
        if math.isinf(end):
            factors = [decay, call("/", ONE, call("+", ONE, call("/", x, K)))]
        else:
            factors = [call("/", distance, call("+", K, distance)), call("+", ONE, call("neg", decay))]
            factors.append(call("/", distance, K))
        for factor in factors:
            yield joined("+", *[fitted(level)] * bool(level), _product(rest, factor))


def _with_power(book: Sketchbook, tree: Node, x: Name, end: float, exponent: float) -> Iterator[Node]:
    """The power as one more term, and as a factor of what goes to 1 there."""
    distance = _distance(x, end)
    power = distance if exponent == 1 else call("^", distance, Number(exponent))
    values, towards = distance.evaluate(book.columns), -1 if math.isinf(end) else 1
    yield _sum(book, power, *summands(tree))
    if tree.names <= {x.name}:
        yield _sum(book, power)
    for scale in _scales(book, distance, end):
        small = call("/", *(distance, fitted(scale))[::towards])
        yield _sum(book, call("*", power, call("^", call("+", ONE, small), fitted(0.5))))
        if values.min() >= 0:
            bracket = call("+", ONE, call("^", small, fitted(0.7)))
            yield _sum(book, call("*", power, bracket))
            yield _sum(book, call("*", power, bracket), ONE)
            yield _sum(book, call("/", power, bracket))
            yield _sum(book, call("*", power, call("+", ONE, _product(tree, small))))


def _clear_of(book: Sketchbook, tree: Node, level: float, sign: int) -> Iterator[Node]:
    """An exponential of what varies in the tree, on the right side of `level`."""
    gaps, varying = sign * (book.true - level), [term for term in summands(tree) if term.names]
    if varying and (usable := gaps > 0).sum() > len(varying) + 1:
        design = finite(np.array([np.ones(len(gaps)), *(term.evaluate(book.columns) for term in varying)]))
        size, *rates = solve_linear(design[:, usable] * gaps[usable], (np.log(gaps) * gaps)[usable])
        exponent = joined("+", *(_product(term, fitted(r)) for term, r in zip(varying, rates, strict=True)))
        main = call("*", fitted(sign * np.exp(size)), call("exp", exponent))
        yield joined("+", *[fitted(level)] * bool(level), main)


def _with(tree: Node, old: Name, new: Node) -> Node:
    return map_leaves(tree, lambda leaf: new if leaf == old else leaf)


def _product(tree: Node, factor: Node) -> Node:
    return joined("*", *(tree.arguments if getattr(tree, "function", "") == "*" else (tree,)), factor)  # type: ignore[attr-defined]


def _sum(book: Sketchbook, *terms: Node) -> Node:
    """The terms, each with the coefficient that fits best."""
    values = finite(np.array([term.evaluate(book.columns) * book.weights for term in terms]))
    sizes = solve_linear(values, book.true * book.weights)
    return joined(
        "+",
        *(
            fitted(size) if t == ONE else _product(t, fitted(size))
            for t, size in zip(terms, sizes, strict=True)
        ),
    )
