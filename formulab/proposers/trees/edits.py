"""The neighbours of a sketch: one part more at any place, or one less.

A change d at a node moves the residuals by about d times their derivative in that node. So with the
constants' own derivatives held, one projection ranks every part at every place by what it leaves.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import ONE, Call, Name, Node, Number, call, walk

from ...fitting.problem import LinearProblem
from ...fitting.projection import Projection
from ...fitting.solver import finite, row_sizes, solve_linear
from ...formula.arithmetic import is_coefficient
from .parts import Parts, centred_power, listed, typical
from .sketch import Sketch, Sketchbook, fitted


def summands(tree: Node) -> tuple[Node, ...]:
    return tree.arguments if isinstance(tree, Call) and tree.function == "+" else (tree,)


def joined(function: str, *parts: Node) -> Node:
    """A sum or a product with its fitted numbers as one, which stands first."""
    numbers = [part.value for part in parts if isinstance(part, Number) and part.coefficient]
    rest = [part for part in parts if not is_coefficient(part)]
    kept = [part for part in parts if is_coefficient(part)]
    merged = kept if len(kept) < 2 else [fitted(sum(numbers) if function == "+" else math.prod(numbers))]
    return call(function, *merged, *rest) if len(merged) + len(rest) > 1 else [*merged, *rest][0]


def _times(node: Node, *factors: Node) -> Node:
    """The factors join a product that has a coefficient. Any other may be a shape, and stays whole."""
    is_open = isinstance(node, Call) and node.function == "*" and is_coefficient(node.arguments[0])
    return joined("*", *(node.arguments if isinstance(node, Call) and is_open else [node]), *factors)


def outright(book: Sketchbook, parts: Parts, count: int, each: int) -> Iterator[Node]:
    """The most promising parts as the whole formula, with and without an offset."""
    target, weights = book.weights * book.true, book.weights
    problem = LinearProblem({}, target[None], weights[None, None], np.arange(len(target)))
    for held in (np.ones((1, len(target))), np.ones((0, len(target)))):
        fit = Projection(problem, held, [0] * len(held))
        costs = promised(book, fit, [0], parts.values, parts.squares)[0] + parts.prices
        for at in parts.best_of_families(costs, count, each):
            *offset, size = solve_linear(np.vstack([held, parts.values[at]]) * weights, target)
            yield joined("+", *map(fitted, offset), call("*", fitted(size / parts.sizes[at]), parts.tree(at)))


def promised(book: Sketchbook, fit: Projection, slots: Sequence[int], values: Array, squares: Array) -> Array:
    """What each candidate promises as one more column in each of `slots`, in nats. Lower is better."""
    vectors, weights = zip(*(fit.test_vectors(0, slot) for slot in slots), strict=True)
    # All slots in one product, since reading the candidates takes longer than the arithmetic.
    dots = np.stack(vectors, axis=1).reshape(-1, values.shape[1]) @ values.T
    norms = np.array(weights) @ squares.T
    left = fit.after_moves(0, dots.reshape(len(vectors[0]), -1), norms.ravel(), slice(0, 0))
    return book.evidence / 2 / book.penalty * left.reshape(norms.shape)


class Edits:
    """The ways to change one sketch. A place is a register, so a part that stands twice changes twice."""

    def __init__(self, book: Sketchbook, sketch: Sketch) -> None:
        self.book, self.tree = book, sketch.tree
        book.outline(self.tree, constants := dict[int, Number]())
        fit = book.problem(self.tree, list(constants.values()))
        self._registers = fit.tape.registers
        places = {
            self._registers.get(id(node)): node
            for node in walk(self.tree)
            if node.names or is_coefficient(node)
        }
        self.places = [node for register, node in places.items() if register is not None]
        registers = [self._registers[id(node)] for node in self.places]
        self.values, slopes = fit.at(registers, registers)
        # How the residuals move as each place is added to, and as it is scaled.
        self.added, self.scaled = finite(slopes), finite(slopes * self.values)
        jacobian = fit.jacobian()
        _, strengths, basis = np.linalg.svd(jacobian / row_sizes(jacobian)[:, None], full_matrices=False)
        held, rows = basis[strengths > 1e-8 * strengths[0]], np.arange(len(book.true))
        weights = np.vstack([np.ones(len(rows)), self.added, self.scaled])
        self.fit = Projection(
            LinearProblem({}, -fit.residuals()[None], weights[None], rows), held, [0] * len(held)
        )

    def smaller(self) -> Iterator[Node]:
        """Without each term of each sum, and with a constant for each other part."""
        for at, node in enumerate(self.places):
            if isinstance(node, Call) and node.function == "+":
                for kept in (
                    node.arguments[:k] + node.arguments[k + 1 :] for k in range(len(node.arguments))
                ):
                    yield self._with(node, joined("+", *kept))
            if (
                isinstance(node, Call)
                and at
                and np.isfinite(level := self._level(at, self.values[at], self.added))
            ):
                yield self._with(node, fitted(level))

    def with_small_trees(self, parts: Parts, count: int) -> Iterator[Node]:
        every = range(len(self.places))
        for place, at in self._best(parts, every, 0, count):
            yield self._adding(place, parts, at)
        for place, at in self._best(
            parts, [p for p in every if self.places[p].names], len(self.places), count
        ):
            node, size = (
                self.places[place],
                self._size(self.scaled[place] * parts.values[at]) / parts.sizes[at],
            )
            ahead, back = (call("*", fitted(sign * size), parts.tree(at)) for sign in (1, -1))
            yield self._with(node, _times(node, call("+", ONE, ahead)))
            yield self._with(node, _times(node, call("^", call("+", ONE, back), Number(-1.0))))
            yield self._with(node, _times(node, call("exp", ahead)))
            yield self._multiplying(place, parts, at)

    def with_own_parts(self, count: int) -> Iterator[Node]:
        """With one of its own functions or sums once more, which needs no further constant inside."""
        own = [
            node
            for node in self.places[1:]
            if isinstance(node, Call) and node.function not in ("*", "/", "neg")
        ]
        if own and len((parts := listed(self.book, own)).values):
            yield from self.with_small_trees(parts, count)

    def with_shapes(self, parts: Parts, count: int) -> Iterator[Node]:
        """As one more term, or as a factor of a term."""
        for place, at in self._best(parts, [0], 0, 2 * count):
            yield self._adding(place, parts, at)
        terms = [
            at for at, node in enumerate(self.places) if not at or any(node is t for t in summands(self.tree))
        ]
        for place, at in self._best(
            parts, [at for at in terms if self.places[at].names], len(self.places), count
        ):
            node, size = self.places[place], self._size(self.scaled[place] * parts.values[at])
            base = 1 - size * self._level(place, parts.values[at], self.scaled)
            bracket = call("+", ONE, call("*", fitted(size / base / parts.sizes[at]), parts.tree(at)))
            yield self._with(node, _times(node, fitted(base), bracket))
            yield self._multiplying(place, parts, at)
        # To first order, a factor f scales a term by ln f.
        costs = self._left(self.scaled[terms], parts) + parts.prices
        for at in parts.best_of_families(costs.min(axis=0), 2 * count):
            yield self._multiplying(terms[int(costs[:, at].argmin())], parts, at)

    def with_powers(self, count: int) -> Iterator[Node]:
        """A place raised to a fitted power, or times one of an input."""
        options, columns = [], self.book.columns
        names = [name for name, values in columns.items() if values.min() >= 0]
        logs = finite(
            np.log([columns[name] / columns[name].mean() for name in names]).reshape(
                len(names), len(self.book.data)
            )
        )
        for place, node in enumerate(self.places):
            own = finite(np.log(self.values[place] / self.values[place].mean()))[None]
            is_raisable = isinstance(node, Name) or (
                isinstance(node, Call) and node.function in ("+", "ln", "sin", "tanh")
            )
            rows = np.vstack([logs, own]) if is_raisable and self.values[place].min() >= 0 else logs
            (costs,) = promised(self.book, self.fit, [1 + len(self.places) + place], rows, np.square(rows))
            options += [
                (round(cost, 5), place, at, rows[at]) for at, cost in enumerate(costs.tolist()) if cost < -2
            ]
        for _, place, at, log in sorted(options, key=lambda option: option[:3])[:count]:
            node, values = self.places[place], self.values[place]
            exponent = float(np.clip(self._size(self.scaled[place] * log), -2.1, 2.1))
            if at < len(names):
                yield self._with(
                    node, _times(node, centred_power(Name(names[at]), columns[names[at]], exponent))
                )
            else:
                yield self._with(node, call("*", Number(typical(values)), centred_power(node, values, 1.01)))

    def _best(
        self, parts: Parts, places: range | list[int], offset: int, count: int
    ) -> list[tuple[int, int]]:
        """The most promising pairs of a place and a part, with each family at its best place."""
        if not places:
            return []
        slots = [1 + offset + place for place in places]
        costs = (promised(self.book, self.fit, slots, parts.values, parts.squares) + parts.prices).round(5)
        pairs = [
            (places[int(costs[:, at].argmin())], at)
            for at in parts.best_of_families(costs.min(axis=0), count)
        ]
        # The best part may belong at another place that promises as much.
        return pairs + [
            (places[row], at) for _, at in pairs[:1] for row in np.argsort(costs[:, at], kind="stable")[1:3]
        ]

    def _left(self, weights: Array, parts: Parts) -> Array:
        """The cost if the residuals move by a weight times a part's log, with no coefficient to fit."""
        positive, logs, squares = parts.logs
        vectors = np.vstack([self.fit.basis[0], self.fit.residual])[:, None] * weights
        dots = (vectors.reshape(-1, weights.shape[1]) @ logs.T).reshape(*vectors.shape[:2], -1)
        outside = np.square(weights) @ squares.T - np.square(dots[:-1]).sum(axis=0)
        share = np.maximum(1 + (outside - 2 * dots[-1]) / self.fit.squares[0], 1e-12)
        costs = np.full((len(weights), len(parts.values)), np.inf)
        costs[:, positive] = self.book.evidence / 2 / self.book.penalty * np.log(share)
        return costs

    def _size(self, column: Array) -> float:
        outside = self.fit.outside_span(column[None, None])[0, 0]
        return float(outside @ self.fit.residual[0] / (outside @ outside))

    @staticmethod
    def _level(place: int, values: Array, slopes: Array) -> float:
        """The mean of `values` over the rows on which the place matters."""
        return float(finite(values) @ np.square(slopes[place]) / np.square(slopes[place]).sum())

    def _adding(self, place: int, parts: Parts, at: int) -> Node:
        node, size = self.places[place], self._size(self.added[place] * parts.values[at]) / parts.sizes[at]
        return self._with(node, joined("+", *summands(node), call("*", fitted(size), parts.tree(at))))

    def _multiplying(self, place: int, parts: Parts, at: int) -> Node:
        node, values = self.places[place], parts.values[at]
        level, square = (self._level(place, each, self.scaled) for each in (values, np.square(values)))
        size = level / (square or 1.0)
        return self._with(node, _times(node, fitted(size / parts.sizes[at]), parts.tree(at)))

    def _with(self, old: Node, new: Node) -> Node:
        register = self._registers[id(old)]

        def rebuilt(node: Node) -> Node:
            if self._registers.get(id(node)) == register:
                return new
            if not isinstance(node, Call):
                return node
            parts = [rebuilt(part) for part in node.arguments]
            if node.function in ("+", "*") and any(part is new for part in parts):
                opened = isinstance(new, Call) and new.operator is node.operator
                spliced = [p for part in parts for p in (new.arguments if opened and part is new else [part])]  # type: ignore[attr-defined]
                return joined(node.function, *spliced)
            return node.on(*parts)

        return rebuilt(self.tree)
