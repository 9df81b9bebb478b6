"""How many more measurements give a curve's right form: those that `suggest` picks, beside random ones."""

import statistics
import warnings
import zlib
from itertools import pairwise, product

import numpy as np
import pandas as pd

from formulab import discover, suggest

from .common import Figure, chosen, in_processes, parts, show
from .curves import NOISE, has_the_form
from .laws import Problem, problems
from .recovery import numeric

FIRST_ROWS, FIRST_SHARE = 8, 0.25
# How many rows have been added at each fit. A curve that is not found by the last counts as `NEVER`.
ADDED, NEVER = (2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48), 64


def needed(case: tuple[Problem, bool, int]) -> int:
    """The first rows lie in the lowest quarter of each range. Later ones may lie anywhere."""
    curve, is_suggested, seed = case
    random = np.random.default_rng([zlib.crc32(curve.name.encode()), seed])
    over = {name: (float(low), float(high)) for name, low, high in map(_fields, curve.variables.split(";"))}
    noise = NOISE * np.ptp(curve.draw(1000, 0)[1])

    def drawn(count: int, share: float = 1.0) -> pd.DataFrame:
        return pd.DataFrame(
            {name: a + (b - a) * share * random.random(count) for name, (a, b) in over.items()}
        )

    def measured(rows: pd.DataFrame) -> pd.DataFrame:
        true = numeric(curve.expr)({name: rows[name].to_numpy() for name in over})
        return rows.assign(y=true + noise * random.standard_normal(len(rows)))

    table = measured(drawn(FIRST_ROWS, FIRST_SHARE))
    for added, later in pairwise((0, *ADDED, NEVER)):
        with warnings.catch_warnings(action="ignore"):
            formula = discover(table, "y", cv=0, group=False, per=False, inputs=list(over), n_jobs=1).formula
        if has_the_form(formula.expr, curve):
            return added
        rows = suggest(formula, later - added, over=over) if is_suggested else drawn(later - added)
        table = pd.concat([table, measured(rows)], ignore_index=True)
    return NEVER


def _fields(variable: str) -> list[str]:
    return variable.split(":")[:3]


def figure(title: str, curves: list[Problem], seeds: int, jobs: int = 2) -> Figure:
    cases = list(product(curves, (True, False), range(seeds)))
    counts = np.reshape(in_processes(needed, cases, jobs), (len(curves), 2, seeds))
    for curve, (ours, at_random) in zip(curves, counts, strict=True):
        print(f"{curve.name:16}{ours}  {at_random}")
    ours, at_random = (
        f"{statistics.median(side.flat):g}; never in {np.sum(side == NEVER)} of {side.size} runs"
        for side in counts.swapaxes(0, 1)
    )
    return Figure(f"Median rows added: {title}", ours, f"at random: {at_random}")


def run() -> list[Figure]:
    return [figure(part, curves, 2) for part, curves in parts(list(problems("curves.csv").values())).items()]


if __name__ == "__main__":
    every = problems("curves.csv")
    names, jobs = chosen(list(every))
    show([figure("the chosen curves", [every[name] for name in names], 1, jobs)])
