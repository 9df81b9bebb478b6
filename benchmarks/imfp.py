"""The built-in formula `formulab`: its held-out error, and its distance from ten published curves."""

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show
from formulab import discover
from formulab.imfp import example, mean_free_path

PUBLISHED_FORMULAS = ("tpp-lasso-s", "jtp", "tpp-2m")
JOB = {"group": example.GROUP, "ignore": ["Ei", "R"], "prototype": example.PROTOTYPE, **example.DEFAULTS}


def deviation(predicted: object, curve: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((np.asarray(predicted) / curve["imfp [nm]"] - 1) ** 2)))


def of_published_formulas(curves: pd.DataFrame) -> str:
    errors = {
        name: np.mean(
            [deviation(mean_free_path(m, c["E [eV]"], name), c) for m, c in curves.groupby("material")]
        )
        for name in PUBLISHED_FORMULAS
    }
    return ", ".join(f"{name} {error:.1%}" for name, error in errors.items()) + " (training)"


def run() -> list[Figure]:
    table = example.table()
    published = pd.read_csv(reference() / "imfp" / "reference" / "fpa_published.csv")
    published = published[published["E [eV]"].between(200, 2e5)]
    found, errors = discover(table, example.TARGET, cv=10, **JOB), []
    for material, curve in published.groupby("material"):
        own = table[example.GROUP] == material
        formula = discover(table[~own], example.TARGET, cv=0, **JOB).formula
        rows = table[own].iloc[[0] * len(curve)].assign(**{"E [eV]": curve["E [eV]"].to_numpy()})
        errors.append(deviation(formula.predict(rows), curve))
    heldout = table.assign(predicted=found.validation.score.predicted.ravel())
    worst = max(
        (deviation(curve["predicted"], curve), name) for name, curve in heldout.groupby(example.GROUP)
    )
    return [
        Figure("83 reconstructed curves, training", f"{found.train_error:.1%}", of_published_formulas(table)),
        Figure(
            "The same, held out in 10 folds", f"{found.heldout_error:.1%}", f"GP {found.baselines['gpr']:.1%}"
        ),
        Figure("The worst material, held out", f"{worst[0]:.0%} ({worst[1]})"),
        Figure(
            "Ten published curves, each left out", f"{np.mean(errors):.1%}", of_published_formulas(published)
        ),
    ]


if __name__ == "__main__":
    show(run())
