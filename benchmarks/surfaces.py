"""The right form of 21 laws in two or three inputs, from 120 rows with 2% of proportional noise."""

import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from formulab import FormulaRegressor

from .common import Figure, chosen, in_processes, parts, show
from .curves import has_the_form
from .laws import Problem, problems
from .recovery import Outcome, figure, print_outcomes

ROWS, NOISE = 120, 0.02
SURFACES = Path(__file__).with_suffix(".csv")


def attempt(surface: Problem) -> Outcome:
    inputs, true = surface.draw(ROWS, 0)
    noise = np.random.default_rng(zlib.crc32(surface.name.encode())).normal(1, NOISE, ROWS)
    start = time.process_time()
    formula = FormulaRegressor(n_jobs=1).fit(inputs, pd.Series(true * noise, name="y")).formula_
    seconds = time.process_time() - start
    return Outcome(surface.name, has_the_form(formula.expr, surface), seconds, formula.text(legend=False))


def run() -> list[Figure]:
    split = parts(list(problems(SURFACES).values()))
    return [figure(f"Right forms: {part}", in_processes(attempt, cases)) for part, cases in split.items()]


if __name__ == "__main__":
    every = problems(SURFACES)
    names, jobs = chosen(list(every))
    outcomes = in_processes(attempt, [every[name] for name in names], jobs)
    print_outcomes(outcomes)
    show([figure("Right forms", outcomes)])
