"""The job that `formulab discover --example imfp` runs: the one that Liu 2019 sets itself."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from descriptors import Unit
from formulab import TableError, match_columns, read_table

from .constants import REST_ENERGY
from .materials import HEADERS

TARGET = "imfp"
GROUP = "material"
PROTOTYPE = (
    "alpha*E/(Ep^2*beta*ln(gamma*alpha*E)); alpha = (1 + E/(2*mc2))/(1 + E/mc2)^2; "
    f"mc2 := {REST_ENERGY} [eV]; beta = 0.2; gamma = 0.1"
)
DEFAULTS: dict[str, Any] = {"loss": "relative", "max_terms": 5}
NOTE = (
    "The bundled curves are reconstructed from the errors that Liu 2019 prints. They carry each material's "
    "level; their slope is mostly assumed, so gamma's descriptors are no discovery. "
    "formulab/data/README.md gives the method, and how to use the published tables instead."
)


def bundled(name: str) -> pd.DataFrame:
    """One of the tables in `formulab.data`, such as "materials"."""
    with (files("formulab.data") / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)


def table(curves: str | Path | None = None) -> pd.DataFrame:
    """A row for each material and energy: the material's properties, `E [eV]` and `imfp [nm]`.

    `curves` is a file with the columns material, E and imfp, to use in place of the reconstructed curves.
    """
    materials = bundled("materials")[[GROUP, *HEADERS.values()]]
    points = bundled("curves") if curves is None else _read_curves(curves)
    if unknown := sorted(set(map(str, points[GROUP])) - set(materials[GROUP])):
        raise TableError(f"formulab/data/materials.csv has no material named {', '.join(unknown)}")
    return materials.merge(points, on=GROUP)


def _read_curves(path: str | Path) -> pd.DataFrame:
    given = read_table(path, only=["E", TARGET])
    if GROUP not in given:
        raise TableError(f"the curves need a column '{GROUP}'")
    columns = match_columns(given, {"E": Unit.of(eV=1), TARGET: Unit.of(nm=1)})
    return pd.DataFrame({GROUP: given[GROUP], "E [eV]": columns["E"], "imfp [nm]": columns[TARGET]})
