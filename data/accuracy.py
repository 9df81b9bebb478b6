"""Measures the formulas on the stored curves. Run `python -m formulab.data.accuracy` when either changes."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from formulab.imfp import estimates, example, material, stored
from formulab.imfp.example import ENERGY, GROUP, PATH

FORMULAS = ("formulab", "jtp", "tpp-2m", "tpp-lasso-s", "g1", "s1")
ENERGIES = np.array([50, 70, 100, 200, 500, 1000, 2000, 20_000, 200_000])


def accuracy() -> pd.DataFrame:
    """By formula, class and energy: the RMS error of ln(imfp), and what is left of it at the right level.

    The first includes the curves' own uncertainty, since a formula that is fitted to them shares their bias.
    """
    parts = []
    for name, curve in example.best_curves().groupby(GROUP, sort=False):
        solid, energies = material(name), curve[ENERGY].to_numpy()
        own = stored.computed(name)
        known = stored.levelled(own, name) if own else stored.reconstructed(name)
        assert known is not None
        doubt = known.at(ENERGIES).error
        for estimate in estimates(solid, energies, FORMULAS):
            errors = np.log(estimate.imfp / curve[PATH].to_numpy())
            at = np.interp(np.log(ENERGIES), np.log(energies), errors, left=np.nan)
            columns = {
                "error [%]": np.hypot(at, doubt),
                "shape error [%]": at - errors[energies >= 200].mean(),
            }
            parts.append(
                pd.DataFrame({"formula": estimate.formula, "kind": solid.kind, ENERGY: ENERGIES, **columns})
            )
    squares = pd.concat(parts).set_index(["formula", "kind", ENERGY]) ** 2
    return (100 * squares.groupby(level=[0, 1, 2]).mean() ** 0.5).dropna().round(1).reset_index()


if __name__ == "__main__":
    accuracy().to_csv(Path(__file__).with_name("formula_accuracy.csv"), index=False)
