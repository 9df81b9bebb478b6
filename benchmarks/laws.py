"""Exact recovery of 140 laws without units, from SRSD, ERBench, ODEBench, Strogatz and DSO's suites."""

import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from descriptors.arrays import Array
from formulab import FormulaRegressor

from .common import Figure, chosen, in_processes, parts, reference, show
from .recovery import Input, Outcome, figure, nodes, numeric, parsed, print_outcomes

ROWS = 200


class Problem(NamedTuple):
    """A row of laws.csv or curves.csv. The lists have `;` between their entries."""

    name: str
    formula: str
    variables: str
    integer: str = ""
    signed: str = ""
    negative: str = ""

    @property
    def expr(self) -> sympy.Expr:
        names = [entry.split(":")[0] for entry in self.variables.split(";")]
        return parsed(self.formula, [Input(name, "", 0, 0) for name in names])

    def draw(self, rows: int, seed: int) -> tuple[pd.DataFrame, Array]:
        """Rows on which the formula is real and finite."""
        random, count, columns = np.random.default_rng([zlib.crc32(self.name.encode()), seed]), 500 * rows, {}
        for name, low, high, *spacing in (entry.split(":") for entry in self.variables.split(";")):
            ends, in_logs = np.array([low, high], dtype=float), spacing == ["log"]
            values = np.exp(random.uniform(*np.log(ends), count)) if in_logs else random.uniform(*ends, count)
            values = np.floor(values) if name in self.integer.split(";") else values
            values = -values if name in self.negative.split(";") else values
            columns[name] = (
                values * random.choice([-1, 1], count) if name in self.signed.split(";") else values
            )
        target = numeric(self.expr)(columns) + np.zeros(count)
        kept = np.flatnonzero(np.isfinite(target))[:rows]
        return pd.DataFrame(columns).iloc[kept], target[kept]


def problems(file: str | Path) -> dict[str, Problem]:
    """`file` is one of the reference's, or a path."""
    table = pd.read_csv(reference() / "benchmarks" / file, keep_default_na=False)
    fields = [field for field in Problem._fields if field in table]
    return {row["name"]: Problem(**row) for row in table[fields].to_dict("records")}


def is_the_law(found: sympy.Expr, law: Problem) -> bool:
    """Nine in ten fresh rows agree to 1e-5, in at most twice the true nodes plus 2."""
    if nodes(found) > 2 * nodes(law.expr) + 2:
        return False
    fresh, true = law.draw(ROWS, 1)
    predicted = numeric(found)({name: fresh[name].to_numpy() for name in fresh})
    return bool(np.mean(np.abs(predicted - true) <= 1e-5 * np.abs(true)) >= 0.9)


def attempt(law: Problem, effort: int = 1) -> Outcome:
    inputs, target = law.draw(ROWS, 0)
    start = time.process_time()
    formula = FormulaRegressor(n_jobs=1, effort=effort).fit(inputs, pd.Series(target, name="target")).formula_
    seconds = time.process_time() - start
    return Outcome(law.name, is_the_law(formula.expr, law), seconds, formula.text(legend=False))


def run() -> list[Figure]:
    split = parts(list(problems("laws.csv").values()))
    return [figure(f"Laws found: {part}", in_processes(attempt, laws)) for part, laws in split.items()]


if __name__ == "__main__":
    every = problems("laws.csv")
    names, jobs = chosen(list(every))
    outcomes = in_processes(attempt, [every[name] for name in names], jobs)
    print_outcomes(outcomes)
    show([figure("Laws found", outcomes)])
