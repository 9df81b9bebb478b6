"""Units as products of named symbols with exact exponents."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from .errors import DimensionError, UnitError
from .notation import as_latex, as_text
from .spelling import MAX_EXPONENT, read_unit
from .symbols import OWN, listed, meaning

Powers: TypeAlias = tuple[tuple[str, Fraction], ...]

_STEPS = {"°C": "K", "°F": "°R"}


def exact(number: float | Fraction) -> Fraction:
    """The fraction that a number was written as: 0.1 is 1/10, and 1/3 is 1/3."""
    return number if isinstance(number, Fraction) else Fraction(float(number)).limit_denominator(10**6)


def _collect(powers: Iterable[tuple[str, float | Fraction]]) -> Powers:
    total: dict[str, Fraction] = {}
    for name, exponent in powers:
        # Adding fractions is slow, and a pool multiplies thousands of units.
        total[name] = total[name] + exact(exponent) if name in total else exact(exponent)
    return tuple(sorted((name, exponent) for name, exponent in total.items() if exponent))


def _product(powers: Iterable[tuple[str, float | Fraction]]) -> Unit:
    """Among other symbols, or to a power, a degree Celsius or Fahrenheit is a temperature difference."""
    collected = _collect(powers)
    if [exponent for _, exponent in collected] != [1] and any(name in _STEPS for name, _ in collected):
        collected = _collect((_STEPS.get(name, name), exponent) for name, exponent in collected)
    return Unit(collected)


@lru_cache(maxsize=4096)
def _parse(text: str) -> Unit:
    unit = _product(read_unit(text))
    digits = sum(abs(power * math.log10(meaning(symbol).scale)) for symbol, power in unit.powers)
    if digits > 300 or any(abs(power) > MAX_EXPONENT for _, power in unit.powers):
        raise UnitError(f"the unit '{text}' is too large or too small to compute with")
    return unit


@dataclass(frozen=True)
class Unit:
    """A product of symbols such as `g` and `cm`, each with an exact exponent."""

    powers: Powers = ()

    @staticmethod
    def of(**exponents: float | Fraction) -> Unit:
        """`Unit.of(g=1, cm=-3)`. The symbols are trusted, so pint is not loaded."""
        return _product((listed(name) or name, exponent) for name, exponent in exponents.items())

    @staticmethod
    def own(name: str) -> Unit:
        """A dimension of the user's own, which converts to nothing. It is written `own_name`."""
        symbol = "own_" + "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name)))
        if not OWN.fullmatch(symbol) or not symbol.isidentifier():
            raise UnitError(f"a unit of your own needs a name of 1 to 50 letters or digits, not '{name:.60}'")
        return Unit.of(**{symbol: 1})

    @staticmethod
    def parse(text: str | Unit) -> Unit:
        """The unit that a scientist means by `text`."""
        return text if isinstance(text, Unit) else _parse(text)

    @cached_property
    def dimension(self) -> Powers:
        return _collect(
            (base, exact(power) * exponent)
            for symbol, exponent in self.powers
            for base, power in meaning(symbol).dimension.items()
        )

    @cached_property
    def scale(self) -> float:
        """The size of this unit in SI base units."""
        try:
            return math.prod(meaning(symbol).scale ** float(exponent) for symbol, exponent in self.powers)
        except OverflowError:
            # A search can reach eV^-20. What would need converting to or from it is then undefined.
            return math.inf

    @property
    def offset(self) -> float:
        """Where this unit's zero lies, in SI base units: 273.15 for degrees Celsius."""
        alone = len(self.powers) == 1 and self.powers[0][1] == 1
        return meaning(self.powers[0][0]).offset if alone else 0.0

    @property
    def absolute(self) -> Unit:
        """The unit in which products make sense: kelvin for Celsius and Fahrenheit, else this one."""
        return Unit.of(K=1) if self.offset else self

    @property
    def difference(self) -> Unit:
        """The unit of a difference of two readings: K for Celsius and °R for Fahrenheit, else this one."""
        return _product((_STEPS.get(symbol, symbol), power) for symbol, power in self.powers)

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
        return _product(self.powers + other.powers)

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float | Fraction) -> Unit:
        fraction = exact(exponent)
        return _product((symbol, power * fraction) for symbol, power in self.powers)

    def __str__(self) -> str:
        """Such as `J/(mol K)`. It parses back to an equal unit."""
        return as_text(self.powers)

    def latex(self) -> str:
        """For math mode, with no package needed. Empty without a unit."""
        return as_latex(self.powers)


DIMENSIONLESS = Unit()
