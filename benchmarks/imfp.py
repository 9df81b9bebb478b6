"""The computed curves, the built-in formula and the recommended value, against published and held-out curves.

A third of the published materials is set aside: nothing may be tuned on it. `--aside` runs those.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show
from formulab import discover
from formulab.imfp import (
    Material,
    catalogue,
    estimates,
    example,
    material,
    material_errors,
    recommended,
    stored,
)
from formulab.imfp.example import ENERGY, GROUP, PATH

RANGES = {"from 200 eV": (200, 2e5), "50 to 200 eV": (50, 199.9)}
RIVALS = ("jtp", "tpp-2m")
SET_ASIDE = ("Ge", "Pt", "SiO2", "beta-carotene", "diphenyl-hexatriene", "poly(butene-1-sulfone)")

Method = Callable[[Material, np.ndarray], np.ndarray]


def published_curves() -> pd.DataFrame:
    folder = reference() / "imfp" / "reference"
    curves = pd.concat([pd.read_csv(folder / f"fpa_published{part}.csv") for part in ("", "_organics")])
    return curves[curves[ENERGY].between(50, 2e5)].reset_index(drop=True)


def solid(curve: pd.DataFrame) -> Material:
    """By name, as an analyst would ask, or else from the table's formula, density and gap."""
    row = curve.iloc[0]
    if catalogue.find(row[GROUP]):
        return material(row[GROUP])
    return material(row["formula"], density=row["rho [g/cm^3]"], gap=row["Eg [eV]"])


def values(curves: pd.DataFrame, method: Method) -> pd.Series:
    parts = [pd.Series(method(solid(c), c[ENERGY].to_numpy()), c.index) for _, c in curves.groupby(GROUP)]
    return pd.concat(parts).sort_index()


def formula(name: str) -> Method:
    return lambda solid, energies: estimates(solid, energies, [name])[0].imfp


def error(curves: pd.DataFrame, predicted: pd.Series) -> float:
    """Each material's RMS relative deviation, averaged."""
    return float(material_errors(curves, predicted[curves.index])["plain"].mean(skipna=False))


def compared(what: str, curves: pd.DataFrame, predicted: pd.Series) -> list[Figure]:
    figures = []
    for name, (low, high) in RANGES.items():
        part = curves[curves[ENERGY].between(low, high)]
        beside = ", ".join(f"{rival} {error(part, values(part, formula(rival))):.1%}" for rival in RIVALS)
        figures.append(
            Figure(f"{what} ({part[GROUP].nunique()}), {name}", f"{error(part, predicted):.1%}", beside)
        )
    return figures


def computed(solid: Material, energies: np.ndarray) -> np.ndarray:
    curve = stored.computed(solid.name)
    return np.full(len(energies), np.nan) if curve is None else curve.at(energies).imfp


def coverage(curves: pd.DataFrame) -> float:
    """The share of the values that lie within the recommended value's interval."""
    doubts = values(curves, lambda solid, energies: np.asarray(recommended(solid, energies).uncertainty))
    return float(((curves[PATH] - values(curves, formula("recommended"))).abs() <= doubts).mean())


def against_published(curves: pd.DataFrame) -> list[Figure]:
    own, ours, best = (values(curves, m) for m in (computed, formula("formulab"), formula("recommended")))
    is_organic = curves["formula"].notna() & (curves[GROUP] != "water")
    return [
        *compared("Computed curves against published", curves[own.notna()], own),
        *compared("`formulab` against published", curves, ours),
        *compared("`formulab` against published organics", curves[is_organic], ours),
        *compared("Recommended against published", curves, best),
        Figure("Published values within the 90% interval", f"{coverage(curves):.0%}"),
    ]


def held_out() -> list[Figure]:
    """The whole search is repeated without each tenth of the materials."""
    table = example.training_table()
    found = discover(table, example.TARGET, group=GROUP, cv=10, **example.FORMULA_JOB)
    predicted = pd.Series(found.validation.score.predicted.ravel())
    # The first energy, 49.4 eV, stands for 50 eV.
    table[ENERGY] = table[ENERGY].clip(lower=50)
    is_computed = table[GROUP].isin(example.bundled("computed_curves")[GROUP])
    return [
        *compared("The search, on held-out computed curves", table[is_computed], predicted),
        compared("The same, with the reconstructed curves", table, predicted)[0],
    ]


def run() -> list[Figure]:
    return [*against_published(published_curves()), *held_out()]


if __name__ == "__main__":
    curves = published_curves()
    show(against_published(curves[curves[GROUP].isin(SET_ASIDE) == ("--aside" in sys.argv)]))
