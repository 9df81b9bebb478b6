"""The records that a formula is made of."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from descriptors.tree import Call, Node, Number, walk
from descriptors.units import DIMENSIONLESS, Unit

from ..chemistry.properties import PROPERTIES
from .intervals import Calibration
from .program import Program
from .survey import Survey


@dataclass(frozen=True)
class Named:
    name: str
    unit: Unit


@dataclass(frozen=True)
class Input(Named):
    """A column that a formula reads, and the range in which the formula was fitted, if that is known."""

    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Equation(Named):
    """`name = tree`. The tree gives a reading in `unit`, from the readings of the names in it."""

    tree: Node


@dataclass(frozen=True)
class TermRange:
    """The values that a term took in training."""

    tree: Node
    low: float
    high: float


@dataclass(frozen=True)
class Rival:
    """Another form that fits about as well, as one tree that gives the same output."""

    weight: float
    tree: Node


@dataclass(frozen=True)
class OwnConstant(Named):
    """A fitted constant with a value, and a standard error if that is known, for each experiment."""

    values: tuple[float, ...]
    errors: tuple[float | None, ...]

    def at(self, position: int) -> Number:
        return Number(self.values[position], self.unit, True, self.errors[position])


@dataclass(frozen=True)
class Experiments:
    """The labels in `column`, and the constants that differ between them. Trees call these by name.

    Labels that are numbers are in `unit`.
    """

    column: str
    labels: tuple[str, ...]
    constants: tuple[OwnConstant, ...]
    unit: Unit = DIMENSIONLESS


@dataclass(frozen=True, repr=False)
class Equations:
    """Equations between readings in stated units. Every conversion is written out in them.

    Attributes:
        outputs: One for each target. With `classes`, a score for each class, or one score for two classes.
        definitions: Named parts, in the order in which they are printed.
        terms: The number of descriptors, without intercepts.
        label: The name of the column of classes.
        threshold: Above this score, the second of two classes is predicted.
        symbols: The LaTeX of those names that have their own.
        calibrations: One for each output, or none.
        rivals: What their weights leave of one is this formula's own weight.
        composition: The name of a column of chemical formulas.
        properties: The inputs that are computed from it, each with its key in `PROPERTIES`.
        survey: What `suggest` needs to know of the rows.
    """

    outputs: tuple[Equation, ...]
    inputs: tuple[Input, ...]
    definitions: tuple[Equation, ...] = ()
    terms: int = 0
    classes: tuple[Any, ...] = ()
    label: str = ""
    threshold: float = 0.0
    term_ranges: tuple[TermRange, ...] = ()
    calibrations: tuple[Calibration, ...] = ()
    symbols: tuple[tuple[str, str], ...] = ()
    source: str = ""
    notes: str = ""
    rivals: tuple[Rival, ...] = ()
    experiments: Experiments | None = None
    composition: str = ""
    properties: tuple[tuple[str, str], ...] = ()
    survey: Survey | None = None

    @property
    def name(self) -> str:
        """The name of the (first) target."""
        return self.label or self.outputs[0].name

    @property
    def unit(self) -> Unit:
        return self.outputs[0].unit

    @property
    def equations(self) -> tuple[Equation, ...]:
        return (*self.outputs, *self.definitions)

    @property
    def meanings(self) -> dict[str, str]:
        """The definition of each input that is a property of a chemical formula."""
        return {name: PROPERTIES[key].meaning for name, key in self.properties}

    @property
    def own_constants(self) -> tuple[OwnConstant, ...]:
        return self.experiments.constants if self.experiments else ()

    @property
    def named(self) -> tuple[Named, ...]:
        """All that has a name."""
        return (*self.inputs, *self.own_constants, *self.equations)

    @property
    def defined(self) -> dict[str, Node]:
        return {definition.name: definition.tree for definition in self.definitions}

    @property
    def coefficients(self) -> tuple[Number, ...]:
        """The fitted numbers in reading order, each with `value`, `unit` and standard `error`."""
        parts = (part for equation in self.equations for part in walk(equation.tree))
        return tuple(part for part in parts if isinstance(part, Number) and part.coefficient)

    @property
    def weight(self) -> float:
        """Among its rivals."""
        return 1 - sum(rival.weight for rival in self.rivals)

    @property
    def length(self) -> int:
        """The number of names, numbers and operations in all its equations."""
        parts = [part for equation in self.equations for part in walk(equation.tree)]
        return sum(max(1, len(part.arguments) - 1) if isinstance(part, Call) else 1 for part in parts)

    @cached_property
    def program(self) -> Program:
        return Program([output.tree for output in self.outputs], self.defined)
