"""Trees as a flat list of numpy steps, in which a repeated part is computed once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.operators import FUNCTIONS
from descriptors.tree import Call, Name, Node, Number, names

from ..errors import PrototypeError
from .arithmetic import check_size

# Long enough to hide the cost of a step in Python, and short enough for the processor's cache.
BLOCK_ROWS = 2**18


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
            assert isinstance(node, Call)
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
        table = np.empty((len(self.results), math.prod(shape)))
        flat = {name: np.reshape(columns[name], -1) for name in self.inputs}
        flags: list[str] = []
        with np.errstate(all="ignore", over="call", divide="call", call=lambda flag, _: flags.append(flag)):
            for start in range(0, table.shape[1], BLOCK_ROWS):
                rows = slice(start, start + BLOCK_ROWS)
                self._fill(table[:, rows], self.load({name: flat[name][rows] for name in flat}))
        # Looking for infinities takes as long as a short formula. scipy's gamma makes them without a flag.
        if flags or any(step.function == "gamma" for step in self.steps):
            table[np.isinf(table)] = np.nan
        return table.reshape(len(table), *shape)

    def _fill(self, block: Array, registers: list[Any]) -> None:
        """Runs the steps, writing roots straight into `block` and others over what is no longer needed."""
        rows = list(block)
        homes = dict(zip(self.results, rows, strict=True))
        # What a root will overwrite can start in the root's row, which spares the cache a buffer.
        for step, spent in zip(self.steps[::-1], self._spent[::-1], strict=True):
            if spent is not None and step.register in homes:
                homes[spent] = homes[step.register]
        for (register, function, arguments, _), spent in zip(self.steps, self._spent, strict=True):
            out = homes.get(register, None if spent is None else registers[spent])
            out = out if isinstance(out, np.ndarray) else None
            operands = [registers[position] for position in arguments]
            registers[register] = FUNCTIONS[function].numeric(*operands, out=out)
        for row, register in zip(rows, self.results, strict=True):
            if registers[register] is not row:
                row[:] = registers[register]

    @cached_property
    def _spent(self) -> list[int | None]:
        """For each step, an intermediate result of which it makes the last use."""
        last = {position: step.register for step in self.steps for position in step.arguments}
        passing = {step.register for step in self.steps} - set(self.results)
        return [
            next((at for at in step.arguments if at in passing and last[at] == step.register), None)
            for step in self.steps
        ]

    def depending_on(self, names: Iterable[str]) -> set[int]:
        """The registers whose values change with these inputs."""
        moving = {self.inputs[name] for name in names}
        for step in self.steps:
            if not moving.isdisjoint(step.arguments):
                moving.add(step.register)
        return moving

    def is_linear(self, names: Iterable[str]) -> bool:
        """Whether the results are linear functions of these inputs together."""
        moving = self.depending_on(names)
        for _, function, arguments, _ in self.steps:
            uses = [position in moving for position in arguments]
            scaled = (function == "*" and not all(uses)) or (function == "/" and not uses[1])
            if any(uses) and not (scaled or function in ("+", "neg")):
                return False
        return True

    def solve_for(self, name: str, columns: Columns, result: Array) -> Array | None:
        """What the input `name` must be for each row to give `result`; None unless it can be solved for."""
        moving, registers = self.depending_on([name]), self.run({**columns, name: 1.0})
        for register, function, arguments, _ in reversed(self.steps):
            if register in moving:
                fixed = [registers[position] for position in arguments if position not in moving]
                inverse = _inverse(function, is_first=arguments[0] in moving)
                if inverse is None or len(fixed) != len(arguments) - 1:
                    return None
                with np.errstate(all="ignore"):
                    result = inverse(result, *fixed)
        return np.asarray(result)

    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        registers = self.run(values)
        return [registers[position] for position in self.results]


def _inverse(function: str, is_first: bool) -> Callable[..., Array] | None:
    """An argument, from the result and the other argument."""
    if name := FUNCTIONS[function].inverse:
        return FUNCTIONS[name].numeric
    inverses: dict[str, Callable[..., Array]] = {
        "+": np.subtract,
        "*": np.divide,
        "/": np.multiply if is_first else lambda result, top: top / result,
        "^": lambda result, other: result ** (1 / other) if is_first else np.log(result) / np.log(other),
        "sqrt": np.square,
    }
    return inverses.get(function)


def execute(steps: Iterable[Step], registers: list[Any]) -> list[Any]:
    for register, function, arguments, _ in steps:
        registers[register] = FUNCTIONS[function].numeric(*[registers[position] for position in arguments])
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
