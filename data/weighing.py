"""Joins a material's curves from several loss functions into one, and says how far it may be off."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formulab.imfp.example import bundled

LEAST_CASES = 4  # a source that serves fewer of the papers' materials is pooled with the other rare ones
COMMON_ERROR = 0.02  # the part that more tables do not average away: the atomic factors, and the band width


def weighed(logs: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The curves with their uncertainties, and each table's weight.

    `logs` holds ln(imfp), with a row for each material and source, and a column for each energy.
    """
    variances = _level_variances(logs)
    precision = (1 / variances).groupby("material", sort=False).sum()
    weights = (1 / variances).div(precision, level="material")
    means = logs.mul(weights, axis=0).groupby("material", sort=False).sum(min_count=1)
    shape = _shape_spread(logs)
    total = np.sqrt(np.add.outer(1 / precision.to_numpy() + COMMON_ERROR**2, shape.to_numpy() ** 2))
    columns = {
        "imfp [nm]": np.exp(means).map(lambda path: float(f"{path:.4g}")),
        "uncertainty [%]": (100 * pd.DataFrame(total, means.index, means.columns)).round(1),
        "shape uncertainty [%]": (0 * means + 100 * shape).round(1),
    }
    curves = pd.DataFrame({name: table.stack() for name, table in columns.items()}).dropna()
    return curves.rename_axis(["material", "E [eV]"]).reset_index(), weights


def _level_variances(logs: pd.DataFrame) -> pd.Series:
    """How far each table's source lies from the reconstructed curves of the other materials, squared."""
    known = np.log(bundled("curves").pivot(index="material", columns="E [eV]", values="imfp [nm]"))
    names = logs.index.get_level_values("material")
    misses = (logs[known.columns] - known.reindex(names).to_numpy()).mean(axis=1).to_numpy()
    doubtful = bundled("curve_spreads").query("`spread [%]` > 5")["material"]
    is_case = np.isfinite(misses) & ~names.isin(doubtful)
    authors = pd.Index(
        [source.split(" with ")[0].rpartition("/")[2] for source in logs.index.get_level_values("source")]
    )
    counts = authors[is_case].value_counts()
    families = authors.where(authors.isin(counts.index[counts >= LEAST_CASES]), "rare")
    variances = [
        np.mean(misses[is_case & (families == family) & (names != name)] ** 2)
        for name, family in zip(names, families, strict=True)
    ]
    return pd.Series(variances, logs.index)


def _shape_spread(logs: pd.DataFrame) -> pd.Series:
    """At each energy, the pooled standard deviation between one material's curves, brought to one level."""
    shapes = logs.sub(logs.loc[:, 200:].mean(axis=1), axis=0)
    return np.sqrt(shapes.groupby("material").var().mean())
