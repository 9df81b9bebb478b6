"""A tree as a function of all its numbers: its values, its derivatives and its least-squares fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..fitting.solver import minimise
from ..formula.functions import FUNCTIONS
from .sample import Sample
from .tree import Product, Sum, rebuilt

LARGEST_EXPONENT = 16


class Link(NamedTuple):
    """A factor, by the positions of the product that holds it and of its terms."""

    host: int
    function: str
    members: list[int]


class Network:
    """The numbers are one step for each coefficient, then each product's powers, then each factor's exponent.

    Attributes:
        coefficients: Marks the steps that may be fitted. That of a bracket's first term is not, nor are
            its powers, since the product outside can do the same.
        exponents: Marks the powers and exponents that may be fitted.
    """

    def __init__(self, tree: Sum, sample: Sample) -> None:
        self.sample, self._tree = sample, tree
        self.products: list[Product] = []
        self.links: list[Link] = []
        self.roots = self._flatten(tree)
        count, powers = len(self.products), np.array([product.powers for product in self.products])
        self.first_exponent = count * (1 + sample.inputs)
        exponents = [factor.exponent for product in self.products for factor in product.factors]
        self.numbers = np.concatenate([np.zeros(count), powers.ravel(), exponents])
        starts = np.array([product.coefficient for product in self.products])
        self._sizes, self._signs = starts * np.exp(powers @ sample.centre), sample.signs(powers)
        # A coefficient trades against exponents and rates by factors, so there it moves on a log scale.
        self._on_log_scale = np.array([bool(product.factors) for product in self.products])
        self._evaluate(self.numbers)
        self._choose_weighting()

        movable = np.tile(np.r_[True, sample.positive], (count, 1))
        for _, function, (first, *others) in self.links:
            if not function:
                movable[first] = False
            elif function == "ln" and not others:
                movable[first, 1 + np.abs(powers[first]).argmax()] = False
        pairs = zip(self.links, self.bases, strict=True)
        raisable = np.array([link.function != "exp" and base.min() > 0 for link, base in pairs], dtype=bool)
        self.exponents = np.concatenate([np.zeros(count, bool), movable[:, 1:].ravel(), raisable])
        self.coefficients = np.concatenate([movable[:, 0], np.zeros(len(self.numbers) - count, bool)])
        self._free, self._implied = self.coefficients, np.zeros(len(self.numbers), bool)
        for at, product in enumerate(self.products):
            is_bare = product.factors and not any(product.powers) and at not in self.roots
            self._implied[at] = is_bare and abs(product.coefficient) == 1
        sample.spend(40 + 6 * count)

    def _flatten(self, terms: Sum) -> list[int]:
        positions = []
        for product in terms:
            positions.append(len(self.products))
            self.products.append(product)
            links = [Link(positions[-1], factor.function, []) for factor in product.factors]
            self.links += links
            for link, factor in zip(links, product.factors, strict=True):
                link.members.extend(self._flatten(factor.terms))
        return positions

    @property
    def loose(self) -> Array:
        """The exponents that are not simple, and all coefficients but such as that in 1 - exp(g)."""
        return (self.coefficients & ~self._implied) | (self.exponents & (self.numbers * 12 % 1 != 0))

    @property
    def is_rigid(self) -> bool:
        return not (self.loose & self.exponents).any()

    def rounded(self, step: float) -> Sum:
        """The tree with its loose exponents at multiples of `step`. No factor is lost."""
        numbers = np.where(
            self.loose & self.exponents, np.round(self.numbers / step) * step + 0.0, self.numbers
        )
        exponents = numbers[self.first_exponent :]
        exponents += (exponents == 0) * np.sign(self.numbers[self.first_exponent :])
        return self.tree(numbers)

    @property
    def everything(self) -> Array:
        return self.coefficients | self.exponents

    @property
    def weight(self) -> Array:
        return self.sample.weightings[self.weighting]

    @property
    def is_exact(self) -> bool:
        return self.sample.is_exact(self.error, self.weighting)

    def powers(self, numbers: Array) -> Array:
        return numbers[len(self.products) : self.first_exponent].reshape(len(self.products), -1)

    def _multiples(self, numbers: Array) -> Array:
        steps = numbers[: len(self.products)]
        return np.where(self._on_log_scale, np.exp(steps), 1 + steps)

    def _evaluate(self, numbers: Array) -> None:
        self._at = numbers
        values = np.exp(self.powers(numbers) @ self.sample.logs)
        values *= (self._sizes * self._multiples(numbers))[:, None] * self._signs
        self.arguments, self.bases = [values] * len(self.links), [values] * len(self.links)
        for at in reversed(range(len(self.links))):
            host, function, members = self.links[at]
            argument = self.arguments[at] = _total(values, members)
            self.bases[at] = FUNCTIONS[function].value(argument) if function else argument
            values[host] *= self.bases[at] ** numbers[self.first_exponent + at]
        self._values, self.predicted = values, _total(values, self.roots)
        self.sample.spend(15 + 4 * len(self.links), 8 * len(values) + 15 * len(self.links))

    def _choose_weighting(self) -> None:
        errors = self.sample.errors(self.predicted)
        self.weighting, self.error = int(errors.argmin()), float(errors.min())

    def slopes(self) -> tuple[Array, Array]:
        """The weighted change of the result as each product is added to, and as it is scaled."""
        added = np.empty_like(self._values)
        added[self.roots] = self.weight
        for at, (host, function, members) in enumerate(self.links):
            base = self.bases[at]
            slope = added[host] * self._values[host] * self._at[self.first_exponent + at] / base
            added[members] = (
                slope * FUNCTIONS[function].slopes[0](base, self.arguments[at]) if function else slope
            )
        added[~(np.abs(added) < 1e150)] = 0
        scaled = added * self._values
        return added, np.where(np.abs(scaled) < 1e100, scaled, 0)

    def derivatives(self, free: Array) -> Array:
        """Those of the weighted result in the `free` numbers: numbers x rows."""
        count, scaled = len(self.products), self.slopes()[1]
        steps = scaled / np.where(self._on_log_scale, 1, 1 + self._at[:count])[:, None]
        hosts, inputs = np.nonzero(self.powers(free))
        rows = [steps[free[:count]], scaled[hosts] * self.sample.logs[inputs]]
        for at in np.flatnonzero(free[self.first_exponent :]):
            rows.append(scaled[self.links[at].host][None] * np.log(self.bases[at]))
        matrix = np.concatenate(rows)
        sizes = np.abs(matrix).max(axis=1, initial=0)
        # A number that has lost its effect, or has too much to compute with, stays where it is.
        matrix[~((sizes > 1e-16) & (sizes < 1e30))] = 0
        self.sample.spend(70 + 6 * len(self.links), len(matrix) * (12 + len(matrix) / 2))
        return matrix

    def residuals(self, point: Array) -> Array:
        numbers = self.numbers.copy()
        numbers[self._free] = point
        if not np.abs(numbers[len(self.products) :]).max() <= LARGEST_EXPONENT:
            return np.full(self.sample.rows, np.inf)
        self._evaluate(numbers)
        return self.weight * (self.predicted - self.sample.target)

    def jacobian(self) -> Array:
        return self.derivatives(self._free)

    def fit(self, free: Array, steps: int = 12, tolerance: float = 1e-3) -> Network:
        """Moves the `free` numbers. It goes on past `steps` for as long as the error keeps falling fast."""
        self._free, before = free, np.inf
        for _ in range(6):
            if not free.any() or self.error >= min(0.7 * before, 1e15) or self.is_exact:
                break
            before, weighting = self.error, self.weighting
            solution = minimise(self, self.numbers[free], steps, tolerance)
            self.numbers[free] = solution.point
            self.move(self.numbers)
            if solution.settled and weighting == self.weighting:
                break
        return self

    def move(self, numbers: Array) -> None:
        self.numbers = numbers
        self._evaluate(numbers)
        self._choose_weighting()

    def tree(self, numbers: Array | None = None) -> Sum:
        """The tree at the present numbers. A coefficient that was not moved keeps every digit."""
        numbers = self.numbers if numbers is None else numbers
        powers, exponents = self.powers(numbers), numbers[self.first_exponent :].tolist()
        shifts = (np.array([product.powers for product in self.products]) - powers) @ self.sample.centre
        multiples = (self._multiples(numbers) * np.exp(shifts)).tolist()

        def moved(position: int, product: Product) -> Sum:
            own = (e for link, e in zip(self.links, exponents, strict=True) if link.host == position)
            factors = tuple(f._replace(exponent=e) for f, e in zip(product.factors, own, strict=True))
            return (
                Product(product.coefficient * multiples[position], tuple(powers[position].tolist()), factors),
            )

        return rebuilt(self._tree, moved)

    def covariance(self, free: Array, prior: float) -> Array:
        """That of all the numbers, where each free one is known beforehand to within `prior`."""
        _, strengths, directions = np.linalg.svd(self.derivatives(free).T / self.error, full_matrices=False)
        covariance = np.zeros((len(free), len(free)))
        covariance[np.ix_(free, free)] = directions.T / (strengths**2 + prior**-2) @ directions
        return covariance * self.sample.rows / max(1, self.sample.rows - free.sum())


def _total(values: Array, members: list[int]) -> Array:
    return sum((values[member] for member in members[1:]), values[members[0]])
