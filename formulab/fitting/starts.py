"""Start values for slots that were given none.

In a sound formula the terms of a sum are of like size, a function's argument is near one, and the whole is
near the target. In logarithms these are linear equations for the size of each slot. Guesses are scattered
about their solution, the slots that enter linearly are solved for, and the best guesses are refined.
Places, widths and periods get the guesses that the catalogue's shapes get.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.operators import FUNCTIONS

from ..dataset import Dataset
from ..formula.arithmetic import operands
from ..shapes.guesses import periods, places, widths
from ..tuning import TUNING
from .loss import Loss, observed
from .objective import slot_fit
from .prototype import Prototype
from .sampling import sample
from .solver import cost_of

# A user's own constants are fitted once, and a long curved valley can take this many steps.
_PATIENT_STEPS = 1000
_HOPS = 4
_PERIODIC = ("sin", "cos")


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


def is_periodic(prototype: Prototype) -> bool:
    """Whether a slot stands inside a sine or a cosine."""
    moving = prototype.program.depending_on(prototype.slots)
    return any(step.function in _PERIODIC and step.register in moving for step in prototype.program.steps)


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
    guesses = _guesses(prototype, data, random, effort * TUNING.guesses_per_slot)
    if prototype.limits is not None:
        guesses = _within(guesses, prototype.limits, random)
    given = [keep_given and start is not None for start in prototype.starts]
    fit = slot_fit(rows, prototype, loss)

    def best_from(starts: Array, count: int) -> tuple[float, Array]:
        starts, costs = fit.from_each(starts, linear, 3, 1e-2)
        # Guesses on one plateau have the same cost, and one of them is enough.
        ranked = np.unique(np.round(np.log(costs), 2), return_index=True)[1]
        starts, costs = fit.from_each(starts[ranked[:count]], None, 40, 1e-6)
        equal = starts[costs <= costs.min() * (1 + 1e-5)]
        return costs.min(), min(equal, key=lambda one: (np.count_nonzero(one < 0), np.abs(one).sum()))

    first = np.where(given, np.array(prototype.starts, dtype=float), guesses)
    cost, best = best_from(first, effort * TUNING.refined_per_slot)
    # No guess has every peak of a sum in place. So each term is guessed anew while the others stay.
    terms = [np.isin(prototype.slots, list(term.names)) for term in operands(prototype.written, "+")]
    terms = [term for term in terms if (term & ~linear).any()]
    idle = 0
    for term in terms * _HOPS * bool(len(terms) > 1 and cost < np.inf):
        fresh = np.where(term, random.choice(guesses, TUNING.guesses_per_slot), best)
        other, values = best_from(fresh, TUNING.refined_per_slot)
        cost, best, idle = (other, values, 0) if other < 0.99 * cost else (cost, best, idle + 1)
        if idle >= len(terms):
            break
    return fit.unsigned(best) if cost < np.inf else None


def _within(guesses: Array, limits: Array, random: np.random.Generator) -> Array:
    """A guess that is out of bounds is drawn between them, or else is mirrored at the one that there is."""
    low, high = limits
    mirrored = 2 * guesses.clip(low, high) - guesses
    drawn = low + (high - low) * random.random(guesses.shape)
    return np.where((mirrored != guesses) & np.isfinite(drawn), drawn, mirrored)


def _guesses(prototype: Prototype, data: Dataset, random: np.random.Generator, count: int) -> Array:
    """With a row for each. If the prototype has places or periods, half are guessed as a shape's are."""
    scattered = _scatter(_log_sizes(prototype, data, random, count), random).T
    centres = _places(prototype, data)
    if not centres and not is_periodic(prototype):
        return scattered
    shaped = np.exp(_log_sizes(prototype, data, random, count, centres)).T
    for slot, values in centres.values():
        shaped[:, slot] = random.choice(places(values, 200), count)
    return np.vstack([scattered, shaped])


def _places(prototype: Prototype, data: Dataset) -> dict[int, tuple[int, Array]]:
    """For the register of each x - slot, that slot and the values of it at which some row's x - slot is 0."""
    program = prototype.program
    moving, registers = program.depending_on(prototype.slots), program.run(_at_ones(prototype, data))
    slots = {program.inputs[name]: (at, -1) for at, name in enumerate(prototype.slots)}
    found = {}
    for register, function, arguments, _ in program.steps:
        if function == "neg" and arguments[0] in slots:
            slots[register] = (slots[arguments[0]][0], -slots[arguments[0]][1])
        for own, other in (arguments, arguments[::-1]) if function == "+" else ():
            if own in slots and other not in moving and np.ptp(registers[other]) > 0:
                found[register] = (slots[own][0], slots[own][1] * registers[other])
    return found


def _at_ones(prototype: Prototype, data: Dataset) -> dict[str, Any]:
    return {**data.columns, **dict.fromkeys(prototype.slots, 1.0)}


def _log_sizes(
    prototype: Prototype,
    data: Dataset,
    random: np.random.Generator,
    count: int,
    centres: dict[int, tuple[int, Array]] | None = None,
) -> Array:
    """The logarithm of each slot's natural size, as judged from `count` random rows: slots x count.

    With `centres`, the distance from a place is a width, and a wave has any period that the rows resolve.
    """
    program, true = prototype.program, observed(data)
    slots, rows = len(prototype.slots), random.integers(len(true), size=count)
    registers = program.run(_at_ones(prototype, data))

    # A size is a linear form: the slots' exponents, then the logarithm of the known factor in each row.
    def known(values: Array) -> Array:
        logs = np.log(np.abs(np.broadcast_to(values, true.shape)))
        finite = np.isfinite(logs)
        # Half the guesses take each size from another row, so that two peaks get two places.
        picked = np.where(np.arange(count) % 2, rows, random.permutation(rows))
        typical = np.median(logs[finite]) if finite.any() else 0.0
        return np.concatenate([np.zeros(slots), np.where(finite, logs, typical)[picked]])

    def drawn(choices: Array) -> Array:
        return np.r_[np.zeros(slots), np.log(random.choice(choices, count))]

    sizes = dict(zip(map(program.inputs.get, prototype.slots), np.eye(slots, slots + count), strict=True))
    balances = []
    for register, function, arguments, _ in program.steps:
        if sizes.keys().isdisjoint(arguments):
            continue
        parts = [sizes[at] if at in sizes else known(registers[at]) for at in arguments]
        first, last = parts[0], parts[-1]
        if centres and register in centres:
            size = drawn(widths(centres[register][1]))
        elif centres is not None and function in _PERIODIC:
            balances.append(last - drawn(np.pi / periods(np.linspace(0, 1, len(true)))))
            size = 0 * last
        elif function in ("*", "/"):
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
