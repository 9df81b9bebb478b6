"""The factors that a product may gain, such as 1 - g, exp(g) - 1 and sin(g/2), with their logarithms.

A product of powers of these is linear in the logarithms, so least squares finds it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..formula.functions import FUNCTIONS
from .numbers import number_price
from .pricing import FITTED, FUNCTION, JOIN
from .terms import WIDEST_ANGLE, Terms, Vocabulary
from .tree import Factor, Product


class Shape(NamedTuple):
    """offset + function(c·g). A fit will tune c, which starts where the typical c·g is one of `levels`."""

    function: str
    offset: float
    exact: tuple[float, ...]
    levels: tuple[float, ...] = ()


RATE = Shape("exp", 0, ())
_BINOMIAL = Shape("", 1, (1, -1), (0.3, 1, 3))
_SHAPES = (
    Shape("exp", -1, (1, -1), (0.3, 1.5, -1, -3)),
    Shape("exp", 1, (1, -1), (2, -2)),
    Shape("ln", 0, (1,), (4,)),
    Shape("tanh", 0, (1,), (1,)),
    Shape("cosh", 0, (1,)),
)
_TURNS = (1, 0.5, 2, math.pi, 2 * math.pi)
_WAVES = (Shape("sin", 0, _TURNS), Shape("cos", 0, _TURNS))


class Batch(NamedTuple):
    """One shape of several terms, each at its own scale."""

    shape: Shape
    terms: Terms
    chosen: Array
    scales: Array
    price: float


class Words:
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
            values, sign = _logs(batch)
            usable = np.flatnonzero(np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 1e-4))
            self._batches.append(batch._replace(chosen=batch.chosen[usable], scales=batch.scales[usable]))
            logs.append(values[usable])
            signs.append(sign[usable])
            vocabulary.sample.spend(40, 18 * len(values))
        self.logs, self.signs = np.concatenate(logs), np.concatenate(signs)
        self.squares = np.square(self.logs)
        self.prices = np.concatenate([b.terms.prices[b.chosen] + b.price for b in self._batches])
        counts = [len(batch.chosen) for batch in self._batches]
        self.is_exact = np.concatenate([b.terms.pure[b.chosen] & (b.price < FITTED) for b in self._batches])
        shapes = [RATE, _BINOMIAL, *_SHAPES, *_WAVES]
        self.families = np.repeat([shapes.index(batch.shape) for batch in self._batches], counts)
        self._starts = np.cumsum([0, *counts])

    def argument(self, word: int) -> tuple[Shape, Product]:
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
    for shape in (_BINOMIAL, *_SHAPES):
        typical = np.median(np.abs(arguments.values), axis=1)
        for level in shape.levels:
            yield _freely_scaled(shape, arguments, level / typical)
    for shape in _SHAPES:
        yield from _exactly_scaled(shape, arguments)
    for shape in _WAVES:
        yield from _exactly_scaled(shape, vocabulary.angles)


def _shape_price(shape: Shape) -> float:
    return FUNCTION * bool(shape.function) + JOIN * bool(shape.offset)


def _exactly_scaled(shape: Shape, terms: Terms) -> Iterator[Batch]:
    for scale in shape.exact:
        is_resolved = np.abs(scale * terms.values).max(axis=1) < (WIDEST_ANGLE if shape.function else np.inf)
        chosen = np.flatnonzero(terms.pure & is_resolved)
        yield Batch(
            shape, terms, chosen, np.full(len(chosen), scale), _shape_price(shape) + number_price(scale)
        )


def _freely_scaled(shape: Shape, terms: Terms, scales: Array) -> Batch:
    return Batch(shape, terms, np.arange(len(scales)), scales, _shape_price(shape) + FITTED)


def _near_zero(terms: Terms) -> Iterator[Batch]:
    """1 - c·g, with its zero just beyond either end of the data."""
    sizes = np.abs(terms.values)
    for scales in (0.5 / sizes.max(axis=1), 0.9 / sizes.max(axis=1), 1.3 / sizes.min(axis=1)):
        yield _freely_scaled(_BINOMIAL, terms, -scales)


def _logs(batch: Batch) -> tuple[Array, Array]:
    values = batch.terms.values[batch.chosen] * batch.scales[:, None]
    if batch.shape is RATE:
        return values, np.ones(len(values))
    values = (
        FUNCTIONS[batch.shape.function].value(values) if batch.shape.function else values
    ) + batch.shape.offset
    signs = 1.0 * (values.min(axis=1) > 0) - (values.max(axis=1) < 0)
    return np.log(np.abs(values)), signs
