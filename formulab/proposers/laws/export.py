"""A finished tree as a Model: descriptors in the table's own units, with each constant's unit worked out."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from descriptors.factors import product_of_powers as multiplied
from descriptors.quantity import conversion_factor
from descriptors.tree import ONE, Descriptor, Number, as_descriptor
from descriptors.units import DIMENSIONLESS, Unit, exact

from ...fitting.model import Model, Term
from ...fitting.prototype import PLAIN
from ...judging.pure_numbers import exact_number
from .normal_form import Factor, Product, Sum
from .observations import Observations


def to_model(tree: Sum, sample: Observations) -> Model:
    """Each product of the outermost sum is a term."""
    unit, terms, coefficients, numbers = sample.target_unit, [], [], {}
    for position, product in enumerate(tree):
        descriptor = _descriptor(product, sample)
        terms.append(Term(descriptor))
        coefficients.append(product.coefficient * (descriptor.unit / unit).scale)
        if descriptor.unit.is_like(unit) and (number := exact_number(product.coefficient)):
            numbers[position] = number * conversion_factor(descriptor.unit.factor_to(unit))
    return Model(PLAIN.giving(unit), tuple(terms), np.array(coefficients), numbers)


def _descriptor(product: Product, sample: Observations) -> Descriptor:
    """The product without its coefficient."""
    powers: dict[Descriptor, Fraction] = dict(zip(sample.variables, map(exact, product.powers), strict=True))
    for factor in product.factors:
        base = _base(factor, sample)
        powers[base] = powers.get(base, Fraction()) + exact(factor.exponent)
    return multiplied(powers)


def _base(factor: Factor, sample: Observations) -> Descriptor:
    unit = DIMENSIONLESS if factor.function else _descriptor(factor.terms[0], sample).unit
    first, *others = sorted(factor.terms, key=lambda term: term.coefficient < 0)
    total = _scaled(first, sample, unit)
    for term in others:
        size = _scaled(term._replace(coefficient=abs(term.coefficient)), sample, unit)
        total = total + size if term.coefficient > 0 else total - size
    return sample.operators[factor.function](total) if factor.function else total


def _scaled(product: Product, sample: Observations, unit: Unit) -> Descriptor:
    """The product with its coefficient, as a quantity of the dimension of `unit`."""
    descriptor = _descriptor(product, sample)
    if not descriptor.unit.is_like(unit):
        own = unit / descriptor.unit
        coefficient: Descriptor = Number(product.coefficient / own.scale, own, True)
    elif (number := exact_number(product.coefficient)) == 1:
        return descriptor
    else:
        coefficient = as_descriptor(product.coefficient if number is None else number)
    return coefficient if descriptor == ONE else coefficient * descriptor
