"""Reads a loss function from a table of it, of n and k, or of the dielectric function."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from descriptors import Unit
from descriptors.arrays import Array
from formulab import TableError, read_table

from .constants import PHOTON
from .loss import LossFunction

# Each kind of axis: a unit of it, and the factor and power that give a photon's energy in eV.
_AXES = ((Unit.of(eV=1), 1.0, 1), (Unit.of(nm=1), PHOTON, -1), (Unit.of(nm=-1), PHOTON, 1))
_NAMES = {
    "elf": r"elf|(energy)?loss(function)?|im1(eps(ilon)?|ε)",
    "n": r"n|refractiveindex(n)?",
    "k": r"k|κ|kappa|extinction(coefficient)?(k)?",
    "eps1": r"(e|eps|epsilon|ε)1",
    "eps2": r"(e|eps|epsilon|ε)2",
}


def read_loss(source: str | Path | pd.DataFrame) -> LossFunction:
    """From a file or DataFrame with one column of energy, wavelength or wavenumber, with its unit.

    Beside it stands `elf`, or `n` and `k`, or `eps1` and `eps2`.
    """
    table = source if isinstance(source, pd.DataFrame) else read_table(source)
    axis, energies = _axis(table)
    found = _columns([header for header in table.columns if header != axis])

    def column(name: str) -> Array:
        return _numbers(table, found[name], axis, signed=name == "eps1")

    if "elf" in found:
        return LossFunction.of(energies, column("elf"))
    if "n" in found:
        return LossFunction.from_nk(energies, column("n"), column("k"))
    index = np.sqrt(column("eps1") + 1j * column("eps2"))
    return LossFunction.from_nk(energies, index.real, index.imag)


def _axis(table: pd.DataFrame) -> tuple[str, Array]:
    units = {header: re.search(r"\[(.+)\]$", str(header)) for header in table.columns}
    for goal, factor, power in _AXES:
        for header, text in units.items():
            if text and (unit := Unit.parse(text[1])).dimension == goal.dimension:
                values = _numbers(table, header, header, zero=power > 0)
                return header, factor * unit.convert(values, goal) ** power
    raise TableError(
        f"none of the columns {', '.join(map(str, table.columns))} is an energy or a wavelength with "
        "its unit; name one like 'loss [eV]' or 'wavelength [um]'"
    )


def _columns(headers: list[str]) -> dict[str, str]:
    """The headers of the first complete set of optical quantities."""
    found = {}
    for name, pattern in _NAMES.items():
        matches = [h for h in headers if re.fullmatch(pattern, re.sub(r"[\W_]", "", str(h).lower()))]
        if len(matches) > 1:
            raise TableError(f"the columns {' and '.join(matches)} could each be {name}; keep one")
        if matches:
            found[name] = matches[0]
    for needed in ({"elf"}, {"n", "k"}, {"eps1", "eps2"}):
        if needed <= found.keys():
            return {name: found[name] for name in needed}
    others = ", ".join(map(str, headers)) or "none"
    raise TableError(f"the table needs a column 'elf', or 'n' and 'k', or 'eps1' and 'eps2'; it has {others}")


def _numbers(table: pd.DataFrame, header: str, axis: str, signed: bool = False, zero: bool = True) -> Array:
    values = pd.to_numeric(table[header], errors="coerce").to_numpy(dtype=float)
    faults = {
        "is not a number": ~np.isfinite(values),
        "is negative": (values < 0) & (not signed),
        "is zero": (values == 0) & (not zero),
    }
    for fault, rows in faults.items():
        if rows.any():
            row = int(rows.argmax())
            raise TableError(
                f"'{header}' {fault} in data row {row + 1}, where {axis} is {table[axis].iloc[row]}"
            )
    return values
