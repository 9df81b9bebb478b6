"""Mean free paths from a loss function, by the relativistic full Penn algorithm."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from descriptors.arrays import Array
from formulab import FormulabError, TableError

from . import materials, scattering
from .energies import checked_energies
from .estimate import Estimate
from .kernel import PennKernel
from .loss import LossFunction
from .materials import HEADERS, Material, check_number
from .sums import TOLERANCE, SumRules, sum_rules

if TYPE_CHECKING:
    import pandas as pd

HIGHEST = 200_000.0  # eV; above, the transverse interaction, which is left out, begins to count
MAX_UNKNOWN_SHARE = 0.02  # of the scattering, that may lie past the end of a table that cannot be extended
VALENCE_LOSSES = (3.0, 200.0)  # eV; no solid's loss function can be guessed across a hole in this range


@dataclass(frozen=True, eq=False)
class PennCurve:
    """The result of `penn_imfp`.

    Attributes:
        imfp: In nm, at each of `energies`. NaN where the electron has too little energy to cross the gap.
        loss: The loss function used, which from `measured_to` eV on comes from atomic scattering factors.
        extension_share: The part of the scattering at each energy that is due to that extension.
    """

    energies: Array
    imfp: Array
    material: Material | None
    fermi: float
    gap: float
    loss: LossFunction
    measured_to: float
    extension_share: Array
    sum_rules: SumRules

    @property
    def estimate(self) -> Estimate:
        """The curve in the form that the formulas give theirs."""
        valid = np.isfinite(self.imfp) & (self.energies <= HIGHEST)
        remark = "" if valid.all() else f"the algorithm holds above the gap, up to {HIGHEST:g} eV"
        if not self.sum_rules.hold:
            valid, remark = np.zeros_like(valid), "the loss function misses a sum rule"
        return Estimate("fpa", self.energies, self.imfp, valid, remark)

    def __str__(self) -> str:
        """What the calculation assumed, and how sound the loss function is."""
        solid = f"a conductor with a Fermi energy of {self.fermi:.4g} eV"
        if self.gap:
            solid = f"an insulator with a gap of {self.gap:.4g} eV and a valence band of {self.fermi:.4g} eV"
        lines = [f"Full Penn algorithm for {solid}", str(self.sum_rules)]
        if (share := np.nan_to_num(self.extension_share).max()) > 5e-4:
            lines.append(
                f"extended past {self.measured_to:.5g} eV from atomic scattering factors, "
                f"which give up to {share:.1%} of the scattering"
            )
        return "\n".join([*lines, self.estimate.remark]).rstrip()

    def table(self) -> pd.DataFrame:
        """The curve and what is known of the material, under the headers of the bundled curves."""
        import pandas as pd

        known: dict[str, object] = {}
        if self.material:
            properties = self.material.properties | {"Eg": self.gap}
            known = {"material": self.material.name} | {HEADERS[k]: v for k, v in properties.items()}
        return pd.DataFrame(known | {"E [eV]": self.energies, "imfp [nm]": self.imfp})


def penn_imfp(
    loss: LossFunction,
    energies: ArrayLike,
    *,
    fermi: float | None = None,
    gap: float | None = None,
    material: Material | str | None = None,
    refinement: float = 1,
) -> PennCurve:
    """The inelastic mean free paths of the solid whose optical loss function is `loss`.

    Args:
        energies: In eV, above the Fermi level of a conductor or the conduction band's bottom of an insulator.
        fermi: The Fermi energy, or an insulator's valence band width, in eV. By default the material's.
        gap: In eV. By default the material's; with neither, the solid is a conductor.
        material: With a density, it gives the f-sum rule and extends a loss function that stops early.
        refinement: Multiplies the number of points in every grid, to check convergence.
    """
    energies = checked_energies(energies)
    material = materials.material(material) if isinstance(material, str) else material
    if material:
        fermi = material.fermi if fermi is None else fermi
        gap = material.Eg if gap is None else gap
    if fermi is None:
        raise FormulabError("give the Fermi energy, or for an insulator the width of the valence band")
    gap = gap or 0.0
    check_number("the Fermi energy", fermi, "eV", most=100)
    check_number("the band gap", gap, "eV", most=25, zero=True)
    _check_coverage(loss, gap)

    kernel = PennKernel(energies, fermi, gap, refinement)
    measured = np.where(energies > gap, kernel(loss), np.nan)
    end = float(loss.energies[-1])
    if material and material.rho:
        loss = scattering.extended(loss, material)
    else:
        _check_end(loss, kernel, energies, measured)
    rates = np.where(energies > gap, kernel(loss), np.nan)
    rules = sum_rules(loss, material, gap=gap)
    if not rules.hold:
        advice = "the paths may be off by more than that; check its units, the density and the gap"
        miss = f"the loss function misses a sum rule by over {TOLERANCE:.0%}"
        warnings.warn(f"{miss}, and {advice}\n{rules}", stacklevel=2)
    return PennCurve(energies, 1 / rates, material, fermi, gap, loss, end, 1 - measured / rates, rules)


def _check_coverage(loss: LossFunction, gap: float) -> None:
    energies, values = np.r_[0, loss.energies], np.r_[0, loss.values]
    if not values[energies > gap].any():
        raise TableError(f"the loss function is zero everywhere above {gap:g} eV")
    if energies[-1] < scattering.FIRST:
        raise TableError(
            f"the loss function stops at {energies[-1]:.4g} eV. It must reach {scattering.FIRST:g} eV, "
            "where atomic scattering factors can take over"
        )
    clipped = np.clip(energies, max(VALENCE_LOSSES[0], gap), VALENCE_LOSSES[1])
    holes = np.flatnonzero((clipped[1:] > 2.01 * clipped[:-1]) & (values[1:] + values[:-1] > 0))
    if holes.size:
        low, high = energies[holes[0] : holes[0] + 2]
        raise TableError(
            f"the loss function has no point between {low:.4g} and {high:.4g} eV, where solids absorb "
            "strongly; add data for that range"
        )


def _check_end(loss: LossFunction, kernel: PennKernel, energies: Array, measured: Array) -> None:
    # Whatever the solid is, it hardly holds more past the table's end than the densest element does.
    at_most = kernel(scattering.extended(loss, materials.material("Os"))) / measured - 1
    if (short := at_most > MAX_UNKNOWN_SHARE).any():
        raise TableError(
            f"the loss function stops at {loss.energies[-1]:.5g} eV, too early for electrons of "
            f"{energies[short].min():g} eV. Give the material and its density, so that atomic scattering "
            "factors can extend it"
        )
