"""`Formula.predict` on a million rows beside the same expression in numpy, and the cost of one small fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.tree import ONE
from formulab.fitting.fit import fit
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Term
from formulab.fitting.prototype import EXPONENTIAL, PLAIN
from formulab.formula.formula import Formula
from formulab.table.prepare import from_arrays

from .common import Figure, show, timed

ROWS = 1_000_000
CASES: dict[str, Callable[..., Array]] = {
    "1.5 + 2*a": lambda a, b, c: 1.5 + 2 * a,
    "0.3 - 1.2*a/b + 0.7*abs(a - c)*b^2": lambda a, b, c: 0.3 - 1.2 * a / b + 0.7 * np.abs(a - c) * b**2,
    "a/(b^2*(0.05*sqrt(c/b) - 0.03*(c/b)^0.4)*ln(9*a*c^-0.2))": lambda a, b, c: (
        a / (b**2 * (0.05 * np.sqrt(c / b) - 0.03 * (c / b) ** 0.4) * np.log(9 * a * c**-0.2))
    ),
}


def run() -> list[Figure]:
    columns = np.random.default_rng(0).uniform(1, 3, (3, ROWS))
    table = pd.DataFrame(dict(zip("abc", columns, strict=True)))
    figures = []
    for text, in_numpy in CASES.items():
        ours, predicted = timed(partial(Formula.from_text(text).predict, table), repeats=9)
        theirs, expected = timed(partial(in_numpy, *columns), repeats=9)
        np.testing.assert_allclose(predicted, expected, rtol=1e-9, atol=1e-12)
        beside = f"numpy: {1e3 * theirs:.1f} ms (ratio {ours / theirs:.2f})"
        figures.append(Figure(f"`predict` of `{text}` on {ROWS:,} rows", f"{1e3 * ours:.1f} ms", beside))
    for rows in (100, 100_000):
        data = from_arrays(
            columns[:, :rows].T, CASES["1.5 + 2*a"](*columns[:, :rows]) + columns[1, :rows] ** 2
        )
        terms = [Term(ONE), *map(Term, data.variables)]
        for kind, prototype in (("linear", PLAIN), ("exponential", EXPONENTIAL)):
            seconds, _ = timed(partial(fit, data, prototype, terms, LOSSES["absolute"]), repeats=9)
            figures.append(Figure(f"One {kind} fit of 3 terms to {rows:,} rows", f"{1e3 * seconds:.2f} ms"))
    return figures


if __name__ == "__main__":
    show(run())
