"""The factors that a product may gain, such as 1 - g, exp(g) - 1 and sin(g/2), with their logarithms.

A product of powers of these is linear in the logarithms, so least squares finds it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import EXP, FUNCTIONS

from ...judging.pure_numbers import number_price
from .lengths import FITTED, FUNCTION, JOIN
from .normal_form import Factor, Product
from .observations import Observations
from .vocabulary import WIDEST_ANGLE, Terms, Vocabulary


class Pattern(NamedTuple):
    """offset + function(c·g). A fit will tune c, which starts where the typical c·g is one of `levels`."""

    function: str
    offset: float
    exact: tuple[float, ...]
    levels: tuple[float, ...] = ()


RATE = Pattern("exp", 0, ())
_BINOMIAL = Pattern("", 1, (1, -1), (0.3, 1, 3))
_SHAPES = (
    Pattern("exp", -1, (1, -1), (0.3, 1.5, -1, -3)),
    Pattern("exp", 1, (1, -1), (2, -2)),
    Pattern("ln", 0, (1,), (4,)),
    Pattern("tanh", 0, (1,), (1,)),
    Pattern("cosh", 0, (1,)),
)
_TURNS = (1, 0.5, 2, math.pi, 2 * math.pi)
_WAVES = (Pattern("sin", 0, _TURNS), Pattern("cos", 0, _TURNS))
_COMMON = {"log10", *(shape.function for shape in (*_SHAPES, *_WAVES))}
_RARE = [
    name
    for name, op in FUNCTIONS.items()
    if (op.takes, op.arity) == ("dimensionless", 1) and name not in _COMMON
]


class Batch(NamedTuple):
    """One shape of several terms, each at its own scale."""

    shape: Pattern
    terms: Terms
    chosen: Array
    scales: Array
    price: float


class FactorLibrary:
    """The words of a vocabulary.

    Attributes:
        logs: Of each word's magnitude: words x rows.
        signs: 1 or -1 for a word that keeps that sign, else 0.
        families: Equal for the words of one shape, and 0 for the rates.
        is_exact: The word has no constant to tune.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._one, self._batches = vocabulary.sample.one, []
        logs, signs = [], []
        for batch in _batches(vocabulary):
            values, sign = _logs(batch, vocabulary.sample)
            usable = np.flatnonzero(np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 1e-4))
            self._batches.append(batch._replace(chosen=batch.chosen[usable], scales=batch.scales[usable]))
            vocabulary.sample.screened += len(values)
            logs.append(values[usable])
            signs.append(sign[usable])
        self.logs, self.signs = np.concatenate(logs), np.concatenate(signs)
        self.squares = np.square(self.logs)
        self.prices = np.concatenate([b.terms.prices[b.chosen] + b.price for b in self._batches])
        counts = [len(batch.chosen) for batch in self._batches]
        self.is_exact = np.concatenate([b.terms.pure[b.chosen] & (b.price < FITTED) for b in self._batches])
        shapes = list(dict.fromkeys(batch.shape for batch in self._batches))
        self.families = np.repeat([shapes.index(batch.shape) for batch in self._batches], counts)
        self._starts = np.cumsum([0, *counts])

    def argument(self, word: int) -> tuple[Pattern, Product]:
        number = int(self._starts.searchsorted(word, side="right")) - 1
        batch, at = self._batches[number], word - self._starts[number]
        return batch.shape, batch.terms.product(batch.chosen[at], batch.scales[at])

    def factor(self, word: int, exponent: float) -> Factor:
        """The word to that power, or to the nearest whole one if it takes negative values."""
        (function, offset, _, _), argument = self.argument(word)
        sign = -1 if self.signs[word] < 0 else 1
        if self.signs[word] == 0 or (sign < 0 and not offset):
            exponent = math.copysign(max(1, round(abs(exponent))), exponent)
        if not offset:
            return Factor(function, (argument,), float(exponent))
        term = self._one.holding(Factor(function, (argument,))) if function else argument
        return Factor("", (self._one.scaled(sign * offset), term.scaled(sign)), float(exponent))


def _batches(vocabulary: Vocabulary) -> Iterator[Batch]:
    terms, arguments = vocabulary.terms(vocabulary.no_dimension), vocabulary.arguments()
    yield Batch(RATE, terms, np.arange(len(terms.prices)), 1 / np.abs(terms.values).max(axis=1), FUNCTION + 1)
    yield from _exactly_scaled(_BINOMIAL, terms)
    yield from _near_zero(arguments)
    own = [Pattern(name, 0, (1,), (1,)) for name in vocabulary.sample.own]
    for shape in (_BINOMIAL, *_SHAPES, *own):
        typical = np.median(np.abs(arguments.values), axis=1)
        for level in shape.levels:
            yield _freely_scaled(shape, arguments, level / typical)
    # The rarer functions of the table wait for a wider search.
    rare = [Pattern(name, 0, (1,)) for name in _RARE if vocabulary.breadth > 1]
    for shape in (*_SHAPES, *own, *rare):
        yield from _exactly_scaled(shape, arguments)
    for shape in _WAVES:
        yield from _exactly_scaled(shape, vocabulary.angles)


def _shape_price(shape: Pattern) -> float:
    return (FUNCTIONS.get(shape.function, EXP).price if shape.function else 0) + JOIN * bool(shape.offset)


def _exactly_scaled(shape: Pattern, terms: Terms) -> Iterator[Batch]:
    for scale in shape.exact:
        is_resolved = np.abs(scale * terms.values).max(axis=1) < (WIDEST_ANGLE if shape.function else np.inf)
        chosen = np.flatnonzero(terms.pure & is_resolved)
        yield Batch(
            shape, terms, chosen, np.full(len(chosen), scale), _shape_price(shape) + number_price(scale)
        )


def _freely_scaled(shape: Pattern, terms: Terms, scales: Array) -> Batch:
    return Batch(shape, terms, np.arange(len(scales)), scales, _shape_price(shape) + FITTED)


def _near_zero(terms: Terms) -> Iterator[Batch]:
    """1 - c·g, with its zero just beyond either end of the data."""
    sizes = np.abs(terms.values)
    for scales in (0.5 / sizes.max(axis=1), 0.9 / sizes.max(axis=1), 1.3 / sizes.min(axis=1)):
        yield _freely_scaled(_BINOMIAL, terms, -scales)


def _logs(batch: Batch, sample: Observations) -> tuple[Array, Array]:
    values = batch.terms.values[batch.chosen] * batch.scales[:, None]
    if batch.shape is RATE:
        return values, np.ones(len(values))
    values = (
        sample.operators[batch.shape.function].evaluate(values) if batch.shape.function else values
    ) + batch.shape.offset
    signs = 1.0 * (values.min(axis=1) > 0) - (values.max(axis=1) < 0)
    return np.log(np.abs(values)), signs
