"""The job that `formulab discover --example imfp` runs: the one that Liu 2019 sets itself."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

TARGET = "imfp"
GROUP = "material"
PROTOTYPE = (
    "alpha*E/(Ep**2*beta*log(gamma*alpha*E)); "
    "alpha = (1 + E/(2*510998.9[eV]))/(1 + E/510998.9[eV])**2; "
    "beta=0.2, gamma=0.1"
)
DEFAULTS: dict[str, Any] = {"loss": "relative", "max_terms": 5}
NOTE = (
    "The bundled curves are reconstructed from the errors that Liu 2019 prints. They carry each material's "
    "level; their slope is mostly assumed, so gamma's descriptors are no discovery. "
    "formulab/data/README.md gives the method, and how to use the published tables instead."
)
PROPERTIES = ["Z", "M [g/mol]", "rho [g/cm^3]", "Nv", "Eg [eV]", "Ei [eV]", "R [pm]", "Ep [eV]"]


def bundled(name: str) -> pd.DataFrame:
    """One of the tables in `formulab.data`, such as "materials"."""
    with (files("formulab.data") / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)


def table(curves: str | Path | None = None) -> pd.DataFrame:
    """A row for each material and energy: the material's properties, `E [eV]` and `imfp [nm]`."""
    points = bundled("curves") if curves is None else pd.read_csv(curves)
    return bundled("materials")[[GROUP, *PROPERTIES]].merge(points, on=GROUP)
