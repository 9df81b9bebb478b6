"""Transport mean free paths, from elastic scattering by the material's atoms. Hartree units inside.

Each atom is a Thomas-Fermi potential in Molière's form. Quasi-classically, the phase shifts of the partial
waves l - 1 and l differ by half the deflection at the impact parameter l/k, so that

    sigma_tr = 4 pi / k^2 * sum over l of l sin^2(theta(l/k) / 2).
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError

from . import materials
from .attenuation import transport_path
from .constants import AVOGADRO, BOHR, HARTREE, REST_ENERGY
from .energies import checked_energies
from .materials import Material

LOWEST = 100.0  # eV; a slower electron feels exchange and the neighbouring atoms
TOO_SLOW = f"below {LOWEST:g} eV an attenuation length is only a rough guide"
_WEIGHTS, _DECAYS = np.array([0.35, 0.55, 0.10]), np.array([0.3, 1.2, 6.0])
_WAVES = np.unique(np.geomspace(1, 10_000, 160).round())
_NODES = (np.arange(48) + 0.5) * np.pi / 96


def transport_mean_free_path(material: Material | str, energies: ArrayLike) -> Array:
    """The length in nm over which an electron forgets its direction, at energies in eV."""
    solid = materials.material(material) if isinstance(material, str) else material
    if solid.rho is None:
        raise FormulabError(f"the transport mean free path needs the density of {solid.name}")
    checked = checked_energies(energies)
    area = solid.mean(lambda number: np.array([transport_cross_section(number, e) for e in checked]))
    return transport_path(solid.rho / solid.M * AVOGADRO * 1e-21, area)


def transport_cross_section(number: int, energy: float) -> float:
    """In nm^2, of the atom with that atomic number, for an electron of `energy` in eV."""
    kinetic, rest = energy / HARTREE, REST_ENERGY / HARTREE
    k = np.sqrt(kinetic * (2 + kinetic / rest))
    # With relativity, half of momentum times speed takes the place of the kinetic energy.
    angles = _deflections(number, k**2 / (2 * (1 + kinetic / rest)), _WAVES / k)
    terms = _WAVES * np.sin(angles / 2) ** 2
    return float(4 * np.pi / k**2 * (np.trapezoid(terms, _WAVES) + terms[0] / 2) * BOHR**2)


def _deflections(number: int, energy: float, impacts: Array) -> Array:
    def reach(r: Array) -> Array:
        """The impact parameter of the orbit that turns at r."""
        screening = np.exp(-r[..., None] * _DECAYS * np.cbrt(number) / 0.8853) @ _WEIGHTS
        return np.sqrt(r**2 + r * number * screening / energy)

    # An electron that comes from outside turns at the outermost r that its impact parameter allows.
    radii = np.geomspace(1e-7, impacts[-1], 4000)
    turning = np.exp(np.interp(impacts, np.minimum.accumulate(reach(radii)[::-1])[::-1], np.log(radii)))
    impacts, r = reach(turning)[:, None], turning[:, None] / np.cos(_NODES)
    swept = impacts * np.tan(_NODES) / np.sqrt(np.maximum(reach(r) ** 2 - impacts**2, 1e-12 * impacts**2))
    return np.pi * (swept.mean(axis=1) - 1)
