"""What each symbol means, according to one pint registry: pint's definitions, and then ours.

Loading it takes as long as importing sympy, so it waits until a dimension or a size is asked for.
"""

from __future__ import annotations

import math
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from .symbols import OWN, listed

# The symbols that are no names to pint.
_NAMES = {
    "10": "ten",
    "wt%": "weight_percent",
    "at%": "atomic_percent",
    "mol%": "mole_percent",
    "vol%": "volume_percent",
    "f.u.": "formula_unit",
    "a.u.": "arbitrary_unit",
    "μB": "bohr_magneton",
}


class Meaning(NamedTuple):
    """A reading x is `scale * x + offset` in SI base units.

    `marks` are the root units without a dimension, such as `radian`, `atom` and `by_mass`.
    """

    dimension: dict[str, float]
    marks: dict[str, float]
    scale: float
    offset: float


@cache
def registry() -> Any:
    import pint

    # Started empty, pint resolves a unit at its first use, when our definitions have replaced its own.
    units: Any = pint.UnitRegistry(None, on_redefinition="ignore")
    for package, name in (("pint", "default_en.txt"), ("descriptors", "definitions.txt")):
        units.load_definitions(str(files(package) / name))
    return units


@cache
def meaning(symbol: str) -> Meaning:
    units = registry()
    if OWN.fullmatch(symbol):
        units.define(f"{symbol} = [{symbol}]")
    name = units.get_name(_NAMES.get(symbol, symbol))
    unit = units.UnitsContainer({name: 1})
    size, roots = units.get_root_units(unit, check_nonmult=False)
    dimension = dict(units.get_dimensionality(unit))
    marks = units.Quantity(1, roots).unit_items()
    return Meaning(
        dimension,
        {root: power for root, power in marks if not units.get_dimensionality(root)},
        # pint's root is the gram.
        _without_noise(size / 1000 ** dimension.get("[mass]", 0)),
        _without_noise(units.Quantity(0.0, unit).to_root_units().magnitude),
    )


def _without_noise(number: float) -> float:
    """pint's litre is 0.0010000000000000002 m³."""
    short = float(f"{number:.12g}")
    return short if math.isclose(short, number, rel_tol=2e-15) else number


def pint_name(word: str) -> str | None:
    """pint's name for a unit that is written out, such as `kilometres`."""
    if len(word) < 4 or word == "mass" or not word.isascii() or not word.replace("_", "").isalpha():
        return None
    for spelling in (word, word.lower()):
        for prefix, name, _ in registry().parse_unit_name(spelling):
            if spelling.startswith(prefix) and is_multiple(prefix + name):
                return prefix + name
    return None


def is_multiple(name: str) -> bool:
    """Whether pint knows `name` as a multiple of its root units, without an offset or a logarithm."""
    try:
        found = meaning(name)
    except (TypeError, AttributeError):  # What pint's errors derive from, as for a prefix on Celsius.
        return False
    return found.offset == 0 and found.scale > 0


def symbol_of(name: str) -> str:
    """The listed symbol for one of pint's names, unless it means something else here, as `pH` does."""
    short = listed(name) or listed(registry().get_symbol(name))
    return short if short and meaning(short) == meaning(name) else name
