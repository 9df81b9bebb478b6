"""Trees as a flat list of numpy steps, in which a repeated part is computed once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array, Columns

from ..errors import PrototypeError
from .functions import FUNCTIONS
from .tree import Call, Name, Node, Number, check_size, names

# The steps of a block this long stay in the processor's cache.
BLOCK_ROWS = 8192


class Step(NamedTuple):
    """Fills `register` with `function` of the registers `arguments`. `node` is the part that it computes."""

    register: int
    function: str
    arguments: tuple[int, ...]
    node: Node


class Program:
    """The steps that compute `roots`.

    Attributes:
        inputs: The register of each name that is not a definition.
        results: The register of each root.
    """

    def __init__(self, roots: Iterable[Node], definitions: Mapping[str, Node]) -> None:
        self.inputs: dict[str, int] = {}
        self.steps: list[Step] = []
        self._numbers: list[Any] = []
        known: dict[object, int] = {}

        def register(key: object, value: float | None = None) -> int:
            if key not in known:
                known[key] = len(self._numbers)
                self._numbers.append(None if value is None else np.float64(value))
            return known[key]

        def step(node: Call, *arguments: int) -> int:
            key = (node.function, arguments)
            if key not in known:
                self.steps.append(Step(register(key), node.function, arguments, node))
            return known[key]

        def add(node: Node) -> int:
            if isinstance(node, Number):
                return register(node.value, node.value)
            if isinstance(node, Name):
                if node.name in definitions:
                    return add(definitions[node.name])
                return self.inputs.setdefault(node.name, register(node.name))
            arguments = [add(argument) for argument in node.arguments]
            if len(arguments) > 2:
                return reduce(lambda left, right: step(node, left, right), arguments)
            return step(node, *arguments)

        self.results = [add(root) for root in roots]

    def load(self, values: Mapping[str, Any]) -> list[Any]:
        """Fresh registers, holding the numbers and those inputs that `values` has."""
        registers = self._numbers.copy()
        for name, position in self.inputs.items():
            registers[position] = values.get(name)
        return registers

    def run(self, values: Mapping[str, Any]) -> list[Any]:
        """All registers; not finite where a step is undefined."""
        with np.errstate(all="ignore"):
            return execute(self.steps, self.load(values))

    def tabulate(self, columns: Columns, shape: tuple[int, ...]) -> Array:
        """The roots, from columns of this shape: roots x shape, with NaN where undefined."""
        flat = {name: np.reshape(columns[name], -1) for name in self.inputs}
        table = np.empty((len(self.results), math.prod(shape)))
        for start in range(0, table.shape[1], BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = table[:, rows]
            for row, values in zip(block, self({name: flat[name][rows] for name in flat}), strict=True):
                row[:] = values
            block[np.isinf(block)] = np.nan
        return table.reshape(len(table), *shape)

    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        registers = self.run(values)
        return [registers[position] for position in self.results]


def execute(steps: Iterable[Step], registers: list[Any]) -> list[Any]:
    for register, function, arguments, _ in steps:
        registers[register] = FUNCTIONS[function].value(*[registers[position] for position in arguments])
    return registers


def constant_value(node: Node) -> float | None:
    """The value of a tree of numbers, or None if it holds a name."""
    if isinstance(node, Number):
        return node.value
    return None if names(node) else float(Program([node], {})({})[0])


def check_trees(equations: Mapping[str, Node]) -> None:
    """Refuses trees past the limits, and any part that is infinite or undefined whatever the inputs."""
    check_size(equations)
    program = Program(equations.values(), equations)
    registers = program.load({})
    with np.errstate(all="ignore"):
        for step in program.steps:
            if all(registers[position] is not None for position in step.arguments):
                execute([step], registers)
    if not all(value is None or np.isfinite(value) for value in registers):
        raise PrototypeError("the formula holds a number that is too large or undefined, like 9^9^9 or 1/0")
