"""What is known about a material: bundled values, or a chemical formula and what the user adds."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from formulab import FormulabError
from formulab.chemistry.composition import Composition, CompositionError, parse_composition

from . import catalogue
from .constants import PLASMON
from .kinds import KINDS, kind_of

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
# PVP, YBCO and BCN all parse as chemical formulas. KOH and HCN are meant as such.
_ABBREVIATION = re.compile(r"P[A-Z]+|[A-GI-Z]{3,}")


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
    total_valence: float | None = None,
    kind: str | None = None,
) -> Material:
    """A bundled material, or any chemical formula. What is given replaces the bundled value.

    Args:
        density: In g/cm^3.
        gap: The band gap in eV; 0 for a conductor.
        ei: `Material.Ei` in eV, which TPP-LASSO-S and the Gaussian process need.
        valence: Valence electrons per atom, in place of the usual count.
        total_valence: The same for the whole chemical formula, as NIST counts them.
        kind: One of `KINDS`, in place of the one that the composition suggests.
    """
    check_number("the density", density, "g/cm^3", most=MAX_DENSITY)
    check_number("the band gap", gap, "eV", most=25, zero=True)
    check_number("Ei", ei, "eV", most=100)
    if kind not in (None, *KINDS):
        raise FormulabError(f"the kind must be one of {', '.join(KINDS)}, not {kind!r}")
    name = name.strip()
    row = catalogue.find(name)
    composition = parse_composition(row["formula"]) if row else _composition(name)
    found = _from_composition(name, composition)
    if row:
        found = replace(found, name=row["material"], **_bundled_values(row, len(found.atoms) == 1))
    elif density is None:
        _refuse_unnamed_form(name)
    valence = _valence_per_atom(found, composition.size, valence, total_valence)
    given: dict[str, Any] = {"rho": density, "Eg": gap, "Ei": ei, "Nv": valence, "kind": kind}
    return replace(found, **{key: value for key, value in given.items() if value is not None})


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


def _bundled_values(row: catalogue.Row, is_element: bool) -> dict[str, Any]:
    known = {key: float(row[header]) for key, header in HEADERS.items() if header in row and key != "Ep"}
    if band := row.get("band [eV]"):
        known["Ei"] = float(band) + (0 if is_element else known["Eg"])
    return known


def _valence_per_atom(found: Material, size: float, each: float | None, total: float | None) -> float | None:
    if each is not None and total is not None:
        raise FormulabError("give the valence electrons per atom or in total, not both")
    if each is not None and size > 1.001 and each > found.Nv * math.sqrt(size):
        raise FormulabError(
            f"the valence counts electrons per atom, of which {found.name} usually has {found.Nv:.4g}. "
            f"{each:g} is nearer to its count per molecule, {found.Nv * size:.3g}; give that count as "
            "--total-valence, or total_valence= in Python"
        )
    if total is not None and size > 1.001 and total < found.Nv * math.sqrt(size):
        raise FormulabError(
            f"the total valence counts the electrons of the whole formula, of which {found.name} usually has "
            f"{found.Nv * size:.3g}. {total:g} is nearer to its count per atom; give that as the valence"
        )
    valence = each if total is None else total / size
    check_number("the valence", valence, "electrons per atom", most=min(32, found.Z))
    return valence


def _refuse_unnamed_form(formula: str) -> None:
    forms = [key for key, row in catalogue.bundled_materials().items() if row["formula"] == formula]
    if forms:
        raise FormulabError(f"which {formula}? Name one of {', '.join(forms)}, or give its density and gap")


def _composition(name: str) -> Composition:
    """A name in capitals may spell a compound that nobody meant, as SI spells sulfur iodide."""
    compound = "For a compound of just these letters, write a count, as in C1O1"
    for known in catalogue.bundled_materials():
        if name == known.upper():
            raise FormulabError(f"did you mean {known}? {compound}")
    if _ABBREVIATION.fullmatch(name):
        raise FormulabError(
            f"{name} looks like an abbreviation. Give the chemical formula, or a polymer's repeat unit "
            f"such as C8H8, with the density and the gap. {compound}"
        )
    try:
        return parse_composition(name)
    except CompositionError as error:
        close = None if "did you mean" in str(error) else catalogue.suggestion(name)
        hint = f"; did you mean {close}?" if close else "."
        raise FormulabError(
            f"{name!r} is neither a bundled material nor a chemical formula like Si3N4{hint}\n{error}"
        ) from None


def _from_composition(name: str, composition: Composition) -> Material:
    shares, radii = composition.shares, catalogue.radii()
    if max(shares) > _HEAVIEST:
        raise FormulabError(f"{name} holds element {max(shares)}; only the elements from H to U are covered")

    def mean(of_atomic_number: Callable[[int], float]) -> float:
        return sum(share * of_atomic_number(number) for number, share in shares.items())

    return Material(
        name=name,
        atoms=tuple(shares.items()),
        kind=kind_of(shares),
        Z=mean(float),
        M=composition.mass / composition.size,
        Nv=mean(valence_electrons),
        R=mean(radii.__getitem__) if shares.keys() <= radii.keys() else None,
    )
