"""A prototype on fixed rows, as a function of its slots alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from descriptors.arrays import Array, Columns

from ..formula.functions import FUNCTIONS
from ..formula.program import Program, execute


class Curve:
    """Computes once what no slot changes. A slot's value is a number or an array, and arrays broadcast.

    Callers silence numpy's warnings; results are not finite where the prototype is undefined.
    """

    def __init__(self, program: Program, slots: Sequence[str], columns: Columns) -> None:
        self.slots = [program.inputs[name] for name in slots]
        self.result = program.results[0]
        self.moving = set(self.slots)
        self.steps = []
        self.registers = program.load(columns)
        for step in program.steps:
            if self.moving.isdisjoint(step.arguments):
                execute([step], self.registers)
            else:
                self.moving.add(step.register)
                self.steps.append(step)

    def value(self, slots: Sequence[Any] | Array) -> Array:
        for position, value in zip(self.slots, slots, strict=True):
            self.registers[position] = value
        return execute(self.steps, self.registers)[self.result]

    def slopes(self) -> list[Any]:
        """The derivative in each slot, at the slots last given to `value`."""
        values = self.registers
        slopes: dict[int, Any] = {self.result: 1.0}
        for register, function, arguments, _ in reversed(self.steps):
            operands = [values[position] for position in arguments]
            for position, rule in zip(arguments, FUNCTIONS[function].slopes, strict=True):
                if position in self.moving:
                    share = slopes[register] * rule(values[register], *operands)
                    slopes[position] = slopes[position] + share if position in slopes else share
        return [slopes[position] for position in self.slots]

    def invert(self, result: Array) -> Array | None:
        """What the only slot must be for each row to give `result`; None unless it can be solved for."""
        if len(self.slots) != 1:
            return None
        for _, function, arguments, _ in reversed(self.steps):
            inverses = FUNCTIONS[function].inverses
            fixed = [self.registers[position] for position in arguments if position not in self.moving]
            if not inverses or len(fixed) != len(arguments) - 1:
                return None
            result = inverses[arguments[0] not in self.moving](result, *fixed)
        return np.asarray(result)


def is_linear(program: Program, slots: Collection[str]) -> bool:
    """Whether the result is a linear function of these slots together."""
    moving = {program.inputs[name] for name in slots}
    for register, function, arguments, _ in program.steps:
        uses = [position in moving for position in arguments]
        if any(uses):
            scaled = (function == "*" and not all(uses)) or (function == "/" and not uses[1])
            if not (scaled or function in ("+", "neg")):
                return False
            moving.add(register)
    return True
