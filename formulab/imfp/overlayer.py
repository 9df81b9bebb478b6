"""An overlayer's thickness from an estimate of its mean free path, as the command reports it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array
from formulab import FormulabError

from . import elastic
from .attenuation import attenuation_length, overlayer_thickness
from .estimate import Estimate


@dataclass(frozen=True)
class Overlayer:
    """Lengths are in nm. `uncertainty` is the part of the 90% interval that the mean free path causes."""

    formula: str
    thickness: float
    uncertainty: float | None
    angle: float
    bulk_ratio: float | None
    in_range: bool

    @staticmethod
    def of(
        estimate: Estimate, transport: Array, peaks: Array, angle: float, ratio: float | None
    ) -> Overlayer:
        """`estimate` is at the energy of the layer's peak, and then of the substrate's if that differs."""
        if len(peaks) != 2:
            raise FormulabError(f"give two intensities, the layer's and the substrate's, not {len(peaks)}")
        if len(estimate.energies) > 2:
            raise FormulabError(
                "a thickness takes one energy, or those of the layer's and the substrate's peak"
            )
        if np.isnan(estimate.imfp).any():
            raise FormulabError(f"{estimate.formula} gives no thickness: {estimate.remark}")
        lengths = estimate.imfp if estimate.is_attenuation else attenuation_length(estimate.imfp, transport)
        thickness = overlayer_thickness(
            lengths[0],
            *peaks,
            angle=angle,
            bulk_ratio=1 if ratio is None else ratio,
            substrate_attenuation=lengths[-1],
        )
        doubt = (
            None if estimate.uncertainty is None else thickness * estimate.uncertainty[0] / estimate.imfp[0]
        )
        valid = estimate.in_range.all() and estimate.energies.min() >= elastic.LOWEST
        return Overlayer(estimate.formula, thickness, doubt, angle, ratio, bool(valid))

    def record(self) -> dict[str, float | None]:
        return {"thickness_nm": self.thickness, "thickness_uncertainty_nm": self.uncertainty}

    def __str__(self) -> str:
        doubt = "" if self.uncertainty is None else f" ± {self.uncertainty:#.2g}"
        ratio = f"A thick layer gives {self.bulk_ratio or math.nan:g} times the bare substrate's intensity"
        if self.bulk_ratio is None:
            ratio = "A thick layer is taken to be as intense as the bare substrate; if not, give --bulk-ratio"
        return (
            f"Thickness ({self.formula}): {self.thickness:#.4g}{doubt} nm{'' if self.in_range else '*'}, "
            f"for emission at {self.angle:g}° from the normal\n{ratio}"
        )
