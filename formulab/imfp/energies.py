"""Electrons' kinetic energies, as users give them."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError, LimitError

MAX_ENERGY = 1e6  # eV
MAX_POINTS = 2000  # in a range
DEFAULT_POINTS = 25
# The K-alpha lines, Ag and Zr L-alpha, and the two helium lines, in eV.
SOURCES = {
    "Mg": 1253.6,
    "Al": 1486.6,
    "Zr": 2042.4,
    "Ag": 2984.3,
    "Ti": 4510.9,
    "Cr": 5414.8,
    "Cu": 8047.8,
    "Ga": 9251.7,
    "HeI": 21.22,
    "HeII": 40.81,
}


def checked_energies(energies: ArrayLike) -> Array:
    """A number or a list of them, in eV, as a flat array."""
    values = np.atleast_1d(np.asarray(energies, dtype=float))
    if values.ndim > 1 or not values.size:
        raise FormulabError("the energies must be one number or a flat list of numbers")
    if not (values > 0).all():
        raise FormulabError(f"an energy must be above 0 eV, not {values[~(values > 0)][0]:g}")
    if values.max() > MAX_ENERGY:
        raise LimitError(f"the energy {values.max():g} eV is past the limit of 1 MeV")
    return values


def kinetic_energy(source: str | float, binding: ArrayLike) -> Array:
    """The photon's energy less the binding energies, in eV. `source` is one of `SOURCES`, or that energy."""
    photon, binding = _photon_energy(str(source)), np.atleast_1d(np.asarray(binding, dtype=float))
    if (bad := ~((binding >= 0) & (binding < photon))).any():
        raise FormulabError(
            f"a binding energy must be from 0 to under the photon's {photon:g} eV, not {binding[bad][0]:g}"
        )
    return checked_energies(np.round(photon - binding, 6))


def _photon_energy(source: str) -> float:
    text = re.sub(r"[\s_-]", "", source.lower()).replace("alpha", "a").replace("α", "a")
    for name, energy in SOURCES.items():
        line = "la" if name in ("Zr", "Ag") else "a" if name.startswith("He") else "ka"
        if text in (name.lower(), name.lower() + line):
            return energy
    try:
        return float(source)
    except ValueError:
        raise FormulabError(
            f"there is no source {source!r}; give the photon's energy in eV, or one of {', '.join(SOURCES)}"
        ) from None


def parse_energies(text: str) -> Array:
    """Reads `100,1486.6`, and `50:2000` or `50:2000:40` for energies in equal ratios."""
    return np.concatenate([_parse_part(part) for part in text.split(",")])


def _parse_part(text: str) -> Array:
    try:
        numbers = [float(number) for number in text.split(":", 2)]
    except ValueError:
        raise FormulabError(
            f"cannot read the energy {text!r}; give eV as 1000, as 100,500,1000 or as FIRST:LAST[:COUNT]"
        ) from None
    ends = checked_energies(numbers[:2])
    if len(numbers) == 1:
        return ends
    count = numbers[2] if len(numbers) == 3 else DEFAULT_POINTS
    if count not in range(2, MAX_POINTS + 1):
        raise FormulabError(f"the count in {text!r} must be a whole number from 2 to {MAX_POINTS}")
    between = np.geomspace(ends[0], ends[1], int(count))[1:-1]
    return np.array([ends[0], *(float(f"{energy:.5g}") for energy in between), ends[1]])
