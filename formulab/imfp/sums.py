"""Two checks that a loss function is complete and rightly scaled."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array

from .constants import PLASMON
from .loss import LossFunction
from .materials import Material

TOLERANCE = 0.1  # good measured tables miss the rules by less; a path is off by about as much as they are
GAP_RULE_ERROR = 0.4  # the relative error of 1/eps(0), where it is taken from the gap
PHONONS = 0.6  # eV; no vibration lies higher


@dataclass(frozen=True, eq=False)
class SumRules:
    """The running sums, up to each of `energies` in eV.

    Attributes:
        electrons: Zeff = 2/(pi W^2) integral of w ELF dw, with W^2 = 28.816^2 rho/M. It should reach `Z`,
            the electrons per atom. Both are None unless the composition and density are known.
        screening: Peff = 2/pi integral of ELF/w dw + `static`. It should reach 1.
        static: Re[1/eps(0)], which is 0 for a conductor. Where it is unknown, `screening` lacks it.
        gap: In eV. It tells about how large an unknown `static` can be.
    """

    energies: Array
    electrons: Array | None
    Z: float | None
    screening: Array
    static: float | None
    gap: float = 0.0

    @property
    def z_eff(self) -> float | None:
        return None if self.electrons is None else float(self.electrons[-1])

    @property
    def p_eff(self) -> float:
        return float(self.screening[-1])

    @property
    def usual_static(self) -> float:
        """1/eps(0) of the electrons in a solid with this gap, by the rule of Hervé and Vandamme."""
        return 1 / (1 + (13.6 / (self.gap + 3.4)) ** 2)

    @property
    def f_miss(self) -> float | None:
        """Zeff/Z - 1."""
        return None if self.z_eff is None or not self.Z else self.z_eff / self.Z - 1

    @property
    def screening_miss(self) -> float:
        """Peff - 1. Without `static`, that of the electrons' losses and `usual_static`."""
        if self.static is not None:
            return self.p_eff - 1
        vibrations = np.interp(min(PHONONS, self.gap), self.energies, self.screening)
        return float(self.p_eff - vibrations + self.usual_static - 1)

    @property
    def hold(self) -> bool:
        """Whether each rule that can be checked is met within `TOLERANCE`."""
        slack = GAP_RULE_ERROR * self.usual_static if self.static is None else 0
        return abs(self.f_miss or 0) <= TOLERANCE and abs(self.screening_miss) <= math.hypot(TOLERANCE, slack)

    def __str__(self) -> str:
        f_sum = "needs the material and its density"
        if self.f_miss is not None:
            f_sum = f"Zeff = {self.z_eff:.4g} of {self.Z:.4g} per atom ({self.f_miss:+.1%})"
        screening = f"Peff = {self.p_eff:.3f} of 1 ({self.screening_miss:+.1%})"
        if self.static is None:
            screening = f"Peff = {self.p_eff:.3f} + 1/eps(0), which should be 1"
            if self.p_eff < 1:
                screening += f"; it is if eps(0) = {1 / (1 - self.p_eff):.3g}"
            screening += (
                f". Solids with this gap have about {1 / self.usual_static:.2g} ({self.screening_miss:+.0%})"
            )
        return f"f-sum rule: {f_sum}\nperfect-screening sum rule: {screening}"


def sum_rules(loss: LossFunction, material: Material | None = None, *, gap: float | None = None) -> SumRules:
    """The sum rules of `loss`. The gap is the material's unless given; with neither, it is a conductor."""
    gap = material.Eg if gap is None and material else gap
    w, areas = loss.slices()
    static = loss.static if gap else 0.0
    if loss.static is not None and gap:
        # The rule then starts where the table does, and Re[1/eps] there stands for all that lies below.
        areas = np.where(w > loss.energies[0], areas, 0)
    screening = 2 / np.pi * np.cumsum(areas / w) + (static or 0)
    if material is None or material.rho is None:
        return SumRules(w, None, None, screening, static, gap or 0.0)
    electrons = 2 / np.pi * np.cumsum(areas * w) / (PLASMON**2 * material.rho / material.M)
    return SumRules(w, electrons, material.Z, screening, static, gap or 0.0)
