"""One target's requirements on their grid. A formula is a written tree, with values for its named numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Node, Number, call, inline

from ..dataset import Dataset
from ..formula.program import Program
from ..tuning import TUNING
from .kinds import Bounded, Purity, Requirement, Seen
from .parser import read_ranges, read_requirements
from .region import Region

if TYPE_CHECKING:
    from ..formula.formula import Formula

Kind = TypeVar("Kind", bound=Requirement)
_KINKS, _WAVES = {"max", "min", "step"}, {"sin", "cos"}
# How much finer than a search's grid is that on which results are checked.
_FINE = 5


class Stated(Protocol):
    """The part of the settings that is read here."""

    @property
    def require(self) -> tuple[str, ...]: ...

    @property
    def over(self) -> tuple[str, ...]: ...


class Rules:
    """False if there are no requirements.

    Attributes:
        target: The position of the target that they are about.
        size: The target's largest magnitude, in its absolute unit.
    """

    def __init__(self, requirements: Sequence[Requirement], region: Region, target: int) -> None:
        self.requirements, self.region, self.target = requirements, region, target
        self.unit = (own := region.data.targets[target]).unit
        self.size = float(np.nanmax(np.abs(self.unit.convert(own.values, self.unit.absolute)))) or 1.0

    @staticmethod
    def of(data: Dataset, settings: Stated) -> list[Rules]:
        """One for each target; none without requirements."""
        if not (found := read_requirements(settings.require, data)):
            return []
        region = Region.of(data, read_ranges(settings.over, data))
        return [
            Rules([one for one in found if one.target in (None, at)], region, at)
            for at in range(len(data.targets))
        ]

    def __bool__(self) -> bool:
        return bool(self.requirements)

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves out the grids.
        return Rules, (self.requirements, self.region, self.target)

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [one for one in self.requirements if isinstance(one, kind)]

    @cached_property
    def fine(self) -> Rules:
        return Rules(self.requirements, replace(self.region, fineness=_FINE), self.target)

    @cached_property
    def grids(self) -> list[dict[str, Array]]:
        with np.errstate(all="ignore"):
            return [requirement.points(self.region) for requirement in self.requirements]

    @cached_property
    def points(self) -> dict[str, Array]:
        """All grids, end to end."""
        return {
            name: np.concatenate([grid[name].ravel() for grid in self.grids]) for name in self.region.ranges
        }

    @cached_property
    def _spans(self) -> list[tuple[slice, tuple[int, ...]]]:
        firsts = [next(iter(grid.values())) for grid in self.grids]
        ends = np.cumsum([first.size for first in firsts]).tolist()
        return [(slice(end - first.size, end), first.shape) for first, end in zip(firsts, ends, strict=True)]

    def split(self, values: Array) -> list[Array]:
        """Values on `points`, along the last axis, as one array for each grid."""
        values = np.broadcast_to(values, (*values.shape[:-1], self._spans[-1][0].stop))
        return [values[..., span].reshape(*values.shape[:-1], *shape) for span, shape in self._spans]

    def seen(self, program: Program, constants: Mapping[str, float]) -> Iterator[tuple[Requirement, Seen]]:
        if not self:
            return
        registers = program.run({**self.points, **constants})
        result = registers[program.results[0]]
        values = np.broadcast_to(result, self._spans[-1][0].stop)
        functions = {step.function for step in program.steps}
        traits = not np.ndim(result) or bool(functions & _KINKS), bool(functions & _WAVES)
        undefined, divisors = _undefined(values, registers), list(_divisors(program, registers))
        for requirement, grid, (span, shape) in zip(self.requirements, self.grids, self._spans, strict=True):
            has_pole = any(np.fmin.reduce(one[span]) < 0 < np.fmax.reduce(one[span]) for one in divisors)
            is_whole = not (has_pole or undefined[span].any())
            yield requirement, Seen(grid, values[span].reshape(shape), is_whole, *traits, self.size)

    @np.errstate(all="ignore")
    def broken(self, tree: Node, constants: Mapping[str, float]) -> list[Requirement]:
        """Those that its values break. `tree` gives the target in its absolute unit."""
        return [one for one, seen in self.seen(Program([tree], {}), constants) if not one.is_met(seen)]

    def excess(self, tree: Node, constants: Mapping[str, float]) -> float:
        """What speaks against a formula that is bounded only far above the data, as a share of its error."""
        if not self.of_kind(Bounded):
            return 0.0
        height = max(one.height(seen) for one, seen in self.seen(Program([tree], {}), constants))
        return TUNING.blow_up * math.log(np.clip(height / (TUNING.ceiling * self.size), 1, 1e100))

    def tree_of(self, formula: Formula) -> Node:
        """The formula's output for this target, written out and in the absolute unit."""
        return self.in_absolute_unit(inline(formula.outputs[self.target].tree, formula.defined))

    def in_absolute_unit(self, tree: Node) -> Node:
        if (unit := self.unit) == unit.absolute:
            return tree
        scaled = call("*", Number(unit.factor_to(unit.absolute)), tree)
        return call("+", scaled, Number(unit.convert(0.0, unit.absolute)))

    def broken_by(self, formula: Formula, constants: Mapping[str, float] = {}) -> list[Requirement]:
        broken = self.broken(self.tree_of(formula), constants)
        own = formula.experiments.constants if formula.experiments else ()
        fitted = [one for one in formula.definitions if isinstance(one.tree, Number) and one.tree.error]
        units = [one.unit for one in fitted] + [one.unit for one in formula.coefficients if not one.label]
        is_pure = not any(unit.dimension for unit in (*units, *(constant.unit for constant in own)))
        return [
            one for one in self.requirements if one in broken or (isinstance(one, Purity) and not is_pure)
        ]


def violated(formula: Formula, data: Dataset, settings: Stated, constants: Mapping[str, float] = {}) -> str:
    """The text of the first requirement that a finished formula breaks on the grid, or "".

    `constants` gives values to the names in it that are no inputs.
    """
    broken = (one for rules in Rules.of(data, settings) for one in rules.fine.broken_by(formula, constants))
    return next((one.text for one in broken), "")


def _undefined(values: Array, registers: list[Any]) -> Array:
    """Marks each NaN but those that may come from inf/inf or 0/0, where the formula itself has a value."""
    marks = np.isnan(values)
    if len(places := np.flatnonzero(marks)):
        parts = np.abs([one[places] for one in registers if np.ndim(one)]).reshape(-1, len(places))
        marks[places] = ~((parts == 0) | (parts == np.inf)).any(axis=0)
    return marks


def _divisors(program: Program, registers: list[Any]) -> Iterator[Array]:
    """The parts that give a pole where they pass through zero: each divisor, and the factors of each."""
    below: set[int] = set()
    for register, function, arguments, _ in reversed(program.steps):
        if function == "^":
            exponent = registers[arguments[1]]
            if not np.ndim(exponent) and (exponent < 0 or register in below):
                below.add(arguments[0])
        elif function == "/":
            below.add(arguments[1])
        elif function in ("*", "abs") and register in below:
            below.update(arguments)
        elif function == "tan" and np.ndim(registers[register]):
            yield np.cos(registers[arguments[0]])
    yield from (registers[at] for at in below if np.ndim(registers[at]))
