"""The properties of an element, from the packages periodictable and chemicals."""

from __future__ import annotations

import math
from functools import cache

import periodictable
from chemicals.elements import periodic_table

_LANTHANIDES = range(57, 72)


@cache
def element(symbol: str) -> dict[str, float]:
    """By the keys of `properties.ELEMENTAL`, in their units. NaN where nothing is known."""
    atom = getattr(periodictable, symbol)
    number, record = atom.number, periodic_table[atom.number]
    electronegativity = record.elneg
    if electronegativity is None and number in _LANTHANIDES:
        # The table lacks Pm, Eu, Tb and Yb, and the series is smooth.
        electronegativity = sum(periodic_table[number + step].elneg or math.nan for step in (-1, 1)) / 2
    group = record.group or 3
    known = {
        "Z": number,
        "m": atom.mass,
        "r": atom.covalent_radius,
        "chi": electronegativity,
        "IE": record.ionization,
        "Nv": min(number, group if group <= 12 else group - 10),
    }
    return {key: math.nan if value is None else float(value) for key, value in known.items()}
