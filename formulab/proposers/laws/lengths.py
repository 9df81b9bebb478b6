"""The prices of `judging` on the normal form, in which a law is priced many times as it is rewritten."""

from __future__ import annotations

import math
from functools import lru_cache

from descriptors.arrays import Array
from descriptors.operators import EXP, MULTIPLY, power

from ...judging.pure_numbers import number_price
from ...tuning import TUNING
from .normal_form import Product, Sum
from .observations import Observations

FITTED, WITH_UNIT = TUNING.law_constant, TUNING.law_constant + TUNING.law_unit
FUNCTION, JOIN = EXP.price, MULTIPLY.price


@lru_cache(maxsize=4096)
def power_price(exponent: float) -> float:
    return power(abs(exponent)).price


def input_price(sample: Observations) -> float:
    """What it costs to name an input, and to multiply or divide by it."""
    return math.log(max(2, sample.inputs)) + JOIN


def left_open(sample: Observations) -> float:
    """The share of a product's powers that are still to be chosen once its dimension is given."""
    return (sample.inputs - sample.rank + 0.5) / (sample.inputs + 0.5)


def _product_price(product: Product, sample: Observations, wanted: Array, is_bound: bool) -> float:
    price = sum(input_price(sample) + power_price(power) for power in product.powers if power)
    if is_pure := sample.is_pure(product, wanted):
        number = number_price(product.coefficient)
        price *= left_open(sample) if is_bound else 1
        price += min(number, FITTED - 0.5) if number < math.inf else FITTED
    else:
        price += WITH_UNIT
    for factor in product.factors:
        price += (sample.operators[factor.function].price if factor.function else 0) + power_price(
            factor.exponent
        )
        price += sum_price(factor.terms, sample, sample.inside(factor), is_pure or bool(factor.function))
    return price


def sum_price(terms: Sum, sample: Observations, wanted: Array, is_bound: bool = True) -> float:
    """Unless it `is_bound` by the units, the first term may have any dimension, and sets that of the rest."""
    prices = (_product_price(term, sample, wanted, is_bound or at > 0) for at, term in enumerate(terms))
    return JOIN * (len(terms) - 1) + sum(prices)


def law_price(tree: Sum, sample: Observations) -> float:
    """A sum of descriptors gets its intercept for nothing, so a law gets one constant for nothing too."""
    return max(0.0, sum_price(tree, sample, sample.target_dimension) - WITH_UNIT)
