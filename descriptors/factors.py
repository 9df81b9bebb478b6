"""A term as a product of powers: the normal form in which it is priced, tuned and taken apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from descriptors.operators import DIVIDE, MULTIPLY
from descriptors.tree import ONE, Call, Descriptor, Name, walk


def factors(descriptor: Descriptor) -> dict[Descriptor, Fraction]:
    """The bases and exponents. A root of a product stays whole, since its factors may be negative."""
    found: dict[Descriptor, Fraction] = defaultdict(Fraction)

    def collect(part: Descriptor, exponent: Fraction) -> None:
        if isinstance(part, Call) and not part.is_scaling:
            operator, inner = part.operator, part.arguments[0]
            if operator in (MULTIPLY, DIVIDE) and exponent.denominator == 1:
                collect(inner, exponent)
                return collect(part.arguments[1], exponent if operator is MULTIPLY else -exponent)
            # The root of an even power is an absolute value, not a power.
            if operator.exponent is not None and (
                exponent.denominator == 1 or operator.exponent.numerator % 2
            ):
                return collect(inner, exponent * operator.exponent)
        if part != ONE:
            found[part] += exponent

    collect(descriptor, Fraction(1))
    return {base: found[base] for base in sorted(found, key=sort_key) if found[base]}


def product_of_powers(powers: Mapping[Descriptor, Fraction]) -> Descriptor:
    above = [base**exponent for base, exponent in powers.items() if exponent > 0]
    below = [base**-exponent for base, exponent in powers.items() if exponent < 0]
    if above and below:
        return _balanced(above) / _balanced(below)
    return _balanced(above or [base**exponent for base, exponent in powers.items() if exponent] or [ONE])


def _balanced(parts: list[Descriptor]) -> Descriptor:
    half = len(parts) // 2
    return _balanced(parts[:half]) * _balanced(parts[half:]) if half else parts[0]


@lru_cache(maxsize=2**14)
def sort_key(descriptor: Descriptor) -> tuple[int, tuple[str, ...]]:
    """An order that depends on neither units nor the values of constants."""
    names = (
        part.operator.name if isinstance(part, Call) else part.name if isinstance(part, Name) else ""
        for part in walk(descriptor)
    )
    return descriptor.complexity, tuple(names)
