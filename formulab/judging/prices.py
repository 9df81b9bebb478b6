"""The price of a formula: about the log of the number of formulas that are as simple as it.

The best of N useless terms gains about ln N nats by chance, so a term has to gain more than that.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import DIVIDE, LOG, MULTIPLY, power
from descriptors.tree import ONE, Call, Descriptor, Number, walk
from descriptors.units import Unit

from ..fitting.inner import fitted_parts
from ..fitting.model import Model
from ..fitting.prototype import EXPONENTIAL, Prototype
from ..shapes.recognition import recognised
from ..tuning import TUNING
from .blemishes import is_function, is_nested
from .pure_numbers import number_price


def exponent_price(exponent: Fraction, factor: float) -> float:
    """Of one factor's exponent. A division is free, and the exponent 0 saves the price of the `factor`."""
    return power(abs(exponent)).price if exponent else -factor


@dataclass(frozen=True)
class Prices:
    """Prices in a search that starts from `leaves`: inputs, their groups, and the user's own descriptors.

    Attributes:
        count: The number of leaves, where some are there in more than one form.
        left_open: The share of a product's powers that are still to be chosen once its dimension is given.
    """

    leaves: frozenset[Descriptor]
    count: int
    left_open: float = 1.0

    @property
    def leaf(self) -> float:
        return math.log(max(2, self.count))

    def of_descriptor(self, descriptor: Descriptor) -> float:
        return sum(_price(self, descriptor))

    def of_term(
        self, descriptor: Descriptor, prototype: Prototype | None = None, bound: float = 1.0
    ) -> float:
        """With its coefficient. `bound` scales what is paid for products of powers."""
        if descriptor == ONE:
            return TUNING.term
        extra = 0.0
        if isinstance(descriptor, Call) and descriptor.operator is LOG and not recognised(descriptor):
            # On its own, a log is a power law's term, and the intercept takes up any scale inside it.
            (inner,) = descriptor.arguments
            extra = TUNING.free_exponent if prototype == EXPONENTIAL else TUNING.lone_log
            is_scaled = isinstance(inner, Call) and inner.is_scaling and inner.arguments[0].names
            descriptor = inner.arguments[0] if isinstance(inner, Call) and is_scaled else inner
        elif prototype == EXPONENTIAL:
            nested = sum(map(is_function, walk(descriptor)))
            extra = TUNING.exponentiated + TUNING.nesting * nested
        products, rest = _price(self, descriptor)
        return TUNING.term + extra + bound * products + rest

    def is_plain_shape(self, descriptor: Descriptor) -> bool:
        """Whether it is a shape of the catalogue, of one leaf."""
        found = recognised(descriptor)
        return found is not None and found[1]["x"] in self.leaves

    def of_model(self, model: Model, unit: Unit) -> Array:
        """Each term's price. Where every constant is a pure number, the units have made most choices."""
        bound = self.left_open if is_pure(model, unit) else 1.0
        prices = np.array([self.of_term(term.descriptor, model.prototype, bound) for term in model.terms])
        for at in model.exact:
            size = model.coefficients[at] / (model.terms[at].descriptor.unit / unit).scale
            prices[at] += min(number_price(size), TUNING.constant) - TUNING.term
        return prices


def is_pure(model: Model, unit: Unit) -> bool:
    """Whether none of its constants has a dimension."""
    parts = (part for term in model.terms for part in walk(term.descriptor) if isinstance(part, Number))
    if model.prototype == EXPONENTIAL or any(part.coefficient and part.unit.dimension for part in parts):
        return False
    return all(term.descriptor.unit.dimension == unit.dimension for term in model.terms)


@lru_cache(maxsize=2**15)
def _price(prices: Prices, descriptor: Descriptor) -> tuple[float, float]:
    """What its products of powers cost, and what all else does."""
    if isinstance(descriptor, Number) and descriptor.coefficient:
        return 0.0, TUNING.constant
    if not descriptor.names and not fitted_parts(descriptor):
        return 0.0, min(number_price(float(descriptor.evaluate({}))), 0.8 * TUNING.constant)
    if descriptor in prices.leaves or not isinstance(descriptor, Call):
        return prices.leaf, 0.0
    if found := recognised(descriptor):
        shape, parts = found
        exponents = [power(part).price for part in parts.values() if isinstance(part, Fraction)]
        inside = sum(sum(_price(prices, part)) for part in parts.values() if not isinstance(part, Fraction))
        return 0.0, shape.price + inside + sum(min(price, TUNING.constant) for price in exponents)
    products, rest = np.sum([_price(prices, argument) for argument in descriptor.arguments], axis=0).tolist()
    operator = descriptor.operator
    if operator in (MULTIPLY, DIVIDE) or operator.exponent is not None:
        return products + operator.price * (not descriptor.is_scaling), rest
    return products, rest + operator.price + TUNING.nesting * is_nested(
        descriptor
    ) + TUNING.coincidence * _is_bare(descriptor)


def _is_bare(node: Call) -> bool:
    """Whether it takes a column without a unit, and without a constant to scale it, for a pure number."""
    parts = [part for argument in node.arguments for part in walk(argument)]
    is_scaled = any(isinstance(part, Number) or part.unit.powers for part in parts)
    return not is_scaled and node.operator is not LOG and bool(node.names)
