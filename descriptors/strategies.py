"""Hypothesis strategies for units, descriptors and tables, to test rules of one's own."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from .arrays import Array
from .grammar import DEFAULT_OPERATORS
from .operators import Operator, signature
from .tree import Descriptor, Name, variable
from .units import DIMENSIONLESS, Unit

# The symbols of a family measure one quantity.
_FAMILIES = (
    ("m", "cm", "nm", "Å"),
    ("s", "ms", "min"),
    ("kg", "g"),
    ("J", "eV", "kJ"),
    ("K", "mK", "°R"),
    ("mol", "mmol"),
    ("%", "deg", "rad"),
)
_TEMPERATURES = tuple(Unit.of(**{symbol: 1}) for symbol in ("K", "°C", "°F"))
_EXPONENTS = tuple(map(Fraction, ("1", "-1", "2", "-2", "3", "1/2", "-1/3", "1/5")))


class Table(NamedTuple):
    """Variables, and a column of readings for each."""

    variables: tuple[Name, ...]
    columns: dict[str, Array]

    def converted(self, units: Sequence[Unit]) -> Table:
        """The same quantities, read in `units`."""
        pairs = list(zip(self.variables, units, strict=True))
        return Table(
            tuple(variable(old.name, unit) for old, unit in pairs),
            {old.name: old.column_unit.convert(self.columns[old.name], unit) for old, unit in pairs},
        )


@st.composite
def units(draw: st.DrawFn, max_symbols: int = 3) -> Unit:
    """Products of symbols with whole and fractional exponents; also no unit, Celsius and Fahrenheit."""
    if draw(st.integers(0, 7)) == 7:
        return draw(st.sampled_from(_TEMPERATURES))
    families = draw(st.lists(st.sampled_from(_FAMILIES), max_size=max_symbols, unique=True))
    return Unit.of(
        **{draw(st.sampled_from(family)): draw(st.sampled_from(_EXPONENTS)) for family in families}
    )


@st.composite
def units_like(draw: st.DrawFn, unit: str | Unit) -> Unit:
    """Units of the same dimension as `unit`, mostly of another size."""
    unit = Unit.parse(unit)
    if unit in _TEMPERATURES:
        return draw(st.sampled_from(_TEMPERATURES))
    alike = Unit.of(**{"10": draw(st.sampled_from((1, -2, 0)))})
    for symbol, exponent in unit.powers:
        family = next((family for family in _FAMILIES if symbol in family), (symbol,))
        alike *= Unit.of(**{draw(st.sampled_from(family)): exponent})
    return alike


@st.composite
def variables(draw: st.DrawFn, min_size: int = 2, max_size: int = 4) -> tuple[Name, ...]:
    """Variables x0, x1... Some share a dimension and some have none, so that sums and functions exist."""
    chosen: list[Unit] = []
    for _ in range(draw(st.integers(min_size, max_size))):
        like_earlier = [units_like(unit) for unit in chosen[-1:]]
        chosen.append(draw(st.one_of(units(2), *like_earlier, st.just(DIMENSIONLESS))))
    return tuple(variable(f"x{position}", unit) for position, unit in enumerate(chosen))


@st.composite
def tables(draw: st.DrawFn, of: Sequence[Name] | None = None, rows: int = 12, positive: bool = True) -> Table:
    """Unrelated columns for the variables `of`, or for drawn ones.

    Quantities of one dimension have like sizes in whatever unit, so that no sum loses a term to rounding.
    """
    chosen = tuple(draw(variables()) if of is None else of)
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    # A temperature is some hundred kelvin, so that its reading in Celsius keeps its digits.
    sizes = {(): 1.0, Unit.of(K=1).dimension: 300.0}
    columns = {}
    for member in chosen:
        size = sizes.setdefault(member.unit.dimension, member.unit.scale) / member.unit.scale
        values = size * random.uniform(0.3, 3, rows) * (1 if positive else random.choice([-1, 1], rows))
        columns[member.name] = member.unit.convert(values, member.column_unit)
    return Table(chosen, columns)


@st.composite
def descriptors(
    draw: st.DrawFn,
    of: Sequence[Descriptor] | None = None,
    operators: Sequence[Operator] = DEFAULT_OPERATORS,
    max_steps: int = 4,
) -> Descriptor:
    """Lawful descriptors, built from `of` or from drawn variables. They may be undefined on a table."""
    built = list(draw(variables()) if of is None else of)
    newest = draw(st.sampled_from(built))
    for _ in range(draw(st.integers(1, max_steps))):
        others = [draw(st.sampled_from(built)) for _ in range(max(rule.arity for rule in operators) - 1)]
        arguments = draw(st.permutations([newest, *others]))
        lawful = [rule for rule in operators if signature(rule, *(a.unit for a in arguments[: rule.arity]))]
        if lawful:
            operator = draw(st.sampled_from(lawful))
            newest = operator(*arguments[: operator.arity])
            built.append(newest)
    return newest
