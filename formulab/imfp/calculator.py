"""Mean free paths of a material: the recommended value, and each method's."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError

from . import elastic, materials
from .attenuation import attenuation_length
from .energies import checked_energies
from .estimate import Estimate
from .formulas import by_formula
from .materials import Material
from .published import BUILT_IN
from .recommendation import RECOMMENDED, recommend

CHOICES = [RECOMMENDED, *(name for name in BUILT_IN if not name.startswith("seah-dench-")), "gpr"]
SIDE_BY_SIDE = [name for name in CHOICES if name not in ("tpp-2m-nist", "gpr")]


def mean_free_path(material: Material | str, energies: ArrayLike, formula: str = RECOMMENDED) -> Array:
    """The path in nm, in the shape of `energies`, which are in eV. It warns outside the formula's range."""
    (estimate,) = estimates(material, np.ravel(energies), [formula])
    if estimate.remark and estimate.lacks:
        raise FormulabError(f"{formula} {estimate.remark}")
    if estimate.remark:
        warnings.warn(f"{formula}: {estimate.remark}", stacklevel=2)
    return estimate.imfp.reshape(np.shape(energies))[()]


def effective_attenuation_length(material: Material | str, energies: ArrayLike) -> Array:
    """The recommended path, shortened by elastic scattering; in nm, in the shape of `energies`."""
    transport = elastic.transport_mean_free_path(material, np.ravel(energies))
    if np.min(energies) < elastic.LOWEST:
        warnings.warn(elastic.TOO_SLOW, stacklevel=2)
    return attenuation_length(mean_free_path(material, energies), transport.reshape(np.shape(energies)))


def recommended(material: Material | str, energies: ArrayLike) -> Estimate:
    """The best values that formulab has, with their `uncertainty` and their `basis`."""
    return estimates(material, energies, [RECOMMENDED])[0]


def estimates(material: Material | str, energies: ArrayLike, formulas: Sequence[str] = ()) -> list[Estimate]:
    """Each formula's values at `energies` in eV; by default those of `SIDE_BY_SIDE`."""
    material = materials.material(material) if isinstance(material, str) else material
    energies = checked_energies(energies)
    names = list(dict.fromkeys(name.lower() for name in formulas)) or SIDE_BY_SIDE
    if unknown := [name for name in names if name not in CHOICES]:
        raise FormulabError(f"there is no formula {unknown[0]!r}; the choices are {', '.join(CHOICES)}")
    if material.rho is None:
        raise FormulabError(f"{material.name} is not a bundled material; give its density and its gap")
    return [_estimate(name, material, energies) for name in names]


def _estimate(name: str, material: Material, energies: Array) -> Estimate:
    if name == "gpr":
        from .gpr import by_process

        return by_process(material, energies)
    return recommend(material, energies) if name == RECOMMENDED else by_formula(name, material, energies)
