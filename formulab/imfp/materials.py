"""What is known about a material: bundled values, or a chemical formula and what the user adds."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any

import periodictable
from pyparsing import ParseBaseException

from formulab import FormulabError

from .constants import PLASMON

KINDS = ("element", "inorganic", "organic")
HEADERS = {
    "Z": "Z",
    "M": "M [g/mol]",
    "rho": "rho [g/cm^3]",
    "Nv": "Nv",
    "Eg": "Eg [eV]",
    "Ei": "Ei [eV]",
    "R": "R [pm]",
    "Ep": "Ep [eV]",
}
MAX_DENSITY = 30.0  # g/cm^3; osmium has 22.6
_NOBLE_GASES = (0, 2, 10, 18, 36, 54, 86)
_HEAVIEST = 92
_HALOGENS = {9, 17, 35, 53}
# PS, PVC and ITO all parse as chemical formulas, T being tritium. KOH and HCN are meant as such.
_ABBREVIATION = re.compile(r"P[A-Z]+|[A-GI-Z]{3,}")
_POLYMER = re.compile(r"-?[(\[](.+)[)\]]-?[nx]")


@dataclass(frozen=True)
class Material:
    """A material, in the units of `HEADERS`. Z, M, Nv and R are means per atom; None is unknown.

    Attributes:
        atoms: Each element's atomic number and share of the atoms.
        Ei: The Fermi energy of an element; the valence band's width plus the gap of a compound.
    """

    name: str
    atoms: tuple[tuple[int, float], ...]
    kind: str
    Z: float
    M: float
    Nv: float
    rho: float | None = None
    Eg: float | None = None
    Ei: float | None = None
    R: float | None = None

    @property
    def Ep(self) -> float | None:
        """The plasmon energy of the valence electrons."""
        return None if self.rho is None else PLASMON * math.sqrt(self.Nv * self.rho / self.M)

    @property
    def fermi(self) -> float | None:
        """The Fermi energy, or an insulator's valence band width."""
        if self.Ei is None or len(self.atoms) == 1:
            return self.Ei
        return None if self.Eg is None else self.Ei - self.Eg

    @property
    def properties(self) -> dict[str, float]:
        """The known ones among `HEADERS`, by name."""
        return {name: value for name in HEADERS if (value := getattr(self, name)) is not None}

    def mean(self, of_atomic_number: Callable[[int], Any]) -> Any:
        """The mean of a function over the atoms."""
        return sum(share * of_atomic_number(number) for number, share in self.atoms)


def material(
    name: str,
    *,
    density: float | None = None,
    gap: float | None = None,
    ei: float | None = None,
    valence: float | None = None,
    kind: str | None = None,
) -> Material:
    """A bundled material, or any chemical formula. What is given replaces the bundled value.

    Args:
        density: In g/cm^3.
        gap: The band gap in eV; 0 for a conductor.
        ei: `Material.Ei` in eV, which only TPP-LASSO-S needs.
        valence: Valence electrons per atom, in place of the usual count.
        kind: One of `KINDS`. By default a formula with both C and H, or of C and halogens, is organic.
    """
    check_number("the density", density, "g/cm^3", most=MAX_DENSITY)
    check_number("the band gap", gap, "eV", most=25, zero=True)
    check_number("Ei", ei, "eV", most=100)
    check_number("the valence", valence, "electrons per atom", most=32)
    if kind not in (None, *KINDS):
        raise FormulabError(f"the kind must be one of {', '.join(KINDS)}, not {kind!r}")
    name = name.strip()
    if row := bundled_materials().get(name):
        known: dict[str, Any] = {key: float(row[header]) for key, header in HEADERS.items() if key != "Ep"}
        found = replace(_from_formula(row["formula"]), name=name, **known)
    else:
        _refuse_ambiguous(name)
        found = _from_formula(name)
        forms = [key for key, row in bundled_materials().items() if row["formula"] == name]
        if forms and density is None:
            raise FormulabError(f"which {name}? Name one of {', '.join(forms)}, or give its density and gap")
    given: dict[str, Any] = {"rho": density, "Eg": gap, "Ei": ei, "Nv": valence, "kind": kind}
    return replace(found, **{key: value for key, value in given.items() if value is not None})


@cache
def bundled_materials() -> dict[str, dict[str, str]]:
    with (files("formulab.data") / "materials.csv").open(encoding="utf-8") as file:
        return {row["material"]: row for row in csv.DictReader(file)}


def check_number(what: str, value: float | None, unit: str, *, most: float, zero: bool = False) -> None:
    if value is not None and not (0 < value <= most or (zero and value == 0)):
        least = "0 or more" if zero else "above 0"
        raise FormulabError(f"{what} must be {least} and at most {most:g} {unit}, not {value:g}")


def valence_electrons(number: int) -> int:
    """s and p electrons for the main groups, s and d for transition metals, and 9 for the lanthanides."""
    if 57 <= number <= 71:
        return 9
    outer = number - max(core for core in _NOBLE_GASES if core < number)
    if 72 <= number <= 86:
        outer -= 14
    return outer - 10 if outer > 12 else outer


def _refuse_ambiguous(name: str) -> None:
    """A name in capitals may spell a compound that nobody meant, as SI spells sulfur iodide."""
    compound = "For a compound of just these letters, write a count, as in C1O1"
    for known in bundled_materials():
        if name == known.upper():
            raise FormulabError(f"did you mean {known}? {compound}")
    if _ABBREVIATION.fullmatch(name):
        raise FormulabError(
            f"{name} looks like an abbreviation. Give the chemical formula, or a polymer's repeat unit "
            f"such as C8H8, with the density and the gap. {compound}"
        )


def _kind(numbers: set[int]) -> str:
    if len(numbers) == 1:
        return "element"
    return "organic" if 6 in numbers and (1 in numbers or numbers <= {6, *_HALOGENS}) else "inorganic"


def _from_formula(text: str) -> Material:
    polymer = _POLYMER.fullmatch(text)
    try:
        formula = periodictable.formula(polymer[1] if polymer else text)
    except (ParseBaseException, ValueError, KeyError, ZeroDivisionError):
        formula = None
    if formula is None or not formula.mass > 0 or "@" in text:
        names = {name.lower(): name for name in bundled_materials()}
        close = get_close_matches(text.lower(), names, n=1)
        hint = f"; did you mean {names[close[0]]}?" if close else ""
        raise FormulabError(f"{text!r} is neither a bundled material nor a chemical formula like Si3N4{hint}")
    total = sum(formula.atoms.values())
    shares: dict[int, float] = {}
    for atom, count in formula.atoms.items():
        if not 1 <= atom.number <= _HEAVIEST:
            raise FormulabError(f"{text} holds {atom}; only the elements from H to U are covered")
        if count:
            shares[atom.number] = shares.get(atom.number, 0) + count / total
    return Material(
        name=text,
        atoms=tuple(sorted(shares.items())),
        kind=_kind(set(shares)),
        Z=sum(share * number for number, share in shares.items()),
        M=formula.mass / total,
        Nv=sum(share * valence_electrons(number) for number, share in shares.items()),
    )
