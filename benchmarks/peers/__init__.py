"""What each tool finds against its CPU time, on cases that were set aside."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from .. import curves, laws, measured
from ..common import Figure, in_processes, parts
from ..recovery import numeric
from .tools import Answer, Job, present


class Case(NamedTuple):
    """`score` is 1 for a form that was found, and for a measured table the error over its spread."""

    kind: str
    name: str
    job: Job
    score: Callable[[Answer], float]


def cases() -> Iterator[Case]:
    for law in parts(list(laws.problems("laws.csv").values()))["set aside"][::2]:
        job = Job(*law.draw(laws.ROWS, 0), True)
        yield Case("laws", law.name, job, partial(_is_on_front, laws.is_the_law, law, job))
    for file in ("curves.csv", curves.OTHERS):
        for curve in parts(list(laws.problems(file).values()))["set aside"]:
            job = Job(*curves.noisy(curve), True)
            yield Case("curves", curve.name, job, partial(_is_on_front, curves.has_the_form, curve, job))
    for name in parts(list(measured.index().index))["set aside"]:
        X, y, groups = measured.load(name)
        held, loss = (
            measured.held_within(len(y), groups)[0],
            "relative" if measured.index().relative[name] else "absolute",
        )
        job = Job(X[~held], y[~held].to_numpy(), False, None if groups is None else groups[~held], loss)
        yield Case("measured", name, job, partial(_error, job, job._replace(X=X[held], y=y[held].to_numpy())))


def _is_on_front(is_right: Callable[..., bool], problem: laws.Problem, job: Job, answer: Answer) -> float:
    """A peer gets the benefit of every formula on its front."""
    names = {f"x{at}": sympy.Symbol(name) for at, name in enumerate(job.X)}
    exprs = (sympy.sympify(text, names) for text in answer.front)
    return float(
        any(is_right(expr, problem) for expr in exprs if not expr.has(sympy.I, sympy.zoo, sympy.nan))
    )


def _error(fitted: Job, held: Job, answer: Answer) -> float:
    columns = {f"x{at}": column for at, column in enumerate(held.X.to_numpy(float).T)}
    predicted = np.real(numeric(sympy.sympify(answer.chosen))(columns)) + np.zeros(len(held.y))
    misses = np.where(np.isfinite(predicted), predicted, fitted.target.mean()) - held.target
    return math.sqrt(np.mean(misses**2)) / fitted.target.std()


def outcomes(tool: str) -> pd.DataFrame:
    rows = []
    for case in cases():
        for answer in present()[tool](case.job):
            rows.append((tool, answer.budget, case.kind, case.name, answer.seconds, case.score(answer)))
            print(*rows[-1], flush=True)
    return pd.DataFrame(rows, columns=["tool", "budget", "kind", "name", "seconds", "score"])


def figures(found: pd.DataFrame) -> Iterator[Figure]:
    """The errors are over those of formulab's default, as a geometric mean of ratios within 1/3 and 3."""
    default = found[found.budget == "default"].set_index("name").score
    for (tool, budget), own in found.groupby(["tool", "budget"], sort=False):
        known, tables = own[own.kind != "measured"], own[own.kind == "measured"].set_index("name")
        counts = " and ".join(
            f"{one.score.sum():.0f} of {len(one)} {kind}" for kind, one in known.groupby("kind", sort=False)
        )
        error = measured.geometric_mean(tables.score / default[tables.index])
        yield Figure(
            f"{tool}, {budget}",
            f"{counts}; {known.seconds.mean():.2f} s",
            f"{error}; {tables.seconds.median():.2f} s",
        )


HEADER = ("Tool and budget", "Found; mean CPU time", "Error on measured tables; median CPU time")


def run() -> list[Figure]:
    return list(figures(pd.concat(in_processes(outcomes, list(present())))))
