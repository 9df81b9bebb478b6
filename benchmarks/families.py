"""One form for several experiments: whether it is found, with the right constants shared, and how fast."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from formulab import Formula, discover

from .common import Figure, chosen, in_processes, parts, show, timed


class Kind(NamedTuple):
    """In `formula`, x is the input, and u and v are drawn for each experiment."""

    formula: str
    x: tuple[float, float]
    u: tuple[float, float]
    v: tuple[float, float] | None = None


KINDS = {
    "decay, own amplitude": Kind("u*exp(-x/2.5)", (0, 10), (1, 6)),
    "saturation, own top": Kind("u*x/(0.8 + x)", (0.05, 8), (2, 9)),
    "peak, own height": Kind("u*exp(-(x - 5)**2/1.4)", (0, 10), (1, 5)),
    "line, own intercept": Kind("u + 1.7*x", (0, 5), (-3, 6)),
    "decay, own time": Kind("4*exp(-x/u)", (0, 10), (1, 5)),
    "saturation, own constant": Kind("6*x/(u + x)", (0.05, 8), (0.3, 3)),
    "peak, own centre": Kind("3*exp(-(x - u)**2/1.4)", (0, 10), (3, 7)),
    "line, own slope": Kind("2 + u*x", (0, 5), (0.5, 3)),
    "power, own factor": Kind("u*x**1.5", (0.2, 6), (1, 4)),
    "step, own place": Kind("5/(1 + exp(-(x - u)/0.6))", (0, 10), (3, 7)),
    "cooling, own start": Kind("20 + u*exp(-x/3)", (0, 12), (20, 70)),
    "decay, both own": Kind("u*exp(-x/v)", (0, 10), (1, 6), (1, 5)),
    "rise, own top": Kind("u*(1 - exp(-x/1.8))", (0, 10), (2, 8)),
    "dose, own midpoint": Kind("8*x**2.5/(u**2.5 + x**2.5)", (0.1, 12), (1.5, 5)),
    "line shape, own height and centre": Kind("u/(1 + ((x - v)/0.7)**2)", (0, 10), (2, 6), (3.5, 6.5)),
    "activation, own factor": Kind("u*exp(-9/x)", (1.5, 8), (2, 8)),
    "wave, own amplitude": Kind("u*sin(2.1*x + 0.5)", (0, 10), (1, 4)),
    "threshold, own onset": Kind("1.6*Max(x - u, 0)", (0, 10), (2, 6)),
    "logarithm, own level": Kind("u + 2.3*log(x)", (0.3, 20), (0, 7)),
    "saturation, both own": Kind("u*x/(v + x)", (0.05, 8), (2, 9), (0.3, 3)),
}


def table(name: str, experiments: int = 5, rows: int = 25, noise: float = 0.01) -> tuple[pd.DataFrame, float]:
    """With noise of that share of the target's range, whose size comes second."""
    kind, random = KINDS[name], np.random.default_rng(zlib.crc32(name.encode()))
    run = np.repeat(np.arange(experiments), rows)
    u, v = (random.permutation(np.linspace(*span, experiments))[run] for span in (kind.u, kind.v or (0, 0)))
    x = random.uniform(*kind.x, len(run))
    true = sympy.lambdify(sympy.symbols("x u v"), sympy.sympify(kind.formula))(x, u, v)
    size = noise * float(np.ptp(true))
    y = true + random.normal(0, size, len(run))
    return pd.DataFrame({"run": [f"run {at}" for at in run], "x": x, "y": y}), size


def is_right(formula: Formula, name: str) -> bool:
    """As many own constants as the truth has; and refitted to the noiseless values, it is exact."""
    from formulab import refit

    if not formula.experiments or len(formula.experiments.constants) != 1 + bool(KINDS[name].v):
        return False
    exact = table(name, noise=0)[0]
    shared = len(set(formula.coefficients))
    is_short = shared <= len(sympy.sympify(KINDS[name].formula).atoms(sympy.Number) - {1, -1, 0})
    return is_short and bool(
        np.abs(refit(formula, exact).predict(exact) - exact.y).max() < 1e-5 * np.ptp(exact.y)
    )


def attempt(name: str) -> tuple[bool, str]:
    formula = discover(table(name)[0], "y", per="run", cv=0, n_jobs=1).formula
    return is_right(formula, name), formula.text(legend=False).splitlines()[0]


def run() -> list[Figure]:
    figures = [
        Figure(
            f"Right form and sharing: {part}",
            f"{sum(right for right, _ in in_processes(attempt, names))} of {len(names)}",
        )
        for part, names in parts(list(KINDS)).items()
    ]
    for count in (200, 2000):
        rows = table("decay, both own", count, 50)[0]
        seconds = timed(lambda rows=rows: discover(rows, "y", per="run", cv=0))[0]
        figures.append(Figure(f"{count:,} experiments of 50 rows, without validation", f"{seconds:.1f} s"))
    return figures


if __name__ == "__main__":
    names, jobs = chosen(list(KINDS))
    found = in_processes(attempt, names, jobs)
    for name, (right, text) in zip(names, found, strict=True):
        print(f"{'found ' if right else 'MISSED'} {name}: {text}")
    show([Figure("Right form and sharing", f"{sum(right for right, _ in found)} of {len(found)}")])
