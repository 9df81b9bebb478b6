"""Start values for slots that were given none.

In a sound formula the terms of a sum are of like size, a function's argument is near one, and the whole is
near the target. In logarithms these are linear equations for the size of each slot. Guesses are scattered
about their solution, the slots that enter linearly are solved for, and the best guesses are refined.
"""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import FUNCTIONS

from ..dataset import Dataset
from ..tuning import TUNING
from .loss import Loss, observed
from .objective import slot_fit
from .prototype import Prototype
from .sampling import sample
from .solver import cost_of

# A user's own constants are fitted once, and a long curved valley can take this many steps.
_PATIENT_STEPS = 1000


def best_constants(data: Dataset, prototype: Prototype, loss: Loss) -> Array | None:
    """The best constant for each slot. Given start values lead, unless the fit from them goes astray."""
    fit = slot_fit(data, prototype, loss)

    def refined(start: Array | None) -> tuple[float, Array]:
        fit.values = np.nan if start is None else start
        return fit.minimise(steps=_PATIENT_STEPS), fit.values

    complete = None not in prototype.starts
    cost, best = refined(np.array(prototype.starts) if complete else _guess(data, prototype, loss))
    if any(start is not None for start in prototype.starts):
        true = observed(data)
        mean = cost_of(np.sqrt(data.weights) * loss.residuals(true, np.average(true, weights=data.weights)))
        # A fit can also settle on a plateau, where it does little better than the mean.
        if cost > mean / 2 or not (fit.settled and fit.is_determined):
            other, values = refined(_guess(data, prototype, loss, keep_given=False))
            cost, best = (other, values) if other < 0.999 * cost else (cost, best)
    return best if cost < np.inf else None


def linear_slots(prototype: Prototype) -> Array:
    """Marks slots in which the prototype is linear together, so that one step solves for them."""
    linear: list[str] = []
    for name in prototype.slots:
        linear += [name] * prototype.program.is_linear([name, *linear])
    return np.isin(prototype.slots, linear)


def _guess(data: Dataset, prototype: Prototype, loss: Loss, keep_given: bool = True) -> Array | None:
    """A constant for each slot; None if the prototype is undefined at every guess."""
    random, rows, linear = np.random.default_rng(0), sample(data, TUNING.start_rows), linear_slots(prototype)
    effort = min(max(int((~linear).sum()), 1), 8)
    guesses = _scatter(_log_sizes(prototype, rows, random, effort * TUNING.guesses_per_slot), random).T
    for slot, start in enumerate(prototype.starts):
        if keep_given and start is not None:
            guesses[:, slot] = start
    fit = slot_fit(rows, prototype, loss)
    guesses, costs = fit.from_each(guesses, linear, 3, 1e-2)
    # Guesses on one plateau have the same cost, and one of them is enough.
    ranked = np.unique(np.round(np.log(costs), 2), return_index=True)[1]
    guesses, costs = fit.from_each(guesses[ranked[: effort * TUNING.refined_per_slot]], None, 40, 1e-6)
    if costs.min() == np.inf:
        return None
    # Where signs do not matter, as for a width that is squared, people expect positive numbers.
    return min(guesses[costs <= costs.min() * (1 + 1e-5)], key=lambda point: np.count_nonzero(point < 0))


def _log_sizes(prototype: Prototype, data: Dataset, random: np.random.Generator, count: int) -> Array:
    """The logarithm of each slot's natural size, as judged from `count` random rows: slots x count."""
    program, true = prototype.program, observed(data)
    slots, rows = len(prototype.slots), random.integers(len(true), size=count)
    registers = program.run({**data.columns, **dict.fromkeys(prototype.slots, 1.0)})

    # A size is a linear form: the slots' exponents, then the logarithm of the known factor in each row.
    def known(values: Array) -> Array:
        logs = np.log(np.abs(np.broadcast_to(values, true.shape)))
        finite = np.isfinite(logs)
        # Half the guesses take each size from another row, so that two peaks get two places.
        picked = np.where(np.arange(count) % 2, rows, random.permutation(rows))
        typical = np.median(logs[finite]) if finite.any() else 0.0
        return np.concatenate([np.zeros(slots), np.where(finite, logs, typical)[picked]])

    sizes = dict(zip(map(program.inputs.get, prototype.slots), np.eye(slots, slots + count), strict=True))
    balances = []
    for register, function, arguments, _ in program.steps:
        if sizes.keys().isdisjoint(arguments):
            continue
        parts = [sizes[at] if at in sizes else known(registers[at]) for at in arguments]
        first, last = parts[0], parts[-1]
        if function in ("*", "/"):
            size = first + last if function == "*" else first - last
        elif function == "sqrt":
            size = first / 2
        elif function == "^" and arguments[1] not in sizes:
            size = first * np.nan_to_num(np.median(registers[arguments[1]]))
        elif FUNCTIONS[function].takes == "alike":
            balances.append(first - last)
            size = (first + last) / 2
        else:
            balances.append(last)
            size = 0 * last
            if function == "^":
                balances.append(first / 100)
        sizes[register] = size
    # The whole counts for little, since an exponential or a power may be far from one.
    balances.append((sizes[program.results[0]] - known(true)) / 100)
    system = np.nan_to_num(np.array(balances))
    return np.linalg.lstsq(system[:, :slots], -system[:, slots:])[0]


def _scatter(log_sizes: Array, random: np.random.Generator) -> Array:
    spread = random.choice([0.0, 1.0, 2.5, 5.0], size=log_sizes.shape) * random.normal(size=log_sizes.shape)
    return random.choice([1.0, -1.0], p=[0.7, 0.3], size=log_sizes.shape) * np.exp(log_sizes + spread)
