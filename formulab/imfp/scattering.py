"""The loss function at X-ray energies, from Henke, Gullikson and Davis's atomic scattering factors."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import periodictable

from descriptors.arrays import Array

from .constants import PLASMON
from .kernel import PLASMONS
from .loss import LossFunction
from .materials import Material

FIRST, LAST = 30.0, 30_000.0  # the energies, in eV, between which both factors are tabulated


def atomic_loss(material: Material) -> LossFunction:
    """The loss function of the material's atoms, were they independent. It needs the density."""
    tables = {number: _factors(number) for number, _ in material.atoms}
    w = np.unique(np.concatenate([[FIRST, LAST], *(energies for energies, _ in tables.values())]))
    factor = material.mean(lambda number: np.interp(w, *tables[number]))
    permittivity = 1 - (PLASMON / w) ** 2 * (material.rho or np.nan) / material.M * factor.conj()
    values = (-1 / permittivity).imag
    # Far above its edges an atom's absorption falls about as w^-3, and so the loss function as w^-4.
    end = PLASMONS[1]
    return LossFunction.of(np.r_[w, end], np.r_[values, values[-1] * (LAST / end) ** 4])


def extended(loss: LossFunction, material: Material) -> LossFunction:
    """`loss`, continued past its last energy by the material's atoms."""
    atomic, join = atomic_loss(material), loss.energies[-1] * (1 + 1e-9)
    added = np.r_[join, atomic.energies[atomic.energies > join]]
    return replace(loss, energies=np.r_[loss.energies, added], values=np.r_[loss.values, atomic(added)])


def _factors(number: int) -> tuple[Array, Array]:
    kiloelectronvolts, real, imaginary = periodictable.elements[number].xray.sftable
    energies = 1000 * kiloelectronvolts
    known = np.flatnonzero((energies > FIRST) & (energies < LAST) & np.isfinite(real))
    known = known[np.argsort(energies[known], kind="stable")]
    return energies[known], (real + 1j * imaginary)[known]
