"""The rows on which laws are sought, in SI units, and the measure of a fit to them."""

from __future__ import annotations

import math

import numpy as np

from descriptors.arrays import Array
from descriptors.groups import dimensions
from descriptors.operators import FUNCTIONS, signature
from descriptors.units import DIMENSIONLESS

from ...dataset import Dataset
from ...fitting.loss import Loss, observed
from ...fitting.problem import LinearProblem
from ...fitting.projection import EXACT
from ...fitting.sampling import sample
from ...judging.criterion import beyond_rounding
from ...judging.origins import measured_from
from ...settings import Settings
from ...tuning import TUNING
from .normal_form import Factor, Product, Sum

_TINY = 1e-300


class Observations:
    """At most `limit` rows. Inputs are kept as logarithms, since most of a law is products of powers.

    Attributes:
        is_in_range: Whether products of a few values stay within the range of floats.
        positive: Which inputs may take any exponent. The others take whole ones.
        weightings: Row weights for each kind of noise that the target may have, from additive to
            proportional. Their geometric means are equal, so the smaller error is the likelier one.
        table: The columns that every tape starts with: the logs, a weight, and minus the target.
        operators: The functions of one pure number that a law may use, by name.
        trees: How many trees have been evaluated on these rows.
        screened: How many candidate terms and factors have been weighed.
    """

    def __init__(self, data: Dataset, settings: Settings, limit: int) -> None:
        self.variables = [measured_from(v, v.evaluate(data.columns))[0] for v in data.variables]
        self.target_unit = data.target.unit.absolute
        own = {op.name: op for op in settings.operators if op.arity == 1 and signature(op, DIMENSIONLESS)}
        self.operators, self.own = FUNCTIONS | own, tuple(own)
        data = sample(data, limit)
        table = np.array([v.evaluate(data.columns) * v.unit.scale for v in self.variables])
        target = observed(data) * self.target_unit.scale
        # A few zeros, as at the start of a series, do not cost an input its exponents.
        self.positive = (table.min(axis=1) >= 0) & ((table > 0).mean(axis=1) >= 0.7)
        self.has_zero = (table == 0).any(axis=1)
        rows = np.flatnonzero((table[self.positive] > 0).all(axis=0))

        magnitudes = np.abs(np.r_[table.ravel(), target])
        self.is_in_range = bool(((magnitudes < 1e60) & ((magnitudes > 1e-60) | (magnitudes == 0))).all())
        self.values, self.target, self.blocks = table[:, rows], target[rows], data.blocks[rows]
        self.rows, self.inputs, self.trees, self.screened = len(rows), len(table), 0, 0
        self.evidence = min(self.rows, TUNING.most_evidence * 0.6)
        logs = np.log(np.abs(self.values) + _TINY)
        self.centre = np.where(self.values != 0, logs, 0).sum(axis=1) / np.maximum(
            np.count_nonzero(self.values, axis=1), 1
        )
        self.logs = logs - self.centre[:, None]
        self.negative = (self.values < 0).astype(float)
        self.one = Product(1.0, (0.0,) * self.inputs)
        exponents = dimensions([*(v.unit for v in self.variables), self.target_unit])
        self.dimensions, self.target_dimension = exponents[:-1], exponents[-1]
        self.rank = int(np.linalg.matrix_rank(self.dimensions))
        self.weightings = _weightings(self.target, data.weights[rows], settings.first_loss)
        self.table = np.vstack([self.logs, self.weightings[0], -self.target])
        self._floors = EXACT**2 * np.square(self.weightings * self.target).mean(axis=1) + _TINY

    @property
    def work(self) -> float:
        return self.trees + self.screened / TUNING.screened_per_tree

    def errors(self, predicted: Array) -> Array:
        """The RMS error under each weighting; infinite if a prediction is undefined."""
        squares = np.square(self.weightings * (predicted - self.target)).sum(axis=1) / self.rows
        return np.fmin(np.sqrt(squares + self._floors), np.inf)

    def misfit(self, error: float, weighting: int) -> float:
        """What an error costs, in nats."""
        share = EXACT * error / math.sqrt(self._floors[weighting])
        return self.evidence * (math.log(error) + beyond_rounding(share))

    def floor(self, weighting: int) -> float:
        """The sum of squares that rounding in the arithmetic leaves."""
        return float(self._floors[weighting]) * self.rows

    def is_exact(self, error: float, weighting: int) -> bool:
        return bool(error**2 < 4 * self._floors[weighting])

    def problem(self, target: Array, *weights: Array) -> LinearProblem:
        """The fit of `target`, which carries its weights already, with a slot for each of `weights`."""
        return LinearProblem({}, target[None], np.array([weights]), self.blocks)

    def signs(self, powers: Array) -> Array | float:
        """The signs of products of powers of the inputs."""
        return 1.0 if self.positive.all() else 1 - 2 * (np.abs(powers) @ self.negative % 2)

    def monomials(self, powers: Array) -> Array:
        return np.exp(powers @ self.logs + (powers @ self.centre)[..., None]) * self.signs(powers)

    def dimension(self, product: Product) -> Array:
        """That of a product without its coefficient. A bracket has that of its first term."""
        total = np.dot(product.powers, self.dimensions)
        for factor in product.factors:
            if not factor.function:
                total = total + factor.exponent * self.dimension(factor.terms[0])
        return total

    def inside(self, factor: Factor) -> Array:
        """The dimension that the terms of `factor` must have."""
        return 0 * self.target_dimension if factor.function else self.dimension(factor.terms[0])

    def is_pure(self, product: Product, wanted: Array) -> bool:
        """Whether the coefficient of `product` is a pure number, where the dimension `wanted` is due."""
        return math.dist(self.dimension(product), wanted) < 1e-6

    def due(self, tree: Sum, wanted: Array | None = None) -> list[Array]:
        """The dimension that each product must have, by position."""
        found = []
        for product in tree:
            found.append(self.target_dimension if wanted is None else wanted)
            for factor in product.factors:
                found += self.due(factor.terms, self.inside(factor))
        return found


def stray(target: Array) -> float:
    """The size of the additive noise, where small values of the wrong sign show it; else 0."""
    size = max(0.0, min(target.max(), -target.min()))
    return float(size) if size < 0.1 * np.abs(target).std() else 0.0


def _weightings(target: Array, weights: Array, loss: Loss) -> Array:
    sizes = np.abs(target)
    if not sizes.any():
        return np.ones((1, len(target)))
    if loss.is_relative:
        noise = [sizes]
    else:
        noise = [
            np.ones(len(sizes)),
            np.hypot(sizes, max(np.median(sizes[sizes > 0]) / 2, 20 * stray(target))),
        ]
        noise += [sizes] if target.min() > 0 or target.max() < 0 else []
    weightings = np.sqrt(weights) / np.array(noise)
    weightings /= np.exp(np.log(weightings).mean(axis=1, keepdims=True))
    return weightings / np.median(sizes[sizes > 0])
