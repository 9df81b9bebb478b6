"""The full Penn algorithm: its time for one curve, and its distance from the published curves."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show, timed
from formulab.imfp import penn_imfp, read_loss

# The grid of the published tables, from 54.6 eV to 199 keV.
ENERGIES = np.exp(np.arange(40, 123) / 10)


def run() -> list[Figure]:
    folder = reference() / "imfp" / "reference"
    published = pd.read_csv(folder / "fpa_published.csv")
    figures = []
    for name in ("Au", "Cu", "Si", "SiO2", "Al", "Ge"):
        loss = read_loss(folder / "elf" / f"{name}.csv")
        seconds, _ = timed(partial(penn_imfp, loss, ENERGIES, material=name), repeats=3)
        known = published[published["material"] == name]
        deviation = np.abs(penn_imfp(loss, known["E [eV]"], material=name).imfp / known["imfp [nm]"] - 1)
        span = f"{known['E [eV]'].min():.3g} eV to {known['E [eV]'].max() / 1000:.3g} keV"
        figures += [
            Figure(f"{name}: a curve of {len(ENERGIES)} energies, with sum rules", f"{seconds:.2f} s"),
            Figure(f"{name}: largest deviation from Shinotsuka et al., {span}", f"{deviation.max():.1%}"),
        ]
    return figures


if __name__ == "__main__":
    show(run())
