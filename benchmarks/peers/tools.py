"""Each tool at each of its budgets, on one thread. The inputs are called x0, x1 and so on."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from descriptors.arrays import Array

FUNCTIONS = ["exp", "log", "sqrt", "square"]
OURS: dict[str, dict[str, Any]] = {
    "0.3 s at most": {"max_seconds": 0.3},
    "2 s at most": {"max_seconds": 2},
    "default": {},
    "effort 10": {"effort": 10},
}
EVALUATIONS = (50_000, 500_000, 2_000_000)
ITERATIONS = (4, 13, 40)


class Job(NamedTuple):
    """Where errors are of the logarithm, the peers fit that. Known forms add sin and cos, and more nodes."""

    X: pd.DataFrame
    y: Array
    is_known_form: bool
    groups: Array | None = None
    loss: str = "auto"

    @property
    def target(self) -> Array:
        return np.log(self.y) if self.loss == "relative" else np.array(self.y)

    @property
    def functions(self) -> list[str]:
        return FUNCTIONS + ["sin", "cos"] * self.is_known_form


class Answer(NamedTuple):
    """The formula that a tool chooses and all on its front, as text for sympy."""

    budget: str
    seconds: float
    chosen: str
    front: list[str]


def formulab(job: Job) -> Iterator[Answer]:
    import sympy

    from formulab import FormulaRegressor

    for budget, options in OURS.items():
        start, model = time.process_time(), FormulaRegressor(loss=job.loss, n_jobs=1, **options)
        formula = model.fit(job.X, pd.Series(job.y, name="target"), job.groups).formula_
        seconds, names = time.process_time() - start, [header.split(" [")[0] for header in job.X]
        expr = formula.expr.xreplace(
            {s: sympy.Symbol(f"x{names.index(s.name)}") for s in formula.expr.free_symbols}
        )
        text = f"log({expr})" if job.loss == "relative" else str(expr)
        yield Answer(budget, seconds, text, [text])


def operon(job: Job, budgets: tuple[int, ...] = EVALUATIONS) -> Iterator[Answer]:
    from pyoperon.sklearn import SymbolicRegressor

    for evaluations in budgets:
        peer = SymbolicRegressor(
            allowed_symbols=",".join(["add,sub,mul,div,constant,variable", *job.functions]),
            max_evaluations=evaluations,
            generations=10**6,
            max_length=25 if job.is_known_form else 20,
            objectives=["r2", "length"],
            model_selection_criterion="bayesian_information_criterion",
            optimizer_iterations=5,
            n_threads=1,
            random_state=0,
        )
        start = time.process_time()
        peer.fit(np.array(job.X, dtype=float), job.target)
        seconds, names = time.process_time() - start, [f"x{at}" for at in range(job.X.shape[1])]
        trees = [peer.model_, *(one["tree"] for one in peer.pareto_front_)]
        chosen, *front = (peer.get_model_string(tree, 12, names) for tree in trees)
        yield Answer(f"{evaluations:,} evaluations", seconds, chosen, front)


def pysr(job: Job) -> Iterator[Answer]:
    worker = _pysr_worker()
    _compile(tuple(job.functions))
    for iterations, answer in zip(ITERATIONS, _ask(worker, job, ITERATIONS), strict=True):
        yield Answer(f"{iterations} iterations", **answer)


@cache
def _pysr_worker() -> subprocess.Popen[str]:
    command = [*shlex.split(os.environ["PYSR_PYTHON"]), str(Path(__file__).with_name("pysr_worker.py"))]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )


@cache
def _compile(functions: tuple[str, ...]) -> None:
    """Julia compiles at the first fit with each set of functions, and again when it resumes one."""
    X = np.random.default_rng(0).uniform(1, 2, (50, 3))
    _ask(_pysr_worker(), Job(pd.DataFrame(X[:, :2]), X[:, 2], "sin" in functions), (2, 4))


def _ask(worker: subprocess.Popen[str], job: Job, budgets: tuple[int, ...]) -> list[dict[str, Any]]:
    question = {"X": job.X.to_numpy(float).tolist(), "y": job.target.tolist(), "budgets": budgets}
    question |= {"functions": job.functions, "nodes": 30 if job.is_known_form else 20}
    print(json.dumps(question), file=worker.stdin, flush=True)
    return json.loads(
        next(line for line in worker.stdout if line.startswith("formulab-answer ")).partition(" ")[2]
    )


def present() -> dict[str, Callable[[Job], Iterator[Answer]]]:
    peers = {"Operon": find_spec("pyoperon") and operon, "PySR": os.environ.get("PYSR_PYTHON") and pysr}
    return {"formulab": formulab} | {name: tool for name, tool in peers.items() if tool}
