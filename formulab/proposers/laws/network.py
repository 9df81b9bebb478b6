"""A law as a function of all its numbers, on a tape for the one fitter."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ...fitting.solver import Fit, finite
from ...fitting.tape import Tape
from ...formula.symbolic import form_of
from ...tuning import TUNING
from .normal_form import Factor, Product, Sum, rebuilt, size
from .observations import Observations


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

    def __init__(self, tree: Sum, sample: Observations) -> None:
        self.sample, self._tree = sample, tree
        self.products: list[Product] = []
        self.links: list[Link] = []
        self.roots = self._flatten(tree)
        count, powers = len(self.products), np.array([product.powers for product in self.products])
        self.first_exponent = count * (1 + sample.inputs)
        exponents = [factor.exponent for product in self.products for factor in product.factors]
        self.numbers = np.concatenate([np.zeros(count), powers.ravel(), exponents])
        starts = np.array([product.coefficient for product in self.products])
        sizes = (starts * np.exp(powers @ sample.centre))[:, None] * sample.signs(powers)
        self._table = np.empty((len(sample.table) + count, sample.rows))
        self._table[: len(sample.table)], self._table[len(sample.table) :] = sample.table, sizes
        # A coefficient trades against exponents and rates by factors, so there it moves on a log scale.
        self._on_log_scale = np.array([bool(product.factors) for product in self.products])
        self._wired = np.zeros(len(self.numbers), dtype=bool)
        self._wire(self._wired)
        self._evaluate()
        sample.trees += 1

        movable = np.ones((count, 1 + sample.inputs), dtype=bool)
        movable[:, 1:] = sample.positive
        for _, function, (first, *others) in self.links:
            if not function:
                movable[first] = False
            elif function == "ln" and not others:
                movable[first, 1 + np.abs(powers[first]).argmax()] = False
        pairs = zip(self.links, self.bases, strict=True)
        raisable = np.array([link.function != "exp" and base.min() > 0 for link, base in pairs], dtype=bool)
        self.exponents = np.concatenate([np.zeros(count, bool), movable[:, 1:].ravel(), raisable])
        self.coefficients = np.concatenate([movable[:, 0], np.zeros(len(self.numbers) - count, bool)])
        self._implied = np.zeros(len(self.numbers), bool)
        for at, product in enumerate(self.products):
            is_bare = product.factors and not any(product.powers) and at not in self.roots
            self._implied[at] = is_bare and abs(product.coefficient) == 1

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
    def size(self) -> int:
        return size(self._tree)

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

    def _wire(self, free: Array) -> None:
        """Makes the tape on which the `free` numbers, the steps, and all powers but zeros can move."""
        inputs, count, tape = self.sample.inputs, len(self.products), Tape(len(self.numbers))
        self._wired = free | (self.numbers != 0)
        self._wired[:count], self._wired[self.first_exponent :] = True, free[self.first_exponent :]
        parts: list[list[int]] = [[] for _ in self.products]
        registers, arguments, bases = [0] * count, [0] * len(self.links), [0] * len(self.links)
        powers = self.powers(self._wired).tolist()
        for position in reversed(range(count)):
            for at, (host, function, members) in enumerate(self.links):
                if host == position:
                    bases[at] = arguments[at] = tape.call("+", *(registers[member] for member in members))
                    if function:
                        bases[at] = tape.add(form_of(self.sample.operators[function]), {"x0": arguments[at]})
                    if self._wired[exponent := self.first_exponent + at]:
                        parts[host].append(tape.fitted_power(bases[at], exponent))
                    else:
                        parts[host].append(tape.power(bases[at], float(self.numbers[exponent])))
            first = count + position * inputs
            logs = [
                tape.call("*", first + at, tape.column(at)) for at in range(inputs) if powers[position][at]
            ]
            if self._on_log_scale[position]:
                logs.append(position)
            else:
                parts[position].append(tape.call("+", position, tape.literal(1.0)))
            parts[position] += [tape.call("exp", tape.call("+", *logs))] if logs else []
            registers[position] = tape.call(
                "*", tape.column(len(self.sample.table) + position), *parts[position]
            )
        predicted = tape.call("+", *(registers[root] for root in self.roots))
        tape.call("*", tape.column(inputs), tape.call("+", predicted, tape.column(inputs + 1)))
        self._shown = np.array([predicted, *registers, *arguments, *bases])
        self._fit = Fit(tape, self._table, self.numbers)
        self._fit.limits = limits = np.empty((2, len(self.numbers)))
        limits[1, :count], limits[1, count:] = np.inf, TUNING.largest_exponent
        limits[0] = -limits[1]

    def _evaluate(self) -> None:
        values, first = self._fit.at(self._shown, ())[0], 1 + len(self.products)
        self.predicted, self._values = values[0], values[1:first]
        self.arguments, self.bases = (
            values[first : first + len(self.links)],
            values[first + len(self.links) :],
        )
        errors = self.sample.errors(self.predicted)
        self.weighting = int(errors.argmin())
        self.error, self._table[self.sample.inputs] = float(errors[self.weighting]), self.weight

    def problem(self, free: Array) -> Fit:
        """The least-squares problem at the present numbers, in which the `free` ones can move."""
        if (free > self._wired).any():
            self._wire(free)
        return self._fit

    def slopes(self) -> tuple[Array, Array]:
        """The weighted change of the result as each product is added to, and as it is scaled."""
        added = finite(self._fit.at((), self._shown[1 : 1 + len(self.products)])[1])
        return added, finite(added * self._values)

    def jacobian(self, free: Array) -> Array:
        """A number that has lost its effect, or has too much to compute with, has zeros."""
        matrix = self.problem(free).jacobian(free)
        sizes = np.abs(matrix).max(axis=1, initial=0)
        matrix[~((sizes > 1e-16) & (sizes < 1e30))] = 0
        return matrix

    def fit(self, free: Array, steps: int = 12, tolerance: float = 1e-3) -> Network:
        """Moves the `free` numbers. It goes on past `steps` for as long as the error keeps falling fast."""
        before = np.inf
        for _ in range(6):
            if not free.any() or self.error >= min(0.7 * before, 1e15) or self.is_exact:
                break
            before, weighting = self.error, self.weighting
            self.problem(free).minimise(free, steps, tolerance)
            self.update()
            if self._fit.settled and weighting == self.weighting:
                break
        return self

    def update(self) -> None:
        """Takes up the numbers at which its problem was left."""
        self.numbers = self._fit.values
        self._evaluate()

    def tree(self, numbers: Array | None = None) -> Sum:
        """The tree at the present numbers. A coefficient that was not moved keeps every digit."""
        numbers = self.numbers if numbers is None else numbers
        powers, exponents = self.powers(numbers), numbers[self.first_exponent :].tolist()
        shifts = (np.array([product.powers for product in self.products]) - powers) @ self.sample.centre
        multiples = (self._multiples(numbers) * np.exp(shifts)).tolist()

        def moved(position: int, product: Product) -> Sum:
            own = (e for link, e in zip(self.links, exponents, strict=True) if link.host == position)
            factors = tuple(Factor(f.function, f.terms, e) for f, e in zip(product.factors, own, strict=True))
            return (
                Product(product.coefficient * multiples[position], tuple(powers[position].tolist()), factors),
            )

        return rebuilt(self._tree, moved)
