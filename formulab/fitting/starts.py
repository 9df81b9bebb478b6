"""Start values for slots that were given none.

In a sound formula the terms of a sum are of like size, a function's argument is near one, and the whole is
near the target. In logarithms these are linear equations for the size of each slot. Guesses are scattered
about their solution, the slots that enter linearly are solved for, and the best guesses are refined.
"""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..formula.functions import FUNCTIONS
from .curve import Curve, is_linear
from .loss import Loss, observed
from .model import intercepts
from .objective import Objective
from .prototype import Prototype
from .solver import minimise, row_sizes

SAMPLE_ROWS = 120
GUESSES_PER_SLOT = 200
REFINED_PER_SLOT = 3


def find_start(data: Dataset, prototype: Prototype, loss: Loss, keep_given: bool = True) -> Array | None:
    """A constant for each slot; None if the prototype is undefined at every guess."""
    random = np.random.default_rng(0)
    sample = _sample(data, prototype)
    linear: list[int] = []
    for slot, name in enumerate(prototype.slots):
        if is_linear(prototype.program, [name, *(prototype.slots[other] for other in linear)]):
            linear.append(slot)
    effort = min(max(len(prototype.slots) - len(linear), 1), 8)
    curve = prototype.curve(sample.columns)
    guesses = _scatter(_log_sizes(curve, observed(sample), random, effort * GUESSES_PER_SLOT), random)
    for slot, start in enumerate(prototype.starts):
        if keep_given and start is not None:
            guesses[slot] = start
    if linear:
        guesses[linear] = _solve_linear_slots(curve, guesses, linear, sample, loss)
    objective = Objective(sample, prototype, intercepts(prototype), loss)
    costs = (objective.residuals_at(guesses[:, :, None]) ** 2).sum(axis=1)
    # Guesses on one plateau have the same cost, and one of them is enough.
    _, ranked = np.unique(np.round(np.log(np.where(costs < np.inf, costs, np.inf)), 2), return_index=True)
    tries = [
        minimise(objective, guesses[:, guess], 25, 1e-6) for guess in ranked[: effort * REFINED_PER_SLOT + 2]
    ]
    lowest = min(solution.cost for solution in tries)
    if lowest == np.inf:
        return None
    # Where signs do not matter, as for a width that is squared, people expect positive numbers.
    best = [solution.point for solution in tries if solution.cost <= lowest * (1 + 1e-5)]
    return min(best, key=lambda point: np.count_nonzero(point < 0))


def _sample(data: Dataset, prototype: Prototype) -> Dataset:
    """Rows across the target's range, with each column's extremes, where a prototype is first undefined."""
    if len(data) <= SAMPLE_ROWS:
        return data
    spread = np.argsort(data.target.values)[np.linspace(0, len(data) - 1, SAMPLE_ROWS).astype(int)]
    ends = [pick(data.columns[name]) for name in prototype.columns for pick in (np.argmin, np.argmax)]
    return data.take(np.unique([*spread, *ends]))


def _log_sizes(curve: Curve, true: Array, random: np.random.Generator, count: int) -> Array:
    """The logarithm of each slot's natural size, as judged from `count` random rows: slots x count."""
    slots, rows = len(curve.slots), random.integers(len(true), size=count)

    # A size is a linear form: the slots' exponents, then the logarithm of the known factor in each row.
    def known(values: Array) -> Array:
        logs = np.log(np.abs(np.broadcast_to(values, true.shape)))
        finite = np.isfinite(logs)
        # Half the guesses take each size from another row, so that two peaks get two places.
        picked = np.where(np.arange(count) % 2, rows, random.permutation(rows))
        typical = np.median(logs[finite]) if finite.any() else 0.0
        return np.concatenate([np.zeros(slots), np.where(finite, logs, typical)[picked]])

    sizes = dict(zip(curve.slots, np.eye(slots, slots + count), strict=True))
    balances = []
    for register, function, arguments, _ in curve.steps:
        parts = [sizes[at] if at in sizes else known(curve.registers[at]) for at in arguments]
        first, last = parts[0], parts[-1]
        if function in ("*", "/"):
            size = first + last if function == "*" else first - last
        elif function == "sqrt":
            size = first / 2
        elif function == "^" and arguments[1] not in sizes:
            size = first * np.nan_to_num(np.median(curve.registers[arguments[1]]))
        elif FUNCTIONS[function].keeps_unit:
            balances.append(first - last)
            size = (first + last) / 2
        else:
            balances.append(last)
            size = 0 * last
            if function == "^":
                balances.append(first / 100)
        sizes[register] = size
    # The whole counts for little, since an exponential or a power may be far from one.
    balances.append((sizes[curve.result] - known(true)) / 100)
    system = np.nan_to_num(np.array(balances))
    return np.linalg.lstsq(system[:, :slots], -system[:, slots:])[0]


def _scatter(log_sizes: Array, random: np.random.Generator) -> Array:
    spread = random.choice([0.0, 1.0, 2.5, 5.0], size=log_sizes.shape) * random.normal(size=log_sizes.shape)
    return random.choice([1.0, -1.0], p=[0.7, 0.3], size=log_sizes.shape) * np.exp(log_sizes + spread)


def _solve_linear_slots(curve: Curve, guesses: Array, linear: list[int], data: Dataset, loss: Loss) -> Array:
    true, slots = observed(data), guesses[:, :, None].copy()
    scales = np.sqrt(data.weights) * loss.slope(true, true)
    slots[linear] = 0.0
    rest = np.nan_to_num((true - curve.value(slots)) * scales, posinf=0.0, neginf=0.0)
    slopes = curve.slopes()
    terms = np.stack([np.broadcast_to(slopes[slot] * scales, rest.shape) for slot in linear], axis=1)
    terms = np.nan_to_num(terms, posinf=0.0, neginf=0.0)
    sizes = row_sizes(terms)
    terms /= sizes[:, :, None]
    gram = terms @ terms.transpose(0, 2, 1) + 1e-10 * np.eye(len(linear))
    return (np.linalg.solve(gram, terms @ rest[:, :, None])[:, :, 0] / sizes).T
