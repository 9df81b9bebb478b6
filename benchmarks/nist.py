"""The prototype fit on NIST's 27 nonlinear regression problems, against their certified parameters."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy
from scipy.optimize import least_squares

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS
from formulab.dataset import Dataset, Target
from formulab.fitting.fit import fit
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Model, intercepts
from formulab.fitting.prototype import Prototype

from .common import Figure, reference, show, timed


class Problem(NamedTuple):
    name: str
    text: str
    data: Dataset
    numbers: dict[str, Array]

    def fit(self, start: str | None) -> Model:
        given = "".join(
            f"; b{i + 1} = {value}" for i, value in enumerate(self.numbers[start] if start else ())
        )
        prototype = Prototype.parse(self.text + given, self.data.units)
        return fit(self.data, prototype, intercepts(prototype), LOSSES["absolute"])

    def agrees(
        self, values: Array, slots: tuple[str, ...], column: str = "certified", digits: int = 4
    ) -> bool:
        certified = self.numbers[column][[int(slot[1:]) - 1 for slot in slots]]
        return bool(np.allclose(values, certified, rtol=10.0**-digits, atol=0))

    def solved(self, start: str) -> bool:
        model = self.fit(start)
        return self.agrees(model.coefficients, model.prototype.slots)

    def reaches_minimum_unaided(self) -> bool:
        """Terms may swap places without start values, so this compares the sums of squares."""
        squares = len(self.data) * self.fit(None).error(self.data, LOSSES["absolute"]) ** 2
        return bool(squares <= self.numbers["certified_rss"][0] * 1.0001 + 1e-20)

    def for_scipy(self, start: str) -> Callable[[], bool]:
        """With an exact Jacobian, its own scaling and tight tolerances. Compiling them is not timed."""
        prototype = Prototype.parse(self.text, self.data.units)
        slots, columns = tuple(sorted(prototype.slots)), self.data.columns
        symbols = sympy.symbols([*slots, *columns])
        value = sympy.lambdify(symbols, prototype.expr)
        slopes = sympy.lambdify(
            symbols, [prototype.expr.diff(slot) for slot in symbols[: len(slots)]], cse=True
        )

        @np.errstate(all="ignore")
        def solved() -> bool:
            result = least_squares(
                lambda point: value(*point, *columns.values()) - self.data.target.values,
                self.numbers[start],
                lambda point: np.column_stack(np.broadcast_arrays(*slopes(*point, *columns.values()))),
                x_scale="jac",
                **dict.fromkeys(("ftol", "xtol", "gtol"), 1e-14),
                max_nfev=10_000,
            )
            return self.agrees(result.x, slots)

        return solved


def problems(folder: Path) -> Iterator[Problem]:
    folder = folder / "benchmarks" / "nist"
    for row in csv.DictReader((folder / "certified.csv").read_text().splitlines()):
        table = np.genfromtxt(folder / f"{row['name']}.csv", delimiter=",", names=True)
        columns = {name: table[name] for name in table.dtype.names if name != "y"}
        target = Target("y", DIMENSIONLESS, table["y"] if row["lhs"] == "y" else np.log(table["y"]))
        units = dict.fromkeys(columns, DIMENSIONLESS)
        data = Dataset(columns, units, tuple(columns), (target,), np.ones(len(table)), np.arange(len(table)))
        keys = ("start1", "start2", "certified", "certified_sd", "certified_rss")
        yield Problem(
            row["name"], row["model"], data, {key: np.array(row[key].split(), float) for key in keys}
        )


def run() -> list[Figure]:
    cases = list(problems(reference()))
    figures = []
    for start, which in (("start1", "first"), ("start2", "second")):
        seconds, solved = timed(lambda start=start: sum(case.solved(start) for case in cases), 2)
        solvers = [case.for_scipy(start) for case in cases]
        theirs, peer = timed(lambda solvers=solvers: sum(solved() for solved in solvers), 2)
        figures.append(
            Figure(
                f"NIST problems with every parameter right to 4 digits, from the {which} start",
                f"{solved} of {len(cases)}, in {seconds:.2f} s",
                f"scipy's trf with a Jacobian: {peer}, in {theirs:.2f} s",
            )
        )
    seconds, solved = timed(lambda: sum(case.reaches_minimum_unaided() for case in cases))
    measure = "NIST problems that reach the certified minimum without start values"
    return [*figures, Figure(measure, f"{solved} of {len(cases)}, in {seconds:.2f} s")]


if __name__ == "__main__":
    show(run())
