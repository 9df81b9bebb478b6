"""Computes the curves, as README.md describes. Run `python -m formulab.data.compute CACHE`."""

from __future__ import annotations

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from formulab import TableError
from formulab.imfp import LossFunction, Material, catalogue, material, penn_imfp, scattering
from formulab.imfp.example import bundled
from formulab.imfp.stored import GRID

from .optical import optical_losses
from .weighing import weighed

DFT_HIGHEST = 50.0  # eV; atomic scattering factors take over here
DFT = "GPAW LDA-RPA"
CHECKED_METALS = ("Zr", "Zn")  # examples/liu2021.py draws their loss functions
FOLDER = Path(__file__).resolve().parent
# Their s level lies far below the valence band.
_ANIONS = {7, 8, 9, 15, 16, 17, 33, 34, 35, 52, 53}


def dft_results(solid: Material, cell: str, cache: Path) -> dict[str, Array]:
    file = cache / f"{solid.name}.npz"
    if not file.exists():
        from .dft import calculate

        formula = catalogue.bundled_materials()[solid.name]["formula"]
        calculate(cell, formula, solid.properties["rho"], DFT_HIGHEST, file)
    return dict(np.load(file))


def dft_loss(results: dict[str, Array]) -> LossFunction:
    """The mean over the axes, as in a polycrystal."""
    inverse, kept = (1 / results["permittivity"]).mean(axis=0), results["energies"] <= DFT_HIGHEST
    loss = LossFunction.of(results["energies"][kept], np.abs(inverse.imag[kept]))
    return replace(loss, static=float(inverse.real[0]))


def band_width(solid: Material, results: dict[str, Array]) -> float:
    """The depth of the valence electrons, without the anions' s pairs, as the published tables count it."""
    order = np.argsort(-results["levels"], axis=None)
    levels, electrons = results["levels"].ravel()[order], results["electrons"].ravel()[order].cumsum()
    count = results["atoms"] * (solid.Nv - 2 * solid.mean(_ANIONS.__contains__))
    top, bottom = levels[np.searchsorted(electrons, [1e-2, count - 1e-2])]
    return round(float(top - bottom), 1)


def bridged(loss: LossFunction, solid: Material) -> LossFunction:
    """With points on the line to the origin below the table, and on a power law up to the atomic factors."""
    start, end = loss.energies[[0, -1]]
    below = np.geomspace(1, start, 6, endpoint=False) if start > 1 else np.empty(0)
    above = np.array([scattering.FIRST] * bool(end < scattering.FIRST))
    values = np.r_[loss(below), loss.values, scattering.atomic_loss(solid)(above)]
    return replace(loss, energies=np.r_[below, loss.energies, above], values=values)


def trials(recipe: dict[str, str], cache: Path) -> pd.DataFrame:
    """A row for each loss function of a material: its sum rules, and its path at each energy."""
    solid, file = material(recipe["material"]), cache / f"{recipe['material']}.csv"
    if file.exists():
        return pd.read_csv(file)
    losses, band = {}, solid.fermi
    if path := recipe["optical tables"]:
        book = "/".join(path.split("/")[:2])
        losses = {f"refractiveindex.info {book}/{name}": loss for name, loss in optical_losses(path).items()}
    if recipe["cell"]:
        results = dft_results(solid, recipe["cell"], cache)
        losses[DFT] = dft_loss(results)
        if catalogue.bundled_materials()[solid.name].get("band source") in ("", DFT):
            band = band_width(solid, results)
    rows = []
    for source, loss in losses.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                curve = penn_imfp(bridged(loss, solid), GRID, material=solid, fermi=band)
        except TableError as error:
            print(f"{solid.name}, {source}: {error}")
            continue
        rules = curve.sum_rules
        facts = {"material": solid.name, "source": source, "band [eV]": band, "up to [eV]": loss.energies[-1]}
        facts |= {"f-sum [%]": 100 * (rules.f_miss or 0), "screening sum [%]": 100 * rules.screening_miss}
        rows.append(facts | {"used": rules.hold} | dict(zip(map(str, GRID), curve.imfp, strict=True)))
    pd.DataFrame(rows).to_csv(file, index=False)
    return pd.read_csv(file)


def main(cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    found = pd.concat([trials(recipe, cache) for recipe in catalogue.rows("recipes")])
    found = found.set_index(["material", "source"])
    paths = list(map(str, GRID))
    curves, weights = weighed(np.log(found.loc[found["used"], paths]).set_axis(GRID, axis=1))
    curves.to_csv(FOLDER / "computed_curves.csv", index=False)
    sources = found.drop(columns=[*paths, "used"]).round(1).assign(weight=weights.round(2)).fillna(0)
    sources.to_csv(FOLDER / "computed_sources.csv")

    losses = [
        pd.DataFrame({"material": name, "page": page, "loss [eV]": loss.energies, "elf": loss.values})
        for name in CHECKED_METALS
        for page, loss in list(optical_losses(f"main/{name}").items())[:1]
    ]
    pd.concat(losses).to_csv(FOLDER / "metal_losses.csv", index=False, float_format="%.5g")

    more = bundled("more_materials").set_index("material")
    bands = sources.xs(DFT, level="source")["band [eV]"]
    is_computed = more.index.isin(bands.index) & (more["band source"].fillna(DFT) == DFT)
    more.loc[is_computed, "band [eV]"], more.loc[is_computed, "band source"] = bands, DFT
    more.to_csv(FOLDER / "more_materials.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for each material's results, which are reused")
    main(parser.parse_args().cache)
