"""The virtual crystal: a compound whose atoms scatter as they do in their elements."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import periodictable
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError

from . import materials
from .materials import Material


def virtual_crystal(compound: Material | str, elements: Mapping[Material | str, ArrayLike]) -> Array:
    """1/λ = Σ (atoms per volume in the compound / in the element) / λ of the element.

    `elements` gives the paths of one solid form of each element, all at the same energies and in one unit.
    """
    compound = _known(compound)
    cross_sections: dict[int, Array] = {}
    for name, paths in elements.items():
        element = _known(name)
        (number, _), *others = element.atoms
        if others or number in cross_sections:
            raise FormulabError(f"give one solid form of each element, which {element.name} is not")
        cross_sections[number] = 1 / (_atom_density(element) * np.asarray(paths, dtype=float))
    if lacks := [periodictable.elements[z].symbol for z, _ in compound.atoms if z not in cross_sections]:
        raise FormulabError(f"{compound.name} also needs the paths of {', '.join(lacks)}")
    return 1 / (_atom_density(compound) * compound.mean(cross_sections.__getitem__))


def _known(material: Material | str) -> Material:
    return materials.material(material) if isinstance(material, str) else material


def _atom_density(material: Material) -> float:
    """In mol/cm^3."""
    if material.rho is None:
        raise FormulabError(f"the virtual crystal needs the density of {material.name}")
    return material.rho / material.M
