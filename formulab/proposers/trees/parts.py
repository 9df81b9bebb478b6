"""What an edit may put into a tree: small trees of the inputs, and the catalogue's shapes at many guesses."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import Operator, signature
from descriptors.tree import Call, Name, Node, Number, call, map_leaves
from descriptors.units import DIMENSIONLESS

from ...formula.symbolic import written_out
from ...shapes.catalogue import SHAPES, Shape
from ...shapes.guesses import grid, scales
from ...tuning import TUNING
from .sketch import Sketchbook, fitted

_MOST_SMALL_TREES = 400


class Parts:
    """Candidates with their values. Those of one family differ only in their constants.

    Attributes:
        values: Each scaled to a largest value of 1, with shape (parts, rows).
        sizes: What each was divided by.
        reads: The names in each family.
    """

    def __init__(self, book: Sketchbook, families: Sequence[tuple[Array, Callable[[int], Node]]]) -> None:
        """Each family has its members' values, and gives the tree of the member at a position."""
        values = np.vstack([members for members, _ in families])
        counts = [len(members) for members, _ in families]
        sizes, spreads = np.abs(values).max(axis=1), np.ptp(values, axis=1)
        usable = np.flatnonzero((sizes < 1e100) & (sizes > 1e-100) & (spreads > 1e-6 * sizes))
        self._builders, self._members = (
            [build for _, build in families],
            np.concatenate([np.arange(n) for n in counts])[usable],
        )
        self.family, self.sizes = np.repeat(np.arange(len(families)), counts)[usable], sizes[usable]
        self.values = values[usable] / self.sizes[:, None]
        self.squares = np.square(self.values)
        self._edges = np.r_[np.unique(self.family, return_index=True)[1], len(usable)]
        firsts = [build(0) for build in self._builders]
        self.reads = [tree.names for tree in firsts]
        self.prices = np.array([book.outline(tree, {})[1] for tree in firsts])[self.family]

    def tree(self, at: int) -> Node:
        return self._builders[self.family[at]](self._members[at])

    @cached_property
    def logs(self) -> tuple[Array, Array, Array]:
        """The positions of the parts that are nowhere negative, their logs, and the squares of those."""
        positive = np.flatnonzero(self.values.min(axis=1) >= 0)
        logs = np.log(np.maximum(self.values[positive], 1e-9))
        return positive, logs, np.square(logs)

    def best_of_families(self, costs: Array, count: int, each: int = 1) -> list[int]:
        """The positions of the lowest costs, with at most `each` of one family."""
        costs, chosen = np.where(np.isfinite(costs), costs.round(5), np.inf), list[tuple[float, int]]()
        lowest = np.minimum.reduceat(costs, self._edges[:-1]) if len(costs) else costs
        for family in np.argsort(lowest, kind="stable")[:count].tolist():
            first, end = self._edges[family : family + 2].tolist()
            best = first + np.argsort(costs[first:end], kind="stable")[:each]
            chosen += zip(costs[best].tolist(), best.tolist(), strict=True)
        return [at for cost, at in sorted(chosen)[:count] if cost < np.inf]


def typical(values: Array) -> float:
    """Never a whole number, which would be taken for an exact one."""
    return float(np.abs(values).mean()) * (1 + 2**-30)


def centred_power(x: Node, values: Array, exponent: float) -> Node:
    """(x/typical)^p, whose exponent can move without moving its coefficient by orders of magnitude."""
    return call("^", call("/", x, Number(typical(values))), fitted(exponent))


def small_trees(book: Sketchbook) -> Parts:
    """Products of powers of up to three inputs, the simplest first."""
    trees = itertools.islice(_monomials([Name(name) for name in book.columns]), _MOST_SMALL_TREES)
    return listed(book, trees)


def listed(book: Sketchbook, trees: Iterable[Node]) -> Parts:
    return Parts(book, [(tree.evaluate(book.columns)[None], partial(_itself, tree)) for tree in trees])


def _itself(tree: Node, _: int) -> Node:
    return tree


def _monomials(inputs: list[Name]) -> Iterator[Node]:
    yield from inputs
    yield from (call("^", x, Number(power)) for power in (2.0, -1.0, 0.5, 3.0, -2.0) for x in inputs)
    yield from (call("*", x, y) for x, y in itertools.combinations(inputs, 2))
    for x, y in itertools.permutations(inputs, 2):
        yield from (call("/", x, y), call("*", call("^", x, Number(2.0)), y))
    for x, y, z in itertools.combinations(inputs, 3):
        yield call("*", x, y, z)
        yield from (call("/", call("*", a, b), c) for a, b, c in ((x, y, z), (x, z, y), (y, z, x)))


def shapes(book: Sketchbook, arguments: Sequence[Node], operators: Sequence[Operator]) -> Parts:
    """Each shape of each argument, its powers and logarithm, and the user's functions of it."""
    families: list[tuple[Array, Callable[[int], Node]]] = []
    for x in arguments:
        values = x.evaluate(book.columns)
        for shape in SHAPES:
            if values.min() >= 0 or not shape.from_zero:
                guesses = grid(shape, values)
                columns = dict(zip(shape.constants, guesses.T[:, :, None], strict=True))
                families.append(
                    (shape.tree.evaluate(columns | {"x": values}), partial(_shape, shape, x, guesses))
                )
                own = shape.price + TUNING.constant * len(shape.constants) + book.outline(x, {})[1]
                book.known[book.outline(_shape(shape, x, guesses, 0), {})[0]] = own
        options = [[centred_power(x, values, exponent) for exponent in (-1.5, -0.5, 0.5, 1.5, 3.5)]]
        options.append([call("ln", call("/", x, fitted(np.abs(values).mean())))])
        for operator in (own for own in operators if own.arity == 1 and signature(own, DIMENSIONLESS)):
            options.append(
                [written_out(Call(operator, (call("/", x, fitted(K)),))) for K in scales(values, 6)]
            )
        families += [
            (np.array([t.evaluate(book.columns) for t in trees]), trees.__getitem__) for trees in options
        ]
    return Parts(book, families)


def _shape(shape: Shape, x: Node, guesses: Array, at: int) -> Node:
    parts = {name: fitted(value) for name, value in zip(shape.constants, guesses[at], strict=True)}
    return map_leaves(shape.tree, lambda leaf: parts.get(leaf.name, x) if isinstance(leaf, Name) else leaf)
