"""The outer shape of a formula, with slots that a fit or a search fills."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.operators import Operator
from descriptors.tree import Name, Node, Number, call, inline, names, walk
from descriptors.units import Unit

from ..errors import LimitError, PrototypeError
from ..formula.arithmetic import product
from ..formula.clauses import PrototypeParser
from ..formula.dimensions import OPEN, Analysis
from ..formula.infix import expression_text, quote
from ..formula.program import Program, constant_value
from ..formula.syntax import split_per
from .misspelling import question_slots

if TYPE_CHECKING:
    import sympy

MAX_SLOTS = 50


class Converted(NamedTuple):
    """A prototype for one target, with its conversions written out, and the units of its named parts."""

    tree: Node
    definitions: dict[str, Node]
    units: dict[str, Unit]


@dataclass(frozen=True, repr=False)
class Prototype:
    """A formula with named slots. Make one with `parse`, `from_function` or `from_expr`.

    Attributes:
        tree: The formula as it was given.
        slots: The names that are neither columns nor definitions, by first appearance.
        starts: For each slot, the value at which a fit starts, or None.
        units: Of the columns that it reads, and of the slots and definitions that were given one.
        converted: The conversions between its columns' units are written out already.
        target: The unit of its value. `fit` sets this where the value needs converting.
        per: The slots that have a value for each label of a column, each with that column.
        bounded: The slots that have bounds, each with its least and its greatest value.
        reads: The slots that may read only some columns, each with those.
    """

    tree: Node
    slots: tuple[str, ...]
    starts: tuple[float | None, ...]
    definitions: tuple[tuple[str, Node], ...] = ()
    units: tuple[tuple[str, Unit], ...] = ()
    converted: bool = False
    target: Unit | None = field(default=None, compare=False)
    per: tuple[tuple[str, str], ...] = ()
    bounded: tuple[tuple[str, tuple[float, float]], ...] = ()
    reads: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @staticmethod
    def parse(text: str, units: Mapping[str, Unit | str], operators: Sequence[Operator] = ()) -> Prototype:
        """Reads `b1*(1 - exp(-b2*x)); b1 = 500`. `units` has the table's columns; other names are slots."""
        text, per = split_per(text)
        parser = PrototypeParser(text, units, operators)
        main, *others = parser.read()
        starts: dict[str, float] = {}
        definitions: dict[str, Node] = {}
        declared = dict(units)
        for name, unit, tree, fixed in others:
            assert name is not None
            if name in units:
                raise PrototypeError(f"{name!r} is a column, so the prototype cannot give it a value")
            value = None if fixed else constant_value(tree)
            if value is None:
                definitions[name] = tree
            else:
                unit = unit or _unit_of(tree)
                starts[name] = value if unit is None else unit.convert(value, unit.absolute)
            if unit is not None:
                declared[name] = unit.absolute
        declared = parser.units_of_bounds | declared
        prototype = _build(main.tree, definitions, units, declared, starts, converted=False)
        for name in per.keys() - set(prototype.slots):
            raise PrototypeError(
                f"'{name} per {per[name]}' needs a slot, but the prototype has none named {name!r}"
            )
        bounds = parser.bounds(prototype.slots, dict(prototype.units), starts)
        reads = parser.reads(prototype.slots)
        return replace(
            prototype, per=tuple(per.items()), bounded=tuple(bounds.items()), reads=tuple(reads.items())
        )

    @staticmethod
    def from_function(function: Callable[..., sympy.Expr], units: Mapping[str, Unit | str]) -> Prototype:
        """From `lambda x, b1=500, b2=None: b1*(1 - sympy.exp(-b2*x))`. Defaults are start values."""
        import sympy

        from ..formula.symbolic import from_sympy

        parameters = inspect.signature(function).parameters
        try:
            tree = from_sympy(sympy.Add(function(*map(sympy.Symbol, parameters))))
        except TypeError as error:
            raise PrototypeError(
                f"the function must work on symbols: use sympy.exp, not numpy's ({error})"
            ) from None
        starts = {
            name: one.default for name, one in parameters.items() if one.default not in (None, one.empty)
        }
        return _build(tree, {}, units, units, starts, converted=False)

    @staticmethod
    def from_expr(
        expr: sympy.Expr, units: Mapping[str, Unit | str], starts: Mapping[str, float] | None = None
    ) -> Prototype:
        """From sympy. A column's symbol is its reading in its own unit, as in `Descriptor.form`.

        So nothing is converted, and a unit that no slot can carry goes to a constant factor of 1.
        """
        from ..formula.symbolic import from_sympy

        return _build(from_sympy(expr), {}, units, units, starts or {}, converted=True)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return tuple(
            name for name in names(inline(self.tree, dict(self.definitions))) if name not in self.slots
        )

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The least and the greatest value of each bounded slot, in the slot's unit. One may be infinite."""
        return dict(self.bounded)

    @property
    def limits(self) -> Array | None:
        """The bounds of all slots as `Fit.limits` takes them; None if there are none."""
        ends = [self.bounds.get(slot, (-math.inf, math.inf)) for slot in self.slots]
        return np.array(ends).T if self.bounded else None

    def may_read(self, slot: int, columns: Set[str]) -> bool:
        """Whether a term in these columns may stand in a slot. A slot with bounds is a constant.

        The bounds of n in a*x^n would mean nothing if a could be a power of x, so only a(x) may read it.
        """
        name = self.slots[slot]
        open_to_all = columns - set(self.columns) if self.bounded else columns
        return columns <= set(() if name in self.bounds else dict(self.reads).get(name, open_to_all))

    def shape(self, target: Unit | None) -> Converted:
        """Raises a DimensionError if the prototype is unsound, or cannot give `target`."""
        return _shape(self, target)

    def giving(self, target: Unit) -> Prototype:
        """This prototype, with its value in `target`."""
        if self.converted or self.target == target:
            return self
        return _giving(self, target)

    @cached_property
    def written(self) -> Node:
        """The tree on bare readings, with its definitions and conversions written out."""
        if self.converted:
            return inline(self.tree, dict(self.definitions))
        return inline(*self.shape(self.target)[:2])

    @cached_property
    def program(self) -> Program:
        return Program([self.written], {})

    @property
    def expr(self) -> sympy.Expr:
        return self.written.expr

    def require(self, columns: Columns) -> None:
        if missing := [name for name in self.columns if name not in columns]:
            raise PrototypeError(f"the prototype needs the number column {missing[0]!r}")

    def value(self, columns: Columns, slots: Sequence[Any] | Array) -> Array:
        """The value at each row, from a number or an array for each slot; not finite where undefined."""
        self.require(columns)
        return self.written.evaluate({**columns, **dict(zip(self.slots, slots, strict=True))})

    def solve(self, columns: Columns, values: Array) -> Array | None:
        """What the only slot must be for each row to give these values; None unless it can be solved for."""
        self.require(columns)
        return None if self.slots[1:] else self.program.solve_for(self.slots[0], columns, values)

    def __str__(self) -> str:
        """Text that `parse` reads back."""
        units = {name: f" [{unit}]" for name, unit in self.units if unit.powers}
        fixed = [
            f"{quote(name)} {'=' if names(t) else ':='} {expression_text(t)}" for name, t in self.definitions
        ]
        pairs = zip(self.slots, self.starts, strict=True)
        starts = [
            f"{quote(name)} = {start!r}{units.get(name, '')}" for name, start in pairs if start is not None
        ]
        bounds = [
            f"{quote(name)} {sign} {end!r}{units.get(name, '')}"
            for name, ends in self.bounded
            for sign, end in zip((">=", "<="), ends, strict=True)
            if math.isfinite(end)
        ]
        reads = [f"{quote(name)}({', '.join(map(quote, columns))})" for name, columns in self.reads]
        per = [f"{quote(name)} per {quote(column)}" for name, column in self.per]
        return "; ".join([expression_text(self.tree), *fixed, *starts, *bounds, *reads, *per])

    def __repr__(self) -> str:
        return f"Prototype({str(self)!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Leaves out what is cached, and keeps the identity of the two standard shapes.
        if self is PLAIN or self is EXPONENTIAL:
            return "PLAIN" if self is PLAIN else "EXPONENTIAL"
        return Prototype, tuple(getattr(self, part.name) for part in fields(self))


def _unit_of(tree: Node) -> Unit | None:
    """The unit of a start value, if it was given one."""
    if isinstance(tree, Number):
        return tree.unit if tree.unit.powers else None
    if any(isinstance(part, Number) and part.unit.powers for part in walk(tree)):
        raise PrototypeError(
            f"a start value is one number, not {expression_text(tree)}; fix a constant with :="
        )
    return None


def _build(
    tree: Node,
    definitions: dict[str, Node],
    columns: Mapping[str, object],
    units: Mapping[str, Unit | str],
    starts: Mapping[str, float],
    converted: bool,
) -> Prototype:
    used = names(inline(tree, definitions))
    slots = tuple(name for name in used if name not in columns)
    if not slots:
        raise PrototypeError("the prototype has no slot to fit: every name in it is a column or a definition")
    if len(slots) > MAX_SLOTS:
        raise LimitError(f"the prototype has {len(slots)} slots, past the limit of {MAX_SLOTS}")
    reached = names(tree, *definitions.values())
    for name in (*starts, *definitions):
        if name not in (slots if name in starts else reached):
            raise PrototypeError(
                f"{name!r} is given a value, but the prototype's slots are {', '.join(slots)}"
            )
    known = tuple((name, Unit.parse(units[name])) for name in reached if name in units)
    first = tuple(float(starts[name]) if name in starts else None for name in slots)
    prototype = Prototype(tree, slots, first, tuple(definitions.items()), known, converted)
    # Before the units are checked, since a misspelt column may be why they fail.
    question_slots([slot for slot in slots if slot not in starts], [c for c in columns if c not in used])
    if not converted:
        prototype.shape(None)
    return prototype


@lru_cache(maxsize=256)
def _giving(prototype: Prototype, target: Unit) -> Prototype:
    prototype.shape(target)
    return replace(prototype, target=target)


@lru_cache(maxsize=256)
def _shape(prototype: Prototype, target: Unit | None) -> Converted:
    definitions = dict(prototype.definitions)
    analysis = Analysis(definitions, dict(prototype.units), "converted" if prototype.converted else "strict")
    tree = product(Number(1.0, OPEN), prototype.tree) if prototype.converted else prototype.tree
    tree, _ = analysis.require(tree, target, "the target")
    units = {name: analysis.unit(name) for name in (*prototype.slots, *definitions)}
    return Converted(analysis.final(tree), {name: analysis.definition(name) for name in definitions}, units)


PLAIN = Prototype(Name("slot"), ("slot",), (None,), converted=True)
EXPONENTIAL = Prototype(call("exp", Name("slot")), ("slot",), (None,), converted=True)
RECIPROCAL = Prototype(call("/", Number(1.0), Name("slot")), ("slot",), (None,), converted=True)
