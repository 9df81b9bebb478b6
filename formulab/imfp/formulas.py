"""A built-in formula applied to a material: its class, its inputs and its range."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import Formula

from .atoms import atomic_means
from .estimate import Estimate
from .materials import Material
from .published import BUILT_IN, GRIES, seah_dench

INORGANIC_ONLY = ("tpp-lasso-s", "s1")
LEAST_DENSITY = 0.5  # g/cm^3; lithium is the lightest solid behind any of the formulas
_INPUTS = {"R": "atomic radii", "rho": "the density", "Ep": "the density", "Eg": "the gap", "Ei": "Ei"}
_TRANSITION_ROWS = {"Ti to Cu": range(22, 30), "Zr to Ag": range(40, 48), "Hf to Au": range(72, 80)}


def by_formula(name: str, material: Material, energies: Array) -> Estimate:
    is_attenuation = name == "seah-dench"
    formula = seah_dench(material.kind) if is_attenuation else BUILT_IN[name]()
    known = _inputs(name, material)
    lacks = tuple(item.name for item in formula.inputs if item.name not in {"E", *known})
    if lacks:
        return lacking(name, energies, lacks)

    # TPP-LASSO-S gives ångström. A general conversion would load pint, and slow the command's start.
    imfp = formula.predict({**known, "E": energies}) * (0.1 if name == "tpp-lasso-s" else 1)
    limits = _limits(name, formula, material, {**known, "E": energies})
    defined = np.isfinite(imfp) & (imfp > 0)
    limits["gives no positive length at some energies"] = defined
    in_range = np.logical_and.reduce(np.broadcast_arrays(*limits.values()))
    remark = "; ".join(limit for limit, kept in limits.items() if not np.all(kept))
    return Estimate(name, energies, np.where(defined, imfp, np.nan), in_range, remark, (), is_attenuation)


def lacking(name: str, energies: Array, lacks: tuple[str, ...]) -> Estimate:
    """No values, for want of the inputs `lacks`."""
    remark = f"needs {' and '.join(_INPUTS.get(input, input) for input in lacks)}"
    nothing = np.full(len(energies), np.nan)
    return Estimate(name, energies, nothing, np.isfinite(nothing), remark, lacks, name == "seah-dench")


def _gries_constants(number: int) -> Array:
    rows = [row for row, numbers in _TRANSITION_ROWS.items() if number in numbers]
    return np.array(GRIES[rows[0] if rows else "element"])


def _inputs(name: str, material: Material) -> dict[str, float]:
    known = material.properties | atomic_means(material)
    is_element = material.kind == "element"
    if name == "s1" and is_element:
        known["Eg"] = 0.0
    if name == "g1":
        known["k1"], known["k2"] = material.mean(_gries_constants) if is_element else GRIES[material.kind]
    return known


def _limits(
    name: str, formula: Formula, material: Material, values: dict[str, ArrayLike]
) -> dict[str, ArrayLike]:
    """Each limit of the formula in words, and whether the material, or each energy, keeps to it."""
    limits: dict[str, ArrayLike] = {}
    for item in formula.inputs:
        low = -math.inf if item.low is None else item.low
        high = math.inf if item.high is None else item.high
        # A fitted formula's limits are those of its training rows: 198.8 keV stands for 200 keV.
        slack = 0.01 if name == "formulab" else 0
        value = np.asarray(values[item.name])
        span = f"from {low:g}" * (low > 0) + f" up to {high:g}" * (high < math.inf)
        limits[f"holds for {item.name} {span.strip()} {item.unit}".strip()] = (value >= low * (1 - slack)) & (
            value <= high * (1 + slack)
        )
    if name in INORGANIC_ONLY:
        limits["was not fitted to organic materials"] = material.kind != "organic"
    if name == "tpp-lasso-s" and material.kind != "organic":
        limits["was not fitted to materials with hydrogen"] = 1 not in dict(material.atoms)
    limits[f"holds for solids and liquids from {LEAST_DENSITY} g/cm^3"] = (material.rho or 0) >= LEAST_DENSITY
    return limits
