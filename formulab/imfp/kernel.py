"""The integrals of the full Penn algorithm, which are linear in the loss function."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from .constants import BOHR, HARTREE, REST_ENERGY
from .lindhard import Gases
from .loss import LossFunction

PLASMONS = (0.01, 1e6)  # the range of the gases' plasmon energies, in eV
_C2 = REST_ENERGY / HARTREE


class PennKernel:
    """Turns any loss function into inverse mean free paths at the given energies, all in eV.

    Penn writes a solid as a mixture of free-electron gases, the one of plasmon energy wp having the weight
    2 ELF(wp) / (pi wp). Each gas's scattering rate is smooth in wp, so a coarse, fixed lattice of gases
    serves a loss function however sharp. `refinement` multiplies the number of points in every grid.
    """

    def __init__(self, energies: Array, fermi: float, gap: float, refinement: float = 1) -> None:
        self._lattice = np.log(np.geomspace(PLASMONS[0], PLASMONS[1], round(400 * refinement)))
        plasmons = np.exp(self._lattice) / HARTREE
        # A few gases at a time keep the arrays in the processor's cache.
        blocks = np.array_split(plasmons, round(8 * refinement**2))
        rates = []
        for block in blocks:
            gases = Gases(block, momenta=round(128 * refinement), steps=round(32 * refinement))
            rates.append([_rate(gases, e, fermi / HARTREE, gap / HARTREE) for e in energies / HARTREE])
        self._matrix = np.hstack(rates) * 2 / (np.pi * plasmons * HARTREE * BOHR)

    def __call__(self, loss: LossFunction) -> Array:
        """1/lambda in 1/nm."""
        energies, areas = loss.slices()
        size = len(self._lattice)
        position = np.interp(np.log(energies), self._lattice, np.arange(size))
        below = np.minimum(position.astype(np.intp), size - 2)
        upper = areas * (position - below)
        return self._matrix @ (np.bincount(below, areas - upper, size) + np.bincount(below + 1, upper, size))


def _rate(gases: Gases, energy: float, fermi: float, gap: float) -> Array:
    """Each gas's inverse mean free path, in Hartree units."""
    kinetic = energy + fermi
    momentum = np.sqrt(kinetic * (2 + kinetic / _C2))
    # The electron loses most when it gives up q head on. This form of the difference cancels no digits.
    after = np.sqrt(1 + (momentum - gases.q) ** 2 / _C2)
    ceiling = np.minimum(gases.q * (2 * momentum - gases.q) / (1 + kinetic / _C2 + after), energy)
    integral = gases.integral(ceiling)
    if gap:
        integral -= gases.integral(np.minimum(ceiling, gap))
    return integral * (1 + kinetic / _C2) ** 2 / ((1 + kinetic / (2 * _C2)) * np.pi * kinetic)
