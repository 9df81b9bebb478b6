"""The price of a term: about the log of the number of descriptors that are as simple as it.

The best of N useless descriptors gains about ln N nats by chance, so a term has to gain more than that.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from descriptors.descriptor import ONE, Applied, Constant, Descriptor, Number
from descriptors.operators import LOG, Operator

# A term's coefficient, and the doubt that there is any such term.
TERM = 1.5
# The doubt that the inputs say anything at all. It is given to the constant as a head start.
ANY_TERM = 2.0
_LONE_LOG = 0.4
CONSTANT = 2.5
# With no penalty, this share of the price still makes the simpler of two equal fits win.
TIE_BREAK = 1e-3
_OPERATORS = {"*": 1.1, "/": 1.1, "+": 1.4, "-": 1.4}
_OTHER_OPERATOR = 2.0


def exponent_price(exponent: Fraction) -> float:
    """Each digit of an exponent costs ln 10."""
    if exponent in (0, 1):
        return 0.0
    size = 1.5 * math.log(max(1, abs(float(exponent))))
    return (
        0.7 + size + math.log(exponent.denominator) + 0.4 * (exponent < 0) + 0.4 * (exponent.denominator > 1)
    )


def operator_price(operator: Operator) -> float:
    if operator.exponent is not None:
        return exponent_price(operator.exponent)
    return _OPERATORS.get(operator.name, _OTHER_OPERATOR)


@dataclass(frozen=True)
class Prices:
    """Prices in a search that starts from `leaves`: the inputs, and the user's own descriptors.

    `count` is their number, where `leaves` holds some in more than one form.
    """

    leaves: frozenset[Descriptor]
    count: int = 0

    def of_descriptor(self, descriptor: Descriptor) -> float:
        return _price(self, descriptor)

    def of_term(self, descriptor: Descriptor) -> float:
        if isinstance(descriptor, Applied) and descriptor.operator is LOG:
            # On its own, a log is a power law's term, and the intercept takes up any scale inside it.
            (inner,) = descriptor.arguments
            inner = (
                inner.arguments[0]
                if isinstance(inner, Applied) and inner.is_scaling and inner.arguments[0].names
                else inner
            )
            return TERM + _LONE_LOG + self.of_descriptor(inner)
        return 0.0 if descriptor == ONE else TERM + self.of_descriptor(descriptor)


@lru_cache(maxsize=2**15)
def _price(prices: Prices, descriptor: Descriptor) -> float:
    if isinstance(descriptor, Constant):
        return CONSTANT
    if isinstance(descriptor, Number):
        return 0.5
    if descriptor in prices.leaves or not isinstance(descriptor, Applied):
        return math.log(max(2, prices.count or len(prices.leaves)))
    own = 0 if descriptor.is_scaling else operator_price(descriptor.operator)
    return own + sum(_price(prices, argument) for argument in descriptor.arguments)
