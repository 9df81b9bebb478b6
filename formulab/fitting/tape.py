"""An expression as the flat list of steps that the fitter's compiled loops run."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Call, Node, Number

from .compiled import CODES, COLUMN, NUMBER


class Tape:
    """Each method gives the register of a value, and computes a repeated one once.

    The first registers hold the constants. The one that is added last must be the result. `registers` has
    that of each node that was added, by its id.
    """

    def __init__(self, constants: int) -> None:
        self.constants, self.literals = constants, list[float]()
        self._steps = {(NUMBER, at, 0): at for at in range(constants)}
        self._moving, self.registers = set(range(constants)), dict[int, int]()

    def column(self, position: int) -> int:
        return self._register(COLUMN, position, 0)

    def literal(self, value: float) -> int:
        if value not in self.literals:
            self.literals.append(value)
        return self._register(NUMBER, self.constants + self.literals.index(value), 0)

    def call(self, function: str, *arguments: int) -> int:
        if len(arguments) > 2 or (len(arguments) == 1 and function in ("+", "*")):
            return reduce(lambda left, right: self.call(function, left, right), arguments)
        register = self._register(CODES[function], arguments[0], arguments[-1])
        if not self._moving.isdisjoint(arguments):
            self._moving.add(register)
        return register

    def power(self, base: int, exponent: float) -> int:
        """By products and a root where it can be, which is several times faster."""
        if 2 * exponent % 1 or not 0 < abs(exponent) <= 4:
            return self.call("^", base, self.literal(exponent))
        if exponent < 0:
            return self.call("/", self.literal(1.0), self.power(base, -exponent))
        return self.call("*", *[base] * int(exponent), *([self.call("sqrt", base)] if exponent % 1 else []))

    def fitted_power(self, base: int, exponent: int) -> int:
        """As exp(exponent·ln base), since the derivative needs that logarithm anyway."""
        return self.call("exp", self.call("*", exponent, self.call("ln", base)))

    def add(self, node: Node, leaves: Mapping[Any, int]) -> int:
        """A written-out tree. `leaves` has the register of each name, and of each fitted Number by its id."""
        self.registers[id(node)] = register = self._add(node, leaves)
        return register

    def _add(self, node: Node, leaves: Mapping[Any, int]) -> int:
        if isinstance(node, Number):
            return leaves[id(node)] if id(node) in leaves else self.literal(node.value)
        if not isinstance(node, Call):
            return leaves[node.name]  # type: ignore[attr-defined]
        if not node.arguments:
            return self.literal(math.pi)
        if node.function == "^":
            base, exponent = node.arguments
            if isinstance(exponent, Number) and id(exponent) not in leaves:
                return self.power(self.add(base, leaves), exponent.value)
            registers = self.add(base, leaves), self.add(exponent, leaves)
            return (
                self.fitted_power(*registers) if registers[1] in self._moving else self.call("^", *registers)
            )
        return self.call(node.function, *[self.add(argument, leaves) for argument in node.arguments])

    @cached_property
    def steps(self) -> Array:
        return np.array(list(self._steps), dtype=np.int64)

    def _register(self, *step: int) -> int:
        return self._steps.setdefault(step, len(self._steps))  # type: ignore[arg-type]


@lru_cache(maxsize=4096)
def tape_of(tree: Node, constants: tuple[str, ...], columns: tuple[str, ...]) -> Tape:
    """The registers hold the constants and then the columns, in the given order."""
    tape = Tape(len(constants))
    leaves = {name: at for at, name in enumerate(constants)}
    result = tape.add(tree, leaves | {name: tape.column(at) for at, name in enumerate(columns)})
    if not isinstance(tree, Call) or result != len(tape._steps) - 1:
        tape.call("*", result, tape.literal(1.0))
    return tape
