"""Effective attenuation lengths (EAL), which elastic scattering makes shorter than mean free paths.

The lengths in one call share a unit, and the result has it too.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError

# The slope of EAL/IMFP against the single-scattering albedo, as Liu 2021 gives it.
SLOPE = 0.738


def attenuation_length(imfp: ArrayLike, transport: ArrayLike) -> Array:
    """EAL = imfp (1 - 0.738 imfp / (imfp + transport)), from the transport mean free path."""
    imfp, transport = _positive(imfp=imfp, transport=transport)
    return imfp * (1 - SLOPE * imfp / (imfp + transport))


def imfp_from_attenuation(attenuation: ArrayLike, transport: ArrayLike) -> Array:
    """The inverse of `attenuation_length`."""
    attenuation, transport = _positive(attenuation=attenuation, transport=transport)
    excess = transport - attenuation
    root = np.sqrt(excess**2 + 4 * (1 - SLOPE) * attenuation * transport)
    return 2 * attenuation * transport / (root + excess)


def overlayer_attenuation(thickness: ArrayLike, surface: ArrayLike, bulk: ArrayLike) -> Array:
    """EAL = thickness / ln(1 + surface/bulk), from the intensities of a layer and of what lies under it.

    It holds for emission along the normal, and for intensities corrected to equal sensitivity.
    """
    thickness, surface, bulk = _positive(thickness=thickness, surface=surface, bulk=bulk)
    return thickness / np.log1p(surface / bulk)


def transport_path(atoms_per_volume: ArrayLike, cross_section: ArrayLike) -> Array:
    """The transport mean free path 1/(n sigma), from the atoms' density and transport cross section."""
    density, area = _positive(atoms_per_volume=atoms_per_volume, cross_section=cross_section)
    return 1 / (density * area)


def _positive(**arguments: ArrayLike) -> list[Array]:
    """NaN passes, as the mark of a value that a formula could not give."""
    arrays = [np.asarray(values, dtype=float) for values in arguments.values()]
    for name, array in zip(arguments, arrays, strict=True):
        if (bad := (array <= 0) | np.isinf(array)).any():
            raise FormulabError(f"{name} must be finite and above 0, not {array[bad].flat[0]:g}")
    return arrays
