"""The compiled loops of the fitter: a tape's values, its Jacobian by reverse mode, and Levenberg-Marquardt.

A tape has a row (code, a, b) for each register, and ends with the residual. A code of `CODES` applies that
function to the registers a and b. `COLUMN` and `NUMBER` load entry a of the table or of the numbers.

Rows of the table come in runs, one for each label. `numbers` has a row for each label, and of the `free`
numbers the first `own` may differ between labels. The triangular factor of the Jacobian is then
block-angular (Björck 1996, section 6.3), so the work grows only in proportion to the labels.

A search makes tens of thousands of small fits, for which the calls into numpy or scipy take ten to a hundred
times as long as the arithmetic. `benchmarks/nist.py` compares this solver with scipy's.
"""

from __future__ import annotations

import hashlib
import logging
import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from descriptors import operators
from descriptors.arrays import Array

COLUMN, NUMBER = -1, -2
CODES = {name: code for code, name in enumerate(operators.FUNCTIONS)}
# Rows that are worked on at once, so that the registers stay in the processor's cache.
_BLOCK = 1024
_OPTIONS: Any = {"error_model": "numpy", "nogil": True}
# Wrappers take as long to compile as the loops do, and only the entries need one.
_ENTRY: Any = _OPTIONS | {"no_cfunc_wrapper": True}
_INNER: Any = _ENTRY | {"no_cpython_wrapper": True}
_inner = numba.njit(**_INNER)
_summing = numba.njit(**_INNER, fastmath={"reassoc", "contract"})


def cached(function: Callable[..., Any]) -> Any:
    """Compiles once for each table of functions; in each process, if no folder can be written."""
    function.__qualname__ += "_" + hashlib.sha256(Path(operators.__file__).read_bytes()).hexdigest()[:12]
    try:
        return numba.njit(**_ENTRY, cache=True)(function)
    except RuntimeError:
        return numba.njit(**_ENTRY)(function)


@cache
def _say_so() -> None:
    logging.getLogger("formulab").warning(
        "formulab is compiling its fitter. That takes about ten seconds, once."
    )


def _generated(statements: Callable[[int, operators.Operator], dict[int, str]]) -> Any:
    """A function that runs, on each of `rows`, the statement that its code selects. sympy writes those."""
    _say_so()
    lines = ["def run(code, v, bar, at, a, b, rows):"]
    for code, operator in enumerate(operators.FUNCTIONS.values()):
        for case, statement in statements(code, operator).items():
            lines += [f" if code == {case}:", "  for i in range(rows):"]
            lines += ["   x0, x1, r = v[a, i], v[b, i], v[at, i]", f"   {statement}", "  return"]
    # Only the built-in table is compiled: a user's operator is written out in its functions.
    exec("\n".join(lines), scope := {"math": math, "max": np.maximum, "min": np.minimum})
    return scope["run"]


def _code(expr: Any) -> str:
    import sympy

    expr = expr.replace(sympy.Heaviside, lambda x, *_: sympy.Piecewise((1.0, x > 0), (0.0, True)))
    # The math module has no digamma.
    digamma = sympy.Lambda(x := sympy.Dummy(), (sympy.loggamma(x + 1e-5) - sympy.loggamma(x - 1e-5)) / 2e-5)
    expr = expr.replace(sympy.polygamma, lambda _, x: digamma(x))
    return sympy.pycode(expr.replace(sympy.DiracDelta, lambda *_: 0))


def _values(code: int, operator: operators.Operator) -> dict[int, str]:
    return {code: f"v[at, i] = {_code(operator.expr)}"}


def _derivatives(code: int, operator: operators.Operator) -> dict[int, str]:
    import sympy

    statements = {}
    for side, symbol in enumerate(operator.symbols):
        slope = operator.expr.diff(symbol).xreplace({operator.expr: sympy.Symbol("r")})
        statements[2 * code + side] = f"bar[{'ab'[side]}, i] += bar[at, i] * ({_code(slope)})"
    return statements


def _apply(code, v, bar, at, a, b, rows): ...  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202


def _pull(code, v, bar, at, a, b, rows): ...  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202


# As overloads they are generated only when numba compiles, and not when it loads its cache.
overload(_apply, jit_options=_OPTIONS)(lambda code, v, bar, at, a, b, rows: _generated(_values))
overload(_pull, jit_options=_OPTIONS)(lambda code, v, bar, at, a, b, rows: _generated(_derivatives))


@_inner
def _depending(tape: Array, seeds: Array) -> Array:
    """Which registers change with the registers `seeds`."""
    moving = np.zeros(len(tape), np.bool_)
    for seed in seeds:
        moving[seed] = True
    for at in range(len(tape)):
        if tape[at, 0] >= 0 and (moving[tape[at, 1]] or moving[tape[at, 2]]):
            moving[at] = True
    return moving


@_inner
def _forward(
    tape: Array, table: Array, numbers: Array, first: int, rows: int, wanted: Array, v: Array
) -> None:
    for at in range(len(tape)):
        code, a, b = tape[at, 0], tape[at, 1], tape[at, 2]
        if wanted[at] and code >= 0:
            _apply(code, v, v, at, a, b, rows)
        elif wanted[at]:
            for i in range(rows):
                v[at, i] = table[a, first + i] if code == COLUMN else numbers[a]


@_inner
def _backward(tape: Array, rows: int, moving: Array, v: Array, bar: Array) -> None:
    """Fills `bar` with the derivative of the last register in each moving one."""
    for at in range(len(tape)):
        if moving[at]:
            for i in range(rows):
                bar[at, i] = at == len(tape) - 1
    for at in range(len(tape) - 1, -1, -1):
        if moving[at] and tape[at, 0] >= 0:
            for side in range(2):
                if moving[tape[at, 1 + side]]:
                    _pull(2 * tape[at, 0] + side, v, bar, at, tape[at, 1], tape[at, 2], rows)


@_summing
def _dot(matrix: Array, first: int, second: int, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += matrix[first, i] * matrix[second, i]
    return total


@_inner
def _absorb(triangle: Array, block: Array, rows: int) -> None:
    """Updates a QR factor by Householder reflections with more rows, which are the columns of `block`."""
    for j in range(len(triangle)):
        squares, pivot = _dot(block, j, j, rows), triangle[j, j]
        if squares > 0:
            triangle[j, j] = -math.copysign(math.sqrt(pivot * pivot + squares), pivot)
            head = pivot - triangle[j, j]
            for k in range(j + 1, len(triangle)):
                share = (head * triangle[j, k] + _dot(block, j, k, rows)) / head / triangle[j, j]
                triangle[j, k] += share * head
                for i in range(rows):
                    block[k, i] += share * block[j, i]


@_inner
def _step(factors: Array, sizes: Array, damping: float, own: int, work: Array, step: Array) -> float:
    """Minimises |J·step + r|² + damping·|sizes·step|², and gives the length of sizes·step."""
    labels, count = step.shape
    shared, block, length = work[labels], work[labels + 1], 0.0
    shared.fill(0.0)
    for label in range(labels):
        block.fill(0.0)
        for j in range(count + 1):
            for k in range(count + 1):
                work[label, j, k] = factors[label, j, k]
            if j < own or (j < count and not label):
                block[j, j] = math.sqrt(damping) * sizes[label, j]
        _absorb(work[label], block, count)
        block.fill(0.0)
        for j in range(own, count + 1):
            for k in range(j, count + 1):
                block[k, j] = work[label, j, k]
        _absorb(shared, block, count + 1)
    for label in range(labels):
        for j in range(count - 1, -1, -1):
            triangle = work[label] if j < own else shared
            total = triangle[j, count]
            for k in range(j + 1, count):
                total += triangle[j, k] * step[label, k]
            step[label, j] = -total / triangle[j, j] if triangle[j, j] else 0.0
            if j < own or not label:
                length += (sizes[label, j] * step[label, j]) ** 2
    return math.sqrt(length)


@_inner
def _promise(factors: Array, step: Array) -> float:
    """The fall of the cost that the linearised problem gives for `step`."""
    gain, count = 0.0, step.shape[1]
    for label in range(len(step)):
        for j in range(count):
            change = 0.0
            for k in range(j, count):
                change += factors[label, j, k] * step[label, k]
            gain -= change * (2 * factors[label, j, count] + change)
    return gain


@_inner
def _rescale(factors: Array, own: int, sizes: Array) -> None:
    """Each size follows its column's length, but shrinks slowly, lest a number without effect run off."""
    labels, count = sizes.shape
    for k in range(count):
        total = 0.0
        for label in range(labels):
            total *= k >= own
            for j in range(k + 1):
                total += factors[label, j, k] ** 2
            at = label if k < own else 0
            if k < own or label == labels - 1:
                sizes[at, k] = max(sizes[at, k] / 2, math.sqrt(total))


@_inner
def _hold(factors: Array, k: int, side: int) -> None:
    """Takes number k out of the next step, if it lies at its limit on the `side` to which the cost falls."""
    downhill = 0.0
    for label in range(len(factors)):
        for j in range(k + 1):
            downhill -= factors[label, j, k] * factors[label, j, -1]
    for label in range(len(factors) if side * downhill > 0 else 0):
        for j in range(k + 1):
            factors[label, j, k] = 0.0


@_inner
def _sweep(problem: Any, numbers: Array, wanted: Array, factors: Array) -> float:
    """The cost at `numbers`; and the QR `factors`, if it has any. `wanted` are the outdated registers."""
    tape, table, bounds, free, moving, v, bar, block = problem
    cost, count = 0.0, len(free)
    for label in range(len(bounds) - 1):
        for first in range(bounds[label], bounds[label + 1], _BLOCK):
            rows = min(_BLOCK, bounds[label + 1] - first)
            _forward(tape, table, numbers[label], first, rows, wanted, v)
            cost += _dot(v, len(tape) - 1, len(tape) - 1, rows)
            if len(factors):
                _backward(tape, rows, moving, v, bar)
                for i in range(rows):
                    block[count, i] = v[len(tape) - 1, i]
                for j in range(count):
                    for i in range(rows):
                        block[j, i] = bar[free[j], i] if abs(bar[free[j], i]) < 1e120 else 0.0
                _absorb(factors[label], block, rows)
    return cost if cost < np.inf else np.inf


@cached
def minimise(
    tape: Array,
    table: Array,
    bounds: Array,
    starts: Array,
    free: Array,
    own: int,
    limits: Array,
    steps: int,
    tolerance: float,
) -> Array:
    """Levenberg-Marquardt in a trust region (Moré 1978), from each of `starts`, which it overwrites.

    `free` are registers that load numbers, and `limits` the least and greatest value of each. A fit ends once
    a full Gauss-Newton step would gain less than `tolerance` of the cost. The result has a row for each
    start: the cost, and 1 if the fit ended so.
    """
    labels, count, width = len(bounds) - 1, len(free), min(_BLOCK, table.shape[1])
    moving = _depending(tape, free)
    v, bar = np.empty((len(tape), width)), np.empty((len(tape), width))
    problem = tape, table, bounds, free, moving, v, bar, np.empty((count + 1, width))
    every, none = _depending(tape, free), _depending(tape, free)
    every.fill(True)
    none.fill(False)
    # If all rows fit in the registers, these keep what has not changed.
    changed, fresh = (moving, none) if labels == 1 and table.shape[1] <= _BLOCK else (every, every)
    factors, work = np.empty((labels, count + 1, count + 1)), np.empty((labels + 2, count + 1, count + 1))
    step, sizes, results = np.empty((labels, count)), np.empty((labels, count)), np.zeros((len(starts), 2))
    no_factors = np.empty((0, 0, 0))
    # Directions weaker than this are left alone: a step along them would follow the rounding.
    least = min(max(1e-6 * tolerance, 1e-18), 1e-11)
    for start in range(len(starts)):
        numbers, trial = starts[start], starts[start].copy()
        cost, radius, damping = _sweep(problem, numbers, every, no_factors), np.inf, least
        sizes.fill(0.0)
        for _ in range(steps if cost < np.inf else 0):
            factors.fill(0.0)
            _sweep(problem, numbers, fresh, factors)
            _rescale(factors, own, sizes)
            for j in range(own, count):
                value = numbers[0, tape[free[j], 1]]
                _hold(factors, j, int(value >= limits[1, j]) - int(value <= limits[0, j]))
            length, quality = _step(factors, sizes, least, own, work, step), 0.0
            promised, damping = _promise(factors, step), max(damping / 32, least)
            while quality <= 1e-4 and promised > tolerance * cost * (0.01 if quality else 1.0):
                while length > 1.1 * radius and damping < 1e30:
                    damping *= max(2.0, min(length / radius, 16.0))
                    length = _step(factors, sizes, damping, own, work, step)
                moved = False
                for label in range(labels):
                    for j in range(count):
                        at = tape[free[j], 1]
                        value = min(max(numbers[label, at] + step[label, j], limits[0, j]), limits[1, j])
                        trial[label, at], step[label, j] = value, value - numbers[label, at]
                        moved |= abs(step[label, j]) > 1e-15 * abs(value)
                # A step whose length overflows could never shrink the radius.
                if not (moved and damping < 1e30 and 0 < length < np.inf):
                    break
                promised = abs(_promise(factors, step))
                trial_cost = _sweep(problem, trial, changed, no_factors)
                quality = (cost - trial_cost) / promised if trial_cost < cost else -1.0
                if quality < 0.25:
                    radius = length / (2 if quality > 0 else 4)
                elif quality > 0.75:
                    radius = max(radius, 2 * length)
            if not quality > 1e-4:
                results[start, 1] = 1.0
                break
            cost = trial_cost
            for label in range(labels):
                for j in range(count):
                    numbers[label, tape[free[j], 1]] = trial[label, tape[free[j], 1]]
        results[start, 0] = cost
    return results


@cached
def linearise(tape: Array, table: Array, bounds: Array, numbers: Array, shown: Array, varied: Array) -> Any:
    """The values of the registers `shown`, and the last register's derivatives in the registers `varied`."""
    total, moving, every = table.shape[1], _depending(tape, varied), _depending(tape, varied)
    every.fill(True)
    v, bar = np.empty((len(tape), min(_BLOCK, total))), np.empty((len(tape), min(_BLOCK, total)))
    values, slopes = np.empty((len(shown), total)), np.empty((len(varied), total))
    for label in range(len(bounds) - 1):
        for first in range(bounds[label], bounds[label + 1], _BLOCK):
            rows = min(_BLOCK, bounds[label + 1] - first)
            _forward(tape, table, numbers[label], first, rows, every, v)
            _backward(tape, rows, moving, v, bar)
            for j in range(len(shown)):
                for i in range(rows):
                    values[j, first + i] = v[shown[j], i]
            for j in range(len(varied)):
                for i in range(rows):
                    slopes[j, first + i] = bar[varied[j], i]
    return values, slopes
