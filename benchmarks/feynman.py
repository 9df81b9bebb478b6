"""Exact recovery of the 120 laws of the Feynman database (Udrescu and Tegmark), with PhySO's units."""

import pandas as pd

from .common import Figure, reference
from .recovery import Input, KnownLaw, attempts, figure, main, parsed

ROWS = 1000


def laws() -> list[KnownLaw]:
    folder = reference() / "benchmarks" / "feynman"
    equations, variables = (
        pd.read_csv(folder / f"{name}.csv", keep_default_na=False) for name in ("equations", "variables")
    )
    known = []
    for row in equations.itertuples():
        own = variables[variables["id"] == row.id].itertuples()
        inputs = tuple(Input(v.variable, v.unit, v.low, v.high) for v in own)
        known.append(KnownLaw(row.id, parsed(row.formula, inputs), row.target_unit, inputs))
    return known


def run(jobs: int = 2) -> list[Figure]:
    exact, noisy = (attempts(laws(), ROWS, noise, jobs) for noise in (0, 0.01))
    return [
        figure("Feynman laws recovered", exact, "Published: QDSR 91.6%, PhySO 58.4%, AI Feynman 55.8%"),
        figure("The same, with noise of 1% of the target's RMS", noisy, "Published: PhySO 57.9%"),
    ]


if __name__ == "__main__":
    main(laws(), ROWS, run)
