"""What the benchmarks of known laws share: drawing their tables, and deciding whether a law was found."""

import argparse
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import least_squares

from descriptors.arrays import Array
from descriptors.units import Unit
from formulab import FormulaRegressor
from formulab.table.headers import join_header

from .common import Figure, in_processes, show

TIME_LIMIT = 30
# How far a found constant may be from the true one, without and with noise.
_ROUNDING = {False: 1e-3, True: 0.1}


class Input(NamedTuple):
    name: str
    unit: str
    low: float
    high: float


class KnownLaw(NamedTuple):
    """`expr` gives the target's reading from the readings of the inputs."""

    name: str
    expr: sympy.Expr
    unit: str
    inputs: tuple[Input, ...]

    def draw(self, rows: int, random: np.random.Generator, wider: float = 0) -> dict[str, Array]:
        """Uniform readings; `wider` stretches both ends of each range by that share of their size."""
        ends = {
            name: (low - wider * abs(low), high + wider * abs(high)) for name, _, low, high in self.inputs
        }
        return {name: random.uniform(*ends[name], rows) for name in ends}


class Outcome(NamedTuple):
    name: str
    is_found: bool
    seconds: float
    formula: str


def parsed(text: str, inputs: Sequence[Input]) -> sympy.Expr:
    """A benchmark's own formula. Its inputs shadow sympy's names, such as `gamma` and `I`."""
    names = {"arcsin": sympy.asin, "arccos": sympy.acos} | {i.name: sympy.Symbol(i.name) for i in inputs}
    return sympy.sympify(text, locals=names)


def numeric(expr: sympy.Expr, constants: Sequence[sympy.Symbol] = ()) -> Callable[..., Array]:
    symbols = list(expr.free_symbols - set(constants))
    function = sympy.lambdify([*symbols, *constants], expr, "numpy", dummify=True)

    def evaluate(columns: dict[str, Array], values: Sequence[float] | Array = ()) -> Array:
        with np.errstate(all="ignore"):
            return function(*(columns[symbol.name] for symbol in symbols), *values)

    return evaluate


def freed(expr: sympy.Expr, constants: dict[sympy.Symbol, float]) -> sympy.Expr:
    """`expr` with a symbol in place of each decimal number. Simple fractions and pi stay as they are."""
    if expr.is_Float or (expr.is_Rational and expr.q >= 10):
        constants[symbol := sympy.Dummy()] = float(expr)
        return symbol
    return expr.func(*(freed(part, constants) for part in expr.args)) if expr.args else expr


def nodes(expr: sympy.Expr) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expr))


def is_same_law(found: sympy.Expr, law: KnownLaw, noisy: bool = False) -> bool:
    """Whether `found` is the law, up to the rounding of its decimal constants.

    Those may move a little. Then the two must agree to ten digits on fresh points, also outside the ranges
    of the table. Only a long series could approximate so well, so the length is bounded. A surplus term
    would have to move all the way to zero.
    """
    columns, constants = law.draw(400, np.random.default_rng(1), wider=0.25), {}
    if nodes(found) > 3 * nodes(law.expr):
        return False
    true = numeric(law.expr)(columns)
    candidate = numeric(freed(found, constants), list(constants))
    start = np.array(list(constants.values()))
    defined = np.isfinite(true) & np.isfinite(candidate(columns, start))
    if defined.sum() < 0.8 * np.isfinite(true).sum():
        return False
    scale = np.abs(true) + 1e-3 * np.median(np.abs(true[defined]))

    def gaps(moves: Array) -> Array:
        return np.nan_to_num((candidate(columns, start * (1 + moves)) - true) / scale, nan=1e3)[defined].clip(
            -1e3, 1e3
        )

    moves, most = np.zeros(len(start)), _ROUNDING[noisy]
    if len(start):
        options = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 100}
        with np.errstate(all="ignore"):
            moves = least_squares(gaps, moves, bounds=(-most, most), **options).x
    if any(np.abs(gaps(moves + 0.1 * step)).max() < 1e-9 for step in np.eye(len(start))):
        return False  # A constant that has no effect belongs to a surplus term.
    # A tenth may differ: where a bracket under a root changes sign, equal forms part.
    return bool(np.quantile(np.abs(gaps(moves)), 0.9) < 1e-10)


def table(law: KnownLaw, rows: int, noise: float) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs, and the target with Gaussian noise of `noise` times its RMS."""
    random = np.random.default_rng(zlib.crc32(law.name.encode()))
    columns = law.draw(rows, random)
    target = numeric(law.expr)(columns)
    target = target + noise * np.sqrt(np.mean(target**2)) * random.standard_normal(rows)
    inputs = pd.DataFrame({join_header(i.name, Unit.parse(i.unit)): columns[i.name] for i in law.inputs})
    return inputs, pd.Series(target, name=join_header("target", Unit.parse(law.unit)))


def attempt(law: KnownLaw, rows: int, noise: float) -> Outcome:
    inputs, target = table(law, rows, noise)
    start = time.process_time()
    formula = FormulaRegressor(n_jobs=1).fit(inputs, target).formula_
    seconds = time.process_time() - start
    is_found = seconds <= TIME_LIMIT and is_same_law(formula.expr, law, noise > 0)
    return Outcome(law.name, is_found, seconds, str(formula.expr))


def attempts(laws: Sequence[KnownLaw], rows: int, noise: float, jobs: int) -> list[Outcome]:
    return in_processes(partial(attempt, rows=rows, noise=noise), laws, jobs)


def print_outcomes(outcomes: Sequence[Outcome]) -> None:
    for name, is_found, seconds, formula in outcomes:
        print(f"{name:24} {'found ' if is_found else 'MISSED'} {seconds:5.1f} s  {' '.join(formula.split())}")


def figure(measure: str, outcomes: Sequence[Outcome], beside: str = "") -> Figure:
    found, seconds = sum(outcome.is_found for outcome in outcomes), [o.seconds for o in outcomes]
    share = f"{found} of {len(outcomes)} ({found / len(outcomes):.1%})"
    return Figure(
        measure, f"{share}; median {median(seconds):.2f} s, longest {max(seconds):.0f} s of CPU", beside
    )


def main(laws: Sequence[KnownLaw], rows: int, run: Callable[[int], list[Figure]]) -> None:
    """With names or a noise level, it prints each law's outcome; else the benchmark's figures."""
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help="the laws to try")
    parser.add_argument("--noise", type=float, help="as a share of the target's RMS")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if not options.names and options.noise is None:
        return show(run(options.jobs))
    chosen = [law for law in laws if not options.names or law.name in options.names]
    outcomes = attempts(chosen, rows, options.noise or 0, options.jobs)
    print_outcomes(outcomes)
    show([figure("Laws recovered", outcomes)])
