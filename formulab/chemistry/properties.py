"""The numbers that describe a chemical formula. Saved formulas hold their keys, which must not change."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descriptors.arrays import Array

if TYPE_CHECKING:
    from .composition import Composition

# Each key of `elements.element`, with its unit and what it is.
ELEMENTAL = {
    "Z": ("", "atomic number"),
    "m": ("g/mol", "atomic mass"),
    "r": ("Å", "covalent radius"),
    "chi": ("", "Pauling electronegativity"),
    "IE": ("eV", "first ionisation energy"),
    "Nv": ("", "number of valence electrons"),
}


class Property(NamedTuple):
    """`reduce` takes one elemental property at a formula's elements, and their counts."""

    unit: str
    meaning: str
    elemental: str
    reduce: Callable[[Array, Array], float]


_STATISTICS: dict[str, tuple[str, Callable[[Array, Array], float]]] = {
    "mean": ("the mean {} of the atoms", lambda values, counts: values @ (counts / counts.sum())),
    "min": ("the smallest {} among the elements", lambda values, _: values.min()),
    "max": ("the largest {} among the elements", lambda values, _: values.max()),
    "range": ("the largest {} minus the smallest", lambda values, _: np.ptp(values)),
}
PROPERTIES = {
    "n_atoms": Property(
        "", "the number of atoms in the chemical formula", "Z", lambda _, counts: counts.sum()
    ),
    "molar_mass": Property("g/mol", "the molar mass of the chemical formula", "m", np.dot),
    **{
        f"{key}_{statistic}": Property(unit, phrase.format(words), key, reduce)
        for key, (unit, words) in ELEMENTAL.items()
        for statistic, (phrase, reduce) in _STATISTICS.items()
    },
    # Entropies and free energies add up the logarithms of the masses.
    "m_geomean": Property(
        "g/mol",
        "the geometric mean of the atoms' masses",
        "m",
        lambda values, counts: np.prod(values ** (counts / counts.sum())),
    ),
}


def tabulate(compositions: Sequence[Composition | None], keys: Collection[str]) -> dict[str, Array]:
    """These properties of each composition. NaN for None, and where an element lacks one."""
    from .elements import element

    table = {key: np.full(len(compositions), np.nan) for key in keys}
    for row, composition in enumerate(compositions):
        if composition is None:
            continue
        # In one order, so that NaCl and ClNa agree to the last digit, and are known for replicates.
        symbols = sorted(composition.counts)
        counts = np.array([composition.counts[symbol] for symbol in symbols])
        values = {key: np.array([element(symbol)[key] for symbol in symbols]) for key in ELEMENTAL}
        for key in keys:
            table[key][row] = PROPERTIES[key].reduce(values[PROPERTIES[key].elemental], counts)
    return table
