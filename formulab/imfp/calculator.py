"""Mean free paths of a material, from the built-in formulas."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from descriptors import Unit
from descriptors.arrays import Array
from formulab import Formula, FormulabError

from . import materials
from .energies import checked_energies
from .estimate import Estimate
from .materials import Material
from .published import BUILT_IN, GRIES, seah_dench

CHOICES = [name for name in BUILT_IN if not name.startswith("seah-dench-")]
SIDE_BY_SIDE = [name for name in CHOICES if name != "tpp-2m-nist"]
INORGANIC_ONLY = ("tpp-lasso-s", "formulab")
LEAST_DENSITY = 0.5  # g/cm^3; lithium is the lightest solid behind any of the formulas
_INPUTS = {"rho": "the density", "Ep": "the density", "Eg": "the gap", "Ei": "Ei"}
_TRANSITION_ROWS = {"Ti to Cu": range(22, 30), "Zr to Ag": range(40, 48), "Hf to Au": range(72, 80)}


def mean_free_path(material: Material | str, energies: ArrayLike, formula: str = "jtp") -> Array:
    """The path in nm, in the shape of `energies`, which are in eV. It warns outside the formula's range."""
    (estimate,) = estimates(material, np.ravel(energies), [formula])
    if estimate.remark and estimate.lacks:
        raise FormulabError(f"{formula} {estimate.remark}")
    if estimate.remark:
        warnings.warn(f"{formula}: {estimate.remark}", stacklevel=2)
    return estimate.imfp.reshape(np.shape(energies))[()]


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
    is_attenuation = name == "seah-dench"
    formula = seah_dench(material.kind) if is_attenuation else BUILT_IN[name]()
    known = _inputs(name, material)
    lacks = tuple(item.name for item in formula.inputs if item.name not in {"E", *known})
    if lacks:
        remark = f"needs {' and '.join(_INPUTS.get(input, input) for input in lacks)}"
        nothing = np.full(len(energies), np.nan)
        return Estimate(name, energies, nothing, np.isfinite(nothing), remark, lacks, is_attenuation)

    imfp = formula.unit.convert(formula.predict({**known, "E": energies}), Unit.of(nm=1))
    limits = _limits(name, formula, material, {**known, "E": energies})
    defined = np.isfinite(imfp) & (imfp > 0)
    limits["gives no positive length at some energies"] = defined
    in_range = np.logical_and.reduce(np.broadcast_arrays(*limits.values()))
    remark = "; ".join(limit for limit, kept in limits.items() if not np.all(kept))
    return Estimate(name, energies, np.where(defined, imfp, np.nan), in_range, remark, (), is_attenuation)


def _inputs(name: str, material: Material) -> dict[str, float]:
    known = material.properties
    is_element = material.kind == "element"
    if name == "s1" and is_element:
        known["Eg"] = 0.0
    if name == "g1":
        rows = [row for row, numbers in _TRANSITION_ROWS.items() if is_element and material.Z in numbers]
        known["k1"], known["k2"] = GRIES[rows[0] if rows else material.kind]
        known["Zs"] = material.mean(math.sqrt)
    return known


def _limits(
    name: str, formula: Formula, material: Material, values: dict[str, ArrayLike]
) -> dict[str, ArrayLike]:
    """Each limit of the formula in words, and whether the material, or each energy, keeps to it."""
    limits: dict[str, ArrayLike] = {}
    for item in formula.inputs:
        low = -math.inf if item.low is None else item.low
        high = math.inf if item.high is None else item.high
        # A fitted formula's limits are those of its training rows: 200.3 eV stands for 200 eV.
        slack = 0.01 if name == "formulab" else 0
        value = np.asarray(values[item.name])
        span = f"from {low:g}" * (low > 0) + f" up to {high:g}" * (high < math.inf)
        limits[f"holds for {item.name} {span.strip()} {item.unit}".strip()] = (value >= low * (1 - slack)) & (
            value <= high * (1 + slack)
        )
    if name in INORGANIC_ONLY:
        limits["was not fitted to organic materials"] = material.kind != "organic"
        limits["was not fitted to materials with hydrogen"] = material.kind == "organic" or 1 not in dict(
            material.atoms
        )
    limits[f"holds for solids and liquids from {LEAST_DENSITY} g/cm^3"] = (material.rho or 0) >= LEAST_DENSITY
    return limits
