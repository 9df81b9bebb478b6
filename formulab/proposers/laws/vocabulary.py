"""The terms that sums and arguments are made of: a monomial, perhaps times one difference, wave or log."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from .lengths import FUNCTION, JOIN, input_price, left_open, power_price
from .monomials import Monomials
from .normal_form import Factor, Product
from .observations import Observations

_PAIRS = 8
_BINS, _PADDING = 512, 16
# Beyond this many radians, rows are too sparse to show a wave.
WIDEST_ANGLE = 400


class Extra(NamedTuple):
    """What multiplies a monomial."""

    factors: tuple[Factor, ...]
    values: Array
    dimension: Array
    price: float

    def raised(self, exponent: float) -> Extra:
        factors = tuple(factor._replace(exponent=exponent) for factor in self.factors)
        price = self.price + power_price(exponent)
        return Extra(factors, self.values**exponent, self.dimension * exponent, price)


class Terms(NamedTuple):
    """Terms with the coefficient 1, the cheapest first. The `pure` ones have the dimension asked for."""

    values: Array
    prices: Array
    pure: Array
    powers: Array
    factors: list[tuple[Factor, ...]]

    def product(self, at: int, coefficient: float = 1.0) -> Product:
        return Product(float(coefficient), tuple(self.powers[at].tolist()), self.factors[at])

    def take(self, chosen: Array) -> Terms:
        factors = [self.factors[at] for at in chosen]
        return Terms(
            self.values[chosen], self.prices[chosen], self.pure[chosen], self.powers[chosen], factors
        )


class Vocabulary:
    """All that the units suggest for one sample. Its lists grow in proportion to `breadth`."""

    def __init__(self, sample: Observations, breadth: int) -> None:
        self.sample, self.breadth = sample, breadth
        self.monomials = Monomials(sample, 200 * breadth)
        self.no_dimension = 0 * sample.target_dimension
        self._known: dict[tuple[float, ...], Terms] = {}
        self._plain = [Extra((), np.ones(sample.rows), self.no_dimension, 0.0)]
        differences = list(itertools.islice(self._differences(), _PAIRS * (1 + breadth)))
        self._algebraic = self._plain + differences + [extra.raised(2) for extra in differences]
        groups = self._cheapest(self._plain + differences, self.no_dimension, 40 * breadth, 0)
        self.angles = _likely_angles(groups, 8 + 6 * breadth)
        self._extras = (
            self._algebraic
            + list(self._waves())
            + list(self._cycles())
            + list(self._decays())
            + list(self._logs())
        )

    def terms(self, dimension: Array) -> Terms:
        """The terms of a sum of this dimension."""
        if (key := tuple(dimension.round(6))) not in self._known:
            self._known[key] = self._cheapest(self._extras, dimension, 200 * self.breadth, 80 * self.breadth)
        return self._known[key]

    def arguments(self) -> Terms:
        """What a function may be taken of."""
        return self._cheapest(self._algebraic, self.no_dimension, 24 * self.breadth, 16 * self.breadth)

    def _differences(self) -> Iterator[Extra]:
        sample = self.sample
        inputs = [Product(1.0, tuple(row)) for row in np.eye(sample.inputs).tolist()]
        for a, b in itertools.combinations(range(sample.inputs), 2):
            if (sample.dimensions[a] == sample.dimensions[b]).all():
                a, b = (a, b) if np.median(sample.values[a] - sample.values[b]) > 0 else (b, a)
                factor = Factor("", (inputs[a], inputs[b].scaled(-1)))
                price = JOIN + input_price(sample) * left_open(sample) * 1.5
                yield Extra((factor,), sample.values[a] - sample.values[b], sample.dimensions[a], price)
        for a, values in enumerate(sample.values):
            if not sample.dimensions[a].any() and values.min() >= 0 and values.max() <= 1:
                factor = Factor("", (sample.one, inputs[a].scaled(-1)))
                yield Extra(
                    (factor,), 1 - values, self.no_dimension, JOIN + input_price(sample) * left_open(sample)
                )

    def _waves(self) -> Iterator[Extra]:
        for at, values in enumerate(self.angles.values[: 4 + 2 * self.breadth]):
            if 0.3 < np.abs(values).max() < WIDEST_ANGLE:
                for function, wave in (("sin", np.sin), ("cos", np.cos)):
                    factor, price = (
                        Factor(function, (self.angles.product(at),)),
                        self.angles.prices[at] + FUNCTION,
                    )
                    yield (extra := Extra((factor,), wave(values), self.no_dimension, price))
                    yield extra.raised(2)

    def _cycles(self) -> Iterator[Extra]:
        """Waves whose frequency is a constant of the law, from the peak of the target's spectrum."""
        sample = self.sample
        ranks = np.argsort(np.argsort(sample.target)) / sample.rows - 0.5
        candidates = self._cheapest(self._plain, self.no_dimension, 2 * self.breadth, 4 * self.breadth)
        for at, values in enumerate(candidates.values):
            if (span := np.ptp(values)) > 0:
                bins = np.minimum((values - values.min()) / span * _BINS, _BINS - 1).astype(int)
                spectrum = np.abs(np.fft.rfft(np.bincount(bins, ranks), _BINS * _PADDING))[
                    : _BINS * _PADDING // 8
                ]
                peak = int(spectrum.argmax())
                if peak > 1.2 * _PADDING and spectrum[peak] ** 2 > 12 * ranks @ ranks:
                    rate = 2 * np.pi * peak / _PADDING / span
                    for function, wave in (("sin", np.sin), ("cos", np.cos)):
                        factor, price = (
                            Factor(function, (candidates.product(at, rate),)),
                            candidates.prices[at],
                        )
                        yield Extra((factor,), wave(rate * values), self.no_dimension, price + FUNCTION)

    def _decays(self) -> Iterator[Extra]:
        for at, values in enumerate(self.angles.values[: 2 + 2 * self.breadth]):
            if values.min() >= 0 and np.median(values) < 10:
                factor = Factor("exp", (self.angles.product(at, -1),))
                yield Extra((factor,), np.exp(-values), self.no_dimension, self.angles.prices[at] + FUNCTION)

    def _logs(self) -> Iterator[Extra]:
        groups = self._cheapest(self._plain, self.no_dimension, 8 + 4 * self.breadth, 0)
        for at, (values, powers) in enumerate(zip(groups.values, groups.powers, strict=True)):
            is_lowest_power = np.abs(powers[powers != 0]).min(initial=2) == 1
            if values.min() > 0 and is_lowest_power and powers[powers != 0][0] > 0:
                factor = Factor("ln", (groups.product(at),))
                yield Extra((factor,), np.log(values), self.no_dimension, groups.prices[at] + FUNCTION)

    def _cheapest(self, extras: list[Extra], dimension: Array, pure: int, others: int) -> Terms:
        """Up to `pure` terms of the dimension, and `others` that need a constant with a unit."""
        lists = [self.monomials.of(dimension - extra.dimension) for extra in extras]
        owners, powers, prices = _merged(extras, lists, pure)
        is_pure = np.ones(len(prices), bool)
        if others and (self.sample.rank or dimension.any()):
            count = others + (pure - len(prices)) // 2
            more = _merged(extras, [self.monomials.any] * len(extras), count)
            gaps = (
                more[1] @ self.sample.dimensions
                + np.array([e.dimension for e in extras])[more[0]]
                - dimension
            )
            new = np.abs(gaps).max(axis=1) > 1e-6
            owners, powers, prices = (
                np.concatenate([old, added[new]])
                for old, added in zip((owners, powers, prices), more, strict=True)
            )
            is_pure = np.arange(len(prices)) < len(is_pure)
        values = self.sample.monomials(powers) * np.array([extra.values for extra in extras])[owners]
        self.sample.screened += len(values)
        sizes, order = np.abs(values).max(axis=1), np.argsort(prices, kind="stable")
        terms = Terms(values, prices, is_pure, powers, [extras[owner].factors for owner in owners])
        return terms.take(order[(sizes[order] > 1e-140) & (sizes[order] < 1e140)])


def _merged(extras: list[Extra], lists: list[tuple[Array, Array]], count: int) -> tuple[Array, Array, Array]:
    """The cheapest products of an extra and one of its monomials: the extras' positions, powers, prices."""
    owners = np.repeat(np.arange(len(extras)), [len(prices[:count]) for _, prices in lists])
    prices = np.concatenate([p[:count] + extra.price for extra, (_, p) in zip(extras, lists, strict=True)])
    chosen = np.argsort(prices, kind="stable")[:count]
    return owners[chosen], np.concatenate([powers[:count] for powers, _ in lists])[chosen], prices[chosen]


def _likely_angles(groups: Terms, count: int) -> Terms:
    """Groups that vary. Theory seldom divides by an angle or squares it."""
    varies = np.ptp(groups.values, axis=1) > 1e-9 * np.abs(groups.values).max(axis=1)
    alone = (np.count_nonzero(groups.powers, axis=1) == 1) & (groups.powers.sum(axis=1) != 1)
    alone &= np.array([not factors for factors in groups.factors], dtype=bool)
    prices = np.where(varies, groups.prices + 3 * alone, math.inf)
    order = np.argsort(prices, kind="stable")[: min(count, int(varies.sum()))]
    return groups._replace(prices=prices).take(order)
