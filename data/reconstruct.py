"""Reconstructs the training curves, as README.md describes. Run `python -m formulab.data.reconstruct`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from descriptors import Unit
from descriptors.arrays import Array
from formulab import Formula
from formulab.imfp import published
from formulab.imfp.example import bundled
from formulab.imfp.materials import HEADERS

ENERGIES = np.exp(np.arange(53, 123) / 10)
LEVELS = np.linspace(-0.8, 0.8, 401)
TILTS = np.linspace(-0.06, 0.06, 17)
TILT_PRIOR = 0.015
# How far our value of each printed distance may be from the paper's.
SLACK = {"TPP-2M [%]": 0.4, "TPP-LASSO-S [%]": 0.6}
# Half a unit in the last printed digit of each of TPP-LASSO-S's coefficients.
ROUNDING = np.array([5e-5, 5e-4, 5e-4, 5e-5, 5e-3, 5e-3, 5e-4])
TOSS_UPS = ("Sc", "Ti")


class Candidates:
    """The curves `base * exp(level + tilt * shape)`. Arrays run over materials, levels and tilts."""

    def __init__(self) -> None:
        self.materials = bundled("materials").query("calculated == 'yes'").set_index("material")
        self.printed = bundled("formula_errors").set_index("material").loc[self.materials.index]
        self.tpp_2m = self.curves(published.tpp_2m())
        self.base = np.cbrt(self.tpp_2m * self.curves(published.jtp()) * self.curves(published.tpp_lasso_s()))
        alpha = published.tpp_2m().evaluate(self._rows())["alpha"][: len(ENERGIES)]
        shape = 1 / np.log(0.08 * alpha * ENERGIES)
        self.shape = (shape - shape.mean()) / shape.std()
        self._fixed = self._misfit(self.tpp_2m, "TPP-2M [%]") + (TILTS / TILT_PRIOR) ** 2

    def _rows(self) -> dict[str, Array]:
        rows = {
            name: self.materials[header].to_numpy().repeat(len(ENERGIES)) for name, header in HEADERS.items()
        }
        return rows | {"E": np.tile(ENERGIES, len(self.materials))}

    def curves(self, formula: Formula) -> Array:
        """The formula's curve for each material, in nm."""
        return formula.unit.convert(formula.predict(self._rows()), Unit.of(nm=1)).reshape(-1, len(ENERGIES))

    def _misfit(self, curves: Array, column: str) -> Array:
        """The squared miss of the printed RMS of curves/candidate - 1, from the ratio's first two moments."""
        ratios = (curves / self.base)[:, None, :] * np.exp(-TILTS[:, None] * self.shape)
        first, second = ((ratios**power).mean(axis=-1)[:, None, :] for power in (1, 2))
        scale = np.exp(-LEVELS)[:, None]
        distance = 100 * np.sqrt(scale**2 * second - 2 * scale * first + 1)
        return ((distance - self.printed[column].to_numpy()[:, None, None]) / SLACK[column]) ** 2

    def likelihood(self, shifts: Array) -> Array:
        """With TPP-LASSO-S's coefficients moved by `shifts`, in units of their rounding."""
        lasso_s = published.tpp_lasso_s(tuple((published.LASSO_S + shifts * ROUNDING).tolist()))
        return np.exp(-(self._fixed + self._misfit(self.curves(lasso_s), "TPP-LASSO-S [%]")) / 2)


def reconstruct() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves, and each one's uncertainty."""
    candidates = Candidates()
    names = candidates.materials.index
    shifts = minimize(
        lambda shifts: -np.log(candidates.likelihood(shifts).sum(axis=(1, 2))).sum(),
        np.zeros(len(ROUNDING)),
        bounds=[(-1, 1)] * len(ROUNDING),
    ).x
    likelihood, levels = candidates.likelihood(shifts), LEVELS[:, None]

    is_above = levels > np.log(candidates.tpp_2m / candidates.base).mean(axis=1)[:, None, None]
    chance = _mean(is_above, likelihood)
    on_side = likelihood * (is_above == ((chance > 0.5) & ~names.isin(TOSS_UPS))[:, None, None])
    level, tilt = _mean(levels, on_side), _mean(TILTS, on_side)
    paths = candidates.base * np.exp(level[:, None] + tilt[:, None] * candidates.shape)
    spread = np.sqrt(
        _mean((levels - level[:, None, None]) ** 2 + (TILTS - tilt[:, None, None]) ** 2, likelihood)
    )

    curves = {
        "material": names.repeat(len(ENERGIES)),
        "E [eV]": np.tile(ENERGIES.round(1), len(names)),
        "imfp [nm]": [float(f"{path:.4g}") for path in paths.ravel()],
    }
    doubts = {
        "material": names,
        "chance above TPP-2M": chance.round(2),
        "spread [%]": (100 * spread).round(1),
    }
    return pd.DataFrame(curves), pd.DataFrame(doubts)


def _mean(values: Array, weights: Array) -> Array:
    return (values * weights).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))


if __name__ == "__main__":
    for table, name in zip(reconstruct(), ("curves.csv", "curve_spreads.csv"), strict=True):
        table.to_csv(Path(__file__).with_name(name), index=False)
