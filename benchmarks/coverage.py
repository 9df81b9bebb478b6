"""How many rows of the measured tables the 90% intervals hold, within the range and beyond it."""

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from formulab import FormulaRegressor, validate

from . import measured
from .common import Figure, chosen, in_processes, parts, show


def attempt(name: str) -> tuple[float, float]:
    """Within: on the first of the five folds. Each fit is validated anew, on its own rows."""
    (X, y, groups), facts = measured.load(name), measured.index().loc[name]
    model = FormulaRegressor(loss="relative" if facts.relative else "absolute", n_jobs=1)

    def inside(held: Array) -> Array:
        formula = validate(
            model, X[~held], y[~held], groups=None if groups is None else groups[~held]
        ).formula
        low, high = formula.predict_interval(X[held])
        return np.asarray((low <= y[held]) & (y[held] <= high))

    within = inside(measured.held_within(len(y), groups)[0]).mean()
    if pd.isna(facts.v010_beyond):
        return within, np.nan
    return within, np.concatenate([inside(held) for held in measured.held_beyond(X, y)]).mean()


def figures(shares: list[tuple[float, float]], part: str) -> list[Figure]:
    within, beyond = np.nanmean(shares, axis=0)
    return [Figure(f"Rows inside, within the range and beyond: {part}", f"{within:.0%} and {beyond:.0%}")]


def run() -> list[Figure]:
    split = parts(list(measured.index().index))
    return [row for part, names in split.items() for row in figures(in_processes(attempt, names), part)]


if __name__ == "__main__":
    names, jobs = chosen(list(measured.index().index))
    found = in_processes(attempt, names, jobs)
    for name, (within, beyond) in zip(names, found, strict=True):
        print(f"{name}: {within:.0%} within, {beyond:.0%} beyond")
    show(figures(found, "these tables"))
