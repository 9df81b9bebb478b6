"""Units as products of named symbols with exact exponents.

pint says what each symbol means, and is imported only when that is first needed.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeAlias

from .errors import DimensionError

Powers: TypeAlias = tuple[tuple[str, Fraction], ...]


def exact(number: float | Fraction) -> Fraction:
    """The fraction that a number was written as: 0.1 is 1/10, and 1/3 is 1/3."""
    return number if isinstance(number, Fraction) else Fraction(float(number)).limit_denominator(10**6)


def _collect(powers: Iterable[tuple[str, float | Fraction]]) -> Powers:
    total: dict[str, Fraction] = defaultdict(Fraction)
    for name, exponent in powers:
        total[name] += exact(exponent)
    return tuple(sorted((name, exponent) for name, exponent in total.items() if exponent))


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry()


class _Meaning(NamedTuple):
    dimension: Powers
    scale: float
    offset: float


@cache
def _meaning(symbol: str) -> _Meaning:
    zero, one = (registry().Quantity(value, symbol).to_base_units() for value in (0.0, 1.0))
    return _Meaning(_collect(one.dimensionality.items()), one.magnitude - zero.magnitude, zero.magnitude)


@dataclass(frozen=True)
class Unit:
    """A product of symbols such as `g` and `cm`, each with an exact exponent."""

    powers: Powers = ()

    @staticmethod
    def of(**exponents: float | Fraction) -> Unit:
        """`Unit.of(g=1, cm=-3)`. The symbols are trusted, so pint is not loaded."""
        return Unit(_collect(exponents.items()))

    @staticmethod
    def parse(text: str | Unit) -> Unit:
        """The unit that a scientist means by `text`."""
        if isinstance(text, Unit):
            return text
        parsed = registry().parse_units_as_container(text)
        return Unit(_collect((registry().get_symbol(name), power) for name, power in parsed.items()))

    @cached_property
    def dimension(self) -> Powers:
        return _collect(
            (base, power * exponent)
            for symbol, exponent in self.powers
            for base, power in _meaning(symbol).dimension
        )

    @cached_property
    def scale(self) -> float:
        """The size of this unit in SI base units."""
        return math.prod(_meaning(symbol).scale ** float(exponent) for symbol, exponent in self.powers)

    @property
    def offset(self) -> float:
        """Where this unit's zero lies, in SI base units: 273.15 for degrees Celsius."""
        alone = len(self.powers) == 1 and self.powers[0][1] == 1
        return _meaning(self.powers[0][0]).offset if alone else 0.0

    @property
    def absolute(self) -> Unit:
        """The unit in which products make sense: kelvin for Celsius and Fahrenheit, else this one."""
        return Unit.of(K=1) if self.offset else self

    def factor_to(self, other: Unit) -> float:
        """What a difference in this unit is multiplied by to be in `other`."""
        if self == other:
            return 1.0
        if self.dimension != other.dimension:
            raise DimensionError(f"cannot convert [{self}] to [{other}]")
        return float(f"{(self / other).scale:.15g}")

    def convert(self, values: Any, to: Unit) -> Any:
        """Readings in this unit as readings in `to`, offsets included."""
        if self == to:
            return values
        return values * self.factor_to(to) + (self.offset - to.offset) / to.scale

    @cached_property
    def _hash(self) -> int:
        return hash(self.powers)

    def __hash__(self) -> int:
        # Units key the caches of a pool, and fractions are slow to hash.
        return self._hash

    def __reduce__(self) -> tuple[type[Unit], tuple[Powers]]:
        # A cached hash does not hold in another process.
        return Unit, (self.powers,)

    def __mul__(self, other: Unit) -> Unit:
        return Unit(_collect(self.powers + other.powers))

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float | Fraction) -> Unit:
        return Unit(_collect((symbol, power * exact(exponent)) for symbol, power in self.powers))

    def __str__(self) -> str:
        return " ".join(symbol if power == 1 else f"{symbol}^({power})" for symbol, power in self.powers)


DIMENSIONLESS = Unit()
