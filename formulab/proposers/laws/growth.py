"""The neighbours of a fitted tree: one more factor or term at any depth, or one fewer.

To first order, each place in the tree is a slot of a linear problem. With the derivatives in all present
numbers held, one projection ranks every word and term at every place.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ...fitting.projection import Projection
from ...fitting.solver import row_sizes, solve_linear
from .library import RATE, FactorLibrary
from .network import Network
from .normal_form import Product, Sum, replaced
from .vocabulary import Vocabulary


class Option(NamedTuple):
    """A candidate at the product in `position`. A negative `cost` means that it promises to pay."""

    cost: float
    position: int
    candidate: int


class Growth:
    """The ways to grow one tree. `gain` is the most that any of them promises, in nats."""

    def __init__(self, tree: Sum, vocabulary: Vocabulary, words: FactorLibrary) -> None:
        self.tree, self.vocabulary, self.words, self.sample = tree, vocabulary, words, vocabulary.sample
        sample, network = self.sample, Network(tree, self.sample)
        self.network, self.gain = network, 0.0
        self.added, self.scaled = network.slopes()
        # A tree with simple exponents keeps them, but for the powers of its outermost products.
        self.is_rigid = network.is_rigid or 3 * network.everything.sum() >= sample.rows
        self.movable = network.loose if self.is_rigid else network.everything
        if len(tree) == 1:
            network.powers(self.movable)[0] = sample.positive
        slopes = network.jacobian(self.movable)
        _, strengths, basis = np.linalg.svd(slopes / row_sizes(slopes)[:, None], full_matrices=False)
        held = basis[strengths > 1e-8 * strengths[0]]
        residual = network.weight * (sample.target - network.predicted)
        problem = sample.problem(residual, np.ones(sample.rows), *self.scaled, *self.added)
        self.fit = Projection(problem, held, [0] * len(held))

    def larger(self, count: int) -> Iterator[Sum]:
        """The `count` most promising of each kind of move."""
        products, words = self.network.products, self.words
        prices = np.where(words.signs > 0, words.prices, np.inf)
        costs = np.array(
            [self._costs(1 + at, words.logs, words.squares, prices) for at in range(len(products))]
        )
        best_of_family = [_best(costs, words.families == family, 1) for family in np.unique(words.families)]
        for option in sorted({*_best(costs, True, count), *sorted(chain(*best_of_family))[: count + 1]}):
            yield from self._with_factor(option)
        for option in _best(costs, words.families == 0, count):
            product, (_, term) = products[option.position], words.argument(option.candidate)
            size = self._coefficient(self.scaled[option.position] * words.logs[option.candidate])
            yield replaced(self.tree, option.position, product, product.times(term.scaled(size)))
        yield from self._with_terms(count)

    def smaller(self) -> Iterator[Sum]:
        """The tree with simple exponents, and without each of its terms and factors."""
        network = self.network
        if not network.is_rigid:
            yield from (network.rounded(1), network.rounded(0.5))
        for members in (network.roots, *(link.members for link in network.links)):
            yield from (replaced(self.tree, position) for position in members if len(members) > 1)
        for position, product in enumerate(network.products):
            bases = [
                base for link, base in zip(network.links, network.bases, strict=True) if link.host == position
            ]
            for at, base in enumerate(bases):
                if base.min() > 0:
                    rest = product._replace(factors=product.factors[:at] + product.factors[at + 1 :])
                    change = -product.factors[at].exponent * np.log(base)
                    yield replaced(self.tree, position, self._making_up(rest, position, change))

    def _costs(self, slot: int, values: Array, squares: Array, prices: Array) -> Array:
        vectors, squared_weight = self.fit.test_vectors(0, slot)
        left = self.fit.after_moves(0, vectors @ values.T, squares @ squared_weight, slice(0, 0))[0]
        self.sample.screened += len(values)
        costs = self.sample.evidence / 2 * left + prices
        self.gain = max(self.gain, -costs.min(initial=0))
        return costs

    def _coefficient(self, column: Array) -> float:
        outside = self.fit.outside_span(column[None, None])[0, 0]
        return float(outside @ self.fit.residual[0] / (outside @ outside))

    def _with_factor(self, option: Option) -> Iterator[Sum]:
        """The word at the exponent that the projection suggests, and at the likeliest simple one."""
        _, position, word = option
        logs, host = self.words.logs[word], self.network.products[position]
        suggested = self._coefficient(self.scaled[position] * logs)
        if self.words.argument(word)[0] is RATE:
            exponents = [suggested]
        else:
            simple = float(np.sign(suggested)) * min(
                (0.5, 1, 2), key=lambda size: abs(np.log(abs(suggested) / size))
            )
            exponents = [
                simple,
                float(np.sign(suggested) if self.is_rigid else np.clip(suggested, -4.01, 4.01)),
            ]
        for exponent in dict.fromkeys(exponents):
            product = host.holding(self.words.factor(word, exponent))
            yield replaced(self.tree, position, self._making_up(product, position, exponent * logs))

    def _making_up(self, product: Product, position: int, change: Array) -> Product:
        """`product`, with its coefficient and powers undoing most of a `change` in its logarithm."""
        sample, weight = self.sample, self.scaled[position]
        if not np.isfinite(change * weight).all():
            return product
        first = len(self.network.products) + position * sample.inputs
        movable = self.movable[first : first + sample.inputs] & (np.ptp(sample.logs, axis=1) > 1e-9)
        design = np.vstack([np.ones(sample.rows), sample.logs * movable[:, None]])
        powers = np.where(movable, -solve_linear(design * weight, change * weight)[1:], 0)
        powers = powers.round() if self.is_rigid else powers
        level = -(change + powers @ sample.logs) @ weight**2 / (weight @ weight)
        return product.times(Product(float(np.exp(level - powers @ sample.centre)), tuple(powers.tolist())))

    def _with_terms(self, count: int) -> Iterator[Sum]:
        network, dues, options = self.network, self.sample.due(self.tree), []
        lists = {}
        for position in (network.roots[-1], *(link.members[-1] for link in network.links)):
            terms = lists[position] = self.vocabulary.terms(np.round(2 * dues[position]) / 2)
            values = terms.values / row_sizes(terms.values)[:, None]
            costs = self._costs(1 + len(dues) + position, values, np.square(values), terms.prices)
            options += [option._replace(position=position) for option in _best(costs[None], True, count)]
        for _, position, term in sorted(options)[:count]:
            size = self._coefficient(self.added[position] * lists[position].values[term])
            yield replaced(
                self.tree, position, network.products[position], lists[position].product(term, size)
            )


def _best(costs: Array, among: Array | bool, count: int) -> list[Option]:
    """The lowest costs below zero, from costs by (position, candidate)."""
    flat = np.where(among, costs, np.inf).ravel()
    lowest = np.argpartition(flat, count)[:count] if len(flat) > count else np.arange(len(flat))
    return [Option(flat[at], *divmod(int(at), costs.shape[1])) for at in lowest if flat[at] < 0]
