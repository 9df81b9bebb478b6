"""From a model loss function to aluminium's mean free paths, beside the formulas and the Gaussian process.

Run it as `python examples/penn.py [FOLDER]`. It writes penn.html and the curve as penn.csv.
"""

import sys
from pathlib import Path

import numpy as np

from formulab import Page
from formulab.imfp import Estimate, GprModel, LossFunction, estimates, example, material, penn_imfp, plot_penn

ENERGIES = np.array([10, 15, 20, 30, 50, 70, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000], dtype=float)
WIDTH = 0.6  # of the plasmon, in eV
BELOW_L_EDGE = 60  # eV


def main(folder: Path) -> None:
    aluminium = material("Al")
    drude = LossFunction.drude(aluminium.properties["Ep"], WIDTH)
    valence = drude.energies < BELOW_L_EDGE
    curve = penn_imfp(
        LossFunction.of(drude.energies[valence], drude.values[valence]), ENERGIES, material="Al"
    )

    curves = example.table(example.computed_curves())
    others = curves[[name != "Al" and material(name).kind == "element" for name in curves["material"]]]
    learned = GprModel(others).predict(aluminium, ENERGIES).imfp
    beside = [
        *estimates(aluminium, ENERGIES, ["recommended", "jtp", "tpp-2m", "tpp-lasso-s"]),
        Estimate("Gaussian process", ENERGIES, learned, np.isfinite(learned)),
    ]

    page = Page("Aluminium by the full Penn algorithm")
    page.text(
        f"The three valence electrons are one Drude peak, {WIDTH} eV wide, at the free-electron plasmon "
        f"energy. Past {BELOW_L_EDGE} eV, atomic scattering factors add the inner shells."
    )
    page.code(str(curve))
    page.figures(plot_penn(curve, beside))
    page.heading("Deviations from the Penn curve, where each method is in range")
    columns = [
        [
            f"{ratio - 1:+.1%}" if valid else ""
            for ratio, valid in zip(e.imfp / curve.imfp, e.in_range, strict=True)
        ]
        for e in beside
    ]
    rows = zip((f"{e:g}" for e in ENERGIES), (f"{path:#.3g}" for path in curve.imfp), *columns, strict=True)
    page.table(["E [eV]", "Penn [nm]", *(e.formula for e in beside)], list(rows))
    page.note(
        f"The Gaussian process learned from the curves of {others['material'].nunique()} other elements."
    )

    folder.mkdir(parents=True, exist_ok=True)
    curve.table().to_csv(folder / "penn.csv", index=False)
    page.save(folder / "penn.html")
    print(curve, f"wrote {folder / 'penn.html'}", sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "formulab-results"))
