"""Held-out errors of the default search on six public tables, and its time beside Operon's."""

from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import Figure, reference, show, timed
from descriptors.arrays import Array
from formulab import FormulaRegressor
from formulab.table.prepare import from_arrays
from formulab.validation.folds import assign_folds


class Case(NamedTuple):
    """The peers' held-out errors are each at the better of two sizes, from another run."""

    group: str | None
    in_logs: bool
    sisso: float
    operon: float


CASES = {
    "octet_binaries": Case(None, False, 0.1328, 0.1015),
    "superconductor_tc": Case(None, True, 0.4204, 0.7672),
    "airfoil": Case(None, False, 4.100, 3.450),
    "nuclear_binding": Case(None, False, 8.218, 2.479),
    "nikuradse": Case("pipe", True, 0.0589, 0.0799),
    "vapour_pressure": Case("fluid", True, 0.2087, 0.0972),
}


def load(name: str) -> tuple[pd.DataFrame, pd.Series, Array | None]:
    table = pd.read_csv(reference() / "benchmarks" / "tables" / f"{name}.csv")
    numbers, group = table.select_dtypes("number"), CASES[name].group
    return numbers.iloc[:, :-1], numbers.iloc[:, -1], None if group is None else table[group].to_numpy()


def operon_seconds(X: pd.DataFrame, y: Array) -> float:
    from pyoperon.sklearn import SymbolicRegressor

    peer = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sqrt,square,constant,variable",
        max_evaluations=500_000,
        max_length=15,
        optimizer_iterations=5,
        n_threads=1,
        random_state=0,
    )
    return timed(lambda: peer.fit(np.array(X, dtype=float), np.array(y)))[0]


def run() -> list[Figure]:
    figures, ratios, ours, theirs = [], [], 0.0, 0.0
    for name, case in CASES.items():
        X, y, groups = load(name)
        scale = np.log if case.in_logs else np.asarray
        folds, predicted = (
            assign_folds(from_arrays(X, y, groups=False if groups is None else groups), 5),
            np.zeros(len(y)),
        )
        for fold in range(5):
            train = folds != fold
            model = FormulaRegressor(loss="relative" if case.in_logs else "absolute", n_jobs=1)
            rows = X[train], y[train], None if groups is None else groups[train]
            ours += timed(lambda model=model, rows=rows: model.fit(*rows))[0] / 5
            predicted[~train] = model.predict(X[~train])
            if fold == 0 and find_spec("pyoperon"):
                theirs += operon_seconds(X[train], scale(y[train]))
        error = np.sqrt(np.mean((scale(predicted) - scale(y)) ** 2))
        ratios.append(error / min(case.sisso, case.operon))
        measure = f"{name}: held-out RMSE" + " of the log" * case.in_logs
        figures.append(Figure(measure, f"{error:.4g}", f"SISSO {case.sisso}, Operon {case.operon}"))
    return [
        *figures,
        Figure("Error over the better peer's: geometric mean", f"{np.exp(np.log(ratios).mean()):.2f}"),
        Figure("Error over the better peer's: worst table", f"{max(ratios):.2f}"),
        Figure(
            "One fit of each table, one core", f"{ours:.1f} s", f"Operon {theirs:.1f} s" if theirs else ""
        ),
    ]


if __name__ == "__main__":
    show(run())
