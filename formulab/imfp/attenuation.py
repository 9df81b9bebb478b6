"""Effective attenuation lengths (EAL), which elastic scattering makes shorter than mean free paths.

The lengths in one call share a unit, and the result has it too.
"""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError

# The slope of EAL/IMFP against the single-scattering albedo, as Liu 2021 gives it.
SLOPE = 0.738
WIDEST_ANGLE = 60  # degrees from the normal; past it, no one attenuation length describes a layer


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


def overlayer_thickness(
    attenuation: float,
    layer: float,
    substrate: float,
    *,
    angle: float = 0,
    bulk_ratio: float = 1,
    substrate_attenuation: float | None = None,
) -> float:
    """A flat layer's thickness, EAL cos(angle) ln(1 + layer / (substrate bulk_ratio)).

    Args:
        attenuation: The attenuation length of the layer's electrons in the layer.
        layer: The intensity of the layer's peak.
        substrate: The intensity of the substrate's peak, through the layer.
        angle: Of emission, in degrees from the surface's normal.
        bulk_ratio: A thick layer's intensity over the bare substrate's.
        substrate_attenuation: That of the substrate's electrons in the layer, if their energy differs.
    """
    other = attenuation if substrate_attenuation is None else substrate_attenuation
    given = {"the attenuation length": [attenuation, other], "each intensity": [layer, substrate]}
    if any(np.isnan(values).any() for values in _positive(**given, **{"the bulk ratio": bulk_ratio})):
        raise FormulabError(
            "a thickness needs numbers for the attenuation length, intensities and bulk ratio"
        )
    if not 0 <= angle < 90:
        raise FormulabError(
            f"the angle from the normal must be 0 or more and under 90 degrees, not {angle:g}"
        )
    if angle > WIDEST_ANGLE:
        warnings.warn(
            f"past {WIDEST_ANGLE} degrees from the normal, the thickness is unreliable", stacklevel=2
        )
    # The path x along the emission solves 1 - exp(-x/L) = ratio exp(-x/L'), between its values for L and L'.
    ratio = layer / (substrate * bulk_ratio)
    low, high = sorted(length * np.log1p(ratio) for length in (attenuation, other))
    for _ in range(60):
        middle = (low + high) / 2
        is_short = -np.expm1(-middle / attenuation) < ratio * np.exp(-middle / other)
        low, high = (middle, high) if is_short else (low, middle)
    return float(low * np.cos(np.radians(angle)))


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
