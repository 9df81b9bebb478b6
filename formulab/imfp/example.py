"""The job that `formulab discover --example imfp` runs: the one that Liu 2019 sets itself."""

from __future__ import annotations

import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from descriptors import Unit
from formulab import FormulabError, TableError, TableWarning, match_columns, read_table

from . import catalogue, stored
from .atoms import atomic_means
from .constants import REST_ENERGY
from .materials import HEADERS, material

TARGET = "imfp"
GROUP = "material"
ENERGY, PATH = "E [eV]", "imfp [nm]"
_RELATIVITY = f"alpha = (1 + E/(2*mc2))/(1 + E/mc2)^2; mc2 := {REST_ENERGY} [eV]"
PROTOTYPE = f"alpha*E/(Ep^2*beta*ln(gamma*alpha*E)); {_RELATIVITY}; beta = 0.2; gamma = 0.1"
DEFAULTS: dict[str, Any] = {"loss": "relative", "max_terms": 5}
# The job that finds the built-in formula. E0 bends the curve below 200 eV.
FORMULA_JOB: dict[str, Any] = {
    "prototype": "alpha*E/(Ep^2*beta*ln(gamma*(alpha*E - E0)/(Ep + Eg))); "
    f"{_RELATIVITY}; beta = 0.2; gamma = 2; E0 = 7",
    "loss": "relative",
    "max_terms": 3,
}
NOTE = (
    "The bundled curves are reconstructed from the errors that Liu 2019 prints. They carry each material's "
    "level; their slope is mostly assumed, so gamma's descriptors are no discovery. "
    "formulab/data/README.md gives the method, and how to use the published tables instead."
)
_EV = Unit.of(eV=1)
_GIVEN = {"rho": Unit.of(g=1, cm=-3), "Eg": _EV, "Ei": _EV, "Nv": Unit()}


def bundled(name: str) -> pd.DataFrame:
    """One of the tables in `formulab.data`, such as "materials"."""
    with (files("formulab.data") / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)


def table(curves: str | Path | pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each material and energy: the material's properties, `E [eV]` and `imfp [nm]`.

    `curves` has the columns material, E and imfp, and takes the place of the reconstructed curves. A material
    that is not bundled needs the columns rho and Eg, and `formula` unless its name is a chemical formula.
    """
    papers = bundled("materials").set_index(GROUP)[list(HEADERS.values())]
    if curves is None:
        return papers.reset_index().merge(bundled("curves"), on=GROUP)
    points = read_curves(curves)
    properties = {}
    for name, rows in points.groupby(GROUP, sort=False):
        given = rows.drop(columns=[GROUP, ENERGY, PATH]).dropna(axis=1, how="all")
        is_unchanged = name in papers.index and given.empty
        properties[name] = dict(papers.loc[name]) if is_unchanged else _properties(name, given)
    known = pd.DataFrame.from_dict(properties, orient="index").reindex(columns=papers.columns)
    for header in known.columns[known.isna().any()]:
        warnings.warn(
            f"{header} is left out, since {known[header].isna().idxmax()} lacks it", TableWarning, 2
        )
    return (
        known.dropna(axis=1).rename_axis(GROUP).reset_index().merge(points[[GROUP, ENERGY, PATH]], on=GROUP)
    )


def read_curves(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """The columns material, E and imfp, and those of formula, rho, Eg, Ei and Nv that are there."""
    given = source if isinstance(source, pd.DataFrame) else read_table(source)
    if GROUP not in given:
        raise TableError(f"the curves need a column '{GROUP}'")
    present = {str(header).split(" [")[0] for header in given.columns}
    units = {"E": _EV, TARGET: Unit.of(nm=1)} | {
        name: unit for name, unit in _GIVEN.items() if name in present
    }
    headers = HEADERS | {"E": ENERGY, TARGET: PATH}
    columns = {headers[name]: values for name, values in match_columns(given, units).items()}
    labels = {name: given[name].to_numpy() for name in ("formula",) if name in given}
    return pd.DataFrame({GROUP: given[GROUP].astype(str).to_numpy(), **labels, **columns})


def computed_curves() -> pd.DataFrame:
    """The computed curves as the calculator levels them, in the columns material, E and imfp."""
    own = {name: curve for name in catalogue.bundled_materials() if (curve := stored.computed(name))}
    curves = {name: stored.levelled(curve, name) for name, curve in own.items()}
    parts = [pd.DataFrame({GROUP: name, ENERGY: c.energies, PATH: c.imfp}) for name, c in curves.items()]
    return pd.concat(parts, ignore_index=True)


def best_curves() -> pd.DataFrame:
    """`computed_curves`, and the papers' other materials from 500 eV, where their assumed slope holds."""
    own, others = computed_curves(), bundled("curves")
    others = others[~others[GROUP].isin(own[GROUP]) & (others[ENERGY] >= 500)]
    return pd.concat([own, others], ignore_index=True)


def training_table() -> pd.DataFrame:
    """What the built-in formula is fitted to: `best_curves` at every third energy from 49.4 eV to 200 keV.

    Beside them stands all that follows from the composition, the density and the gap.
    """
    curves = best_curves()
    rows = table(curves[curves[ENERGY].isin(stored.GRID[stored.GRID > 49][::3])])
    means = {name: atomic_means(material(name)) for name in rows[GROUP].unique()}
    return rows.drop(columns=[HEADERS["Ei"], HEADERS["R"]]).join(pd.DataFrame(means).T, on=GROUP)


def _properties(name: str, given: pd.DataFrame) -> dict[str, float]:
    if varying := [header for header in given if given[header].nunique() > 1]:
        raise TableError(f"{name} has several values of {varying[0]}; give each form a name of its own")
    row = {str(header).split(" [")[0]: given[header].dropna().iloc[0] for header in given}
    options = {"density": row.get("rho"), "gap": row.get("Eg"), "ei": row.get("Ei"), "valence": row.get("Nv")}
    try:
        solid = material(name if catalogue.find(name) else str(row.get("formula", name)), **options)
    except FormulabError as error:
        raise TableError(
            f"give the formula, rho and Eg of {name} in columns of those names: {error}"
        ) from None
    if lacks := [HEADERS[key] for key in ("rho", "Eg") if key not in solid.properties]:
        raise TableError(f"{name} is not bundled, so the curves need its {' and '.join(lacks)} in a column")
    return {HEADERS[key]: value for key, value in solid.properties.items()}
