"""The right form of 16 textbook curves, from 100 rows with noise of 1% of the target's range."""

import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import least_squares

from formulab import FormulaRegressor

from .common import Figure, chosen, in_processes, parts, show
from .laws import Problem, problems
from .recovery import Outcome, figure, freed, nodes, numeric, print_outcomes

ROWS, NOISE = 100, 0.01
OTHERS = Path(__file__).with_name("other_curves.csv")


def has_the_form(found: sympy.Expr, curve: Problem) -> bool:
    """Exact once its constants are refitted to noiseless values, in at most 1.5 times the nodes plus 4."""
    if nodes(found) > 1.5 * nodes(curve.expr) + 4:
        return False
    constants: dict[sympy.Symbol, float] = {}
    form, (inputs, true) = numeric(freed(found, constants), list(constants)), curve.draw(3 * ROWS, 1)
    columns, values = {name: inputs[name].to_numpy() for name in inputs}, np.array([*constants.values()])

    def gaps(multiples: np.ndarray) -> np.ndarray:
        return np.nan_to_num((form(columns, values * multiples) - true) / np.ptp(true), nan=1).clip(-1e3, 1e3)

    best = np.ones(len(values))
    if len(values):
        best = least_squares(gaps, best, x_scale="jac", xtol=1e-15, ftol=1e-15, gtol=1e-15).x
    return bool(np.abs(gaps(best)).max() < 1e-6)


def noisy(curve: Problem) -> tuple[pd.DataFrame, np.ndarray]:
    inputs, true = curve.draw(ROWS, 0)
    noise = np.random.default_rng([zlib.crc32(curve.name.encode()), 0, 1]).standard_normal(ROWS)
    return inputs, true + NOISE * np.ptp(true) * noise


def attempt(curve: Problem) -> Outcome:
    inputs, values = noisy(curve)
    target, start = pd.Series(values, name="y"), time.process_time()
    formula = FormulaRegressor(n_jobs=1).fit(inputs, target).formula_
    seconds = time.process_time() - start
    return Outcome(curve.name, has_the_form(formula.expr, curve), seconds, formula.text(legend=False))


def run() -> list[Figure]:
    split = parts(list(problems("curves.csv").values()))
    split["20 others"] = list(problems(OTHERS).values())
    return [figure(f"Right forms: {part}", in_processes(attempt, curves)) for part, curves in split.items()]


if __name__ == "__main__":
    every = problems("curves.csv")
    names, jobs = chosen(list(every))
    outcomes = in_processes(attempt, [every[name] for name in names], jobs)
    print_outcomes(outcomes)
    show([figure("Right forms", outcomes)])
