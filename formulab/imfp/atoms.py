"""Two means over a material's atoms, which formulas take beside Z, M and Nv."""

from __future__ import annotations

import math
from functools import cache

import periodictable
from periodictable.cromermann import getCMformula

from .materials import Material

SCATTERING_VECTOR = 0.2  # sin(theta)/lambda, in 1/Å


def atomic_means(material: Material) -> dict[str, float]:
    """Zs, the mean of sqrt(Z); and Nq, that of `outer_electrons`."""
    return {"Zs": material.mean(math.sqrt), "Nq": material.mean(outer_electrons)}


@cache
def outer_electrons(number: int) -> float:
    """f0(0) - f0(0.2/Å), from the X-ray form factor of Waasmaier and Kirfel.

    It counts the electrons that lie far from the nucleus, and so are easily excited. Unlike the valence, it
    needs no convention on d and f shells.
    """
    form_factor = getCMformula(periodictable.elements[number].symbol).atstol
    return float(form_factor(0) - form_factor(SCATTERING_VECTOR))
