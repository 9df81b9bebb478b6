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
from .registry import meaning
from .spelling import MAX_EXPONENT, read_unit
from .symbols import OWN, listed

Powers: TypeAlias = tuple[tuple[str, Fraction], ...]

_STEPS = {"°C": "K", "°F": "°R"}
_ROTATION = {"radian", "turn", "cycle"}
# What a ratio of like quantities, such as mg/g, is a share by.
_SHARES: dict[object, str] = {
    (("[mass]", 1),): "by_mass",
    (("[substance]", 1),): "by_amount",
    (("[length]", 3),): "by_volume",
}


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
def _parse(text: str, literal: bool) -> Unit:
    unit = _product(read_unit(text, literal))
    # No symbol is beyond 10^±75, so the usual units need no registry to be read.
    if sum(abs(power) for _, power in unit.powers) > 4:
        digits = sum(abs(power * math.log10(meaning(symbol).scale)) for symbol, power in unit.powers)
        if digits > 300 or any(abs(power) > MAX_EXPONENT for _, power in unit.powers):
            raise UnitError(f"the unit '{text}' is too large or too small to compute with")
    return unit


def _exchanged(ours: dict[str, Fraction], theirs: dict[str, Fraction]) -> dict[str, Fraction]:
    """The marks of the quotient, if a conversion would put one mark in the place of another."""
    left = dict(_collect([*ours.items(), *((mark, -power) for mark, power in theirs.items())]))
    return left if ours and theirs and left and min(left.values()) < 0 < max(left.values()) else {}


@dataclass(frozen=True)
class Unit:
    """A product of symbols such as `g` and `cm`, each with an exact exponent."""

    powers: Powers = ()

    @staticmethod
    def of(**exponents: float | Fraction) -> Unit:
        """`Unit.of(g=1, cm=-3)`. The symbols are trusted and not read as spellings."""
        return _product((listed(name) or name, exponent) for name, exponent in exponents.items())

    @staticmethod
    def own(name: str) -> Unit:
        """A dimension of the user's own, which converts to nothing. It is written `own_name`."""
        symbol = "own_" + "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name)))
        if not OWN.fullmatch(symbol) or not symbol.isidentifier():
            raise UnitError(f"a unit of your own needs a name of 1 to 50 letters or digits, not '{name:.60}'")
        return Unit.of(**{symbol: 1})

    @staticmethod
    def parse(text: str | Unit, literal: bool = False) -> Unit:
        """The unit that a scientist means by `text`; if `literal`, the one that it spells."""
        return text if isinstance(text, Unit) else _parse(text, literal)

    @cached_property
    def dimension(self) -> Powers:
        """pint's dimensionality, with exact exponents: to pint, m^0.1 m^0.2 is not m^0.3."""
        return self._expanded("dimension")

    @cached_property
    def rotation(self) -> dict[str, Fraction]:
        """The exponents of `radian`, `turn` and `cycle`, which no dimension shows. Hz s is a bare number."""
        shown = _ROTATION if self.dimension else _ROTATION - {"cycle"}
        return {mark: power for mark, power in self._expanded("marks") if mark in shown}

    @cached_property
    def basis(self) -> dict[str, Fraction]:
        """The exponents of what is counted or what a share is by, such as `atom` in eV/atom."""
        marks = {mark: power for mark, power in self._expanded("marks") if mark not in {*_ROTATION, "count"}}
        if marks or self.dimension:
            return marks
        above = Unit(tuple(power for power in self.powers if power[1] > 0)).dimension
        return {_SHARES[above]: Fraction(1)} if above in _SHARES else {}

    def _expanded(self, part: str) -> Powers:
        return _collect(
            (base, exact(power) * exponent)
            for symbol, exponent in self.powers
            for base, power in getattr(meaning(symbol), part).items()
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
        alone = len(self.powers) == 1 and self.powers[0][0] in _STEPS
        return meaning(self.powers[0][0]).offset if alone else 0.0

    @property
    def absolute(self) -> Unit:
        """The unit in which products make sense: kelvin for Celsius and Fahrenheit, else this one."""
        return Unit.of(K=1) if self.offset else self

    @property
    def difference(self) -> Unit:
        """The unit of a difference of two readings: K for Celsius and °R for Fahrenheit, else this one."""
        return _product((_STEPS.get(symbol, symbol), power) for symbol, power in self.powers)

    def is_like(self, other: Unit) -> bool:
        """Whether the two measure one thing, so that they may be added and `factor_to` has an answer."""
        return self == other or (self.dimension == other.dimension and not self._difference_in_kind(other))

    def _difference_in_kind(self, other: Unit) -> str:
        if _exchanged(self.basis, other.basis):
            return "they count different things, and the factor depends on the material"
        if "radian" in _exchanged(self.rotation, other.rotation):
            return "one counts turns or cycles and the other is an angle, so a factor of 2 pi is in doubt"
        return ""

    def factor_to(self, other: Unit) -> float:
        """What a difference in this unit is multiplied by to be in `other`: the ratio of their scales."""
        if self == other:
            return 1.0
        if self.dimension != other.dimension:
            raise DimensionError(f"cannot convert [{self}] to [{other}]")
        if reason := self._difference_in_kind(other):
            raise DimensionError(f"cannot convert [{self}] to [{other}]: {reason}")
        return float(f"{(self / other).scale:.15g}")

    def convert(self, values: Any, to: Unit) -> Any:
        """Readings in this unit as readings in `to`, offsets included.

        A turn becomes 2 pi radians here, but not in `factor_to`: an equation may hold its own 2 pi already.
        """
        if self == to:
            return values
        marks = _exchanged(self.rotation, to.rotation)
        if marks.keys() == {"turn", "radian"} and not sum(marks.values()):
            in_radians = self * Unit.of(rad=1, rev=-1) ** marks["turn"]
            return in_radians.convert(values * math.tau ** float(marks["turn"]), to)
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
