"""Checks the dimensions of trees, writes out their conversions, and infers the units that are left open.

An open unit is a symbol of its own, such as `?3`. Each rule (the terms of a sum are alike, an exponent is a
pure number) is an equation between units: it settles an open unit, or else asks for a conversion.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import mul
from typing import Literal

from descriptors.tree import Call, Name, Node, Number, call, inline, map_leaves, names, walk
from descriptors.units import DIMENSIONLESS, Unit

from ..errors import DimensionError
from .arithmetic import PI, product, times, total
from .infix import expression_text
from .program import constant_value

# The unit of a number that takes whichever it needs.
OPEN = Unit.of(**{"?": 1})

Reading = Literal["strict", "converted", "empirical"]


class Analysis:
    """The units in one set of equations.

    Read strictly, a bare number is pure and like quantities are converted. Converted equations hold for the
    readings as they stand. So do empirical ones, in which each number takes the unit that it needs.
    """

    def __init__(
        self, definitions: Mapping[str, Node], units: Mapping[str, Unit], reading: Reading = "strict"
    ) -> None:
        self._definitions, self._declared, self._strict = definitions, units, reading == "strict"
        self._empirical = reading == "empirical"
        self._fitted = False
        self._units: dict[str, Unit] = {}
        self._trees: dict[str, Node] = {}
        self._settled: dict[str, Unit] = {}
        self._ranks: dict[str, tuple[int, int]] = {}

    def require(self, node: Node, unit: Unit | None, what: str) -> tuple[Node, Unit]:
        """`node` in `unit`, or in its own if that is None. Pass both results through `final` at the end."""
        outer, self._fitted = (
            self._fitted,
            any(isinstance(part, Number) and _odd(part) for part in walk(node)),
        )
        tree, found = self._visit(node)
        self._fitted = outer
        if unit is None:
            return tree, found
        wanted = unit.absolute if self._strict else unit
        tree = self._convert(tree, found, wanted, f"{what} {_shown(wanted)}, but")
        return (tree if wanted == unit else from_absolute(tree, unit)), unit

    def unit(self, name: str) -> Unit:
        """The unit of a slot or a definition. What no rule settles is a pure number."""
        return self.final_unit(self._name(name))

    def definition(self, name: str) -> Node:
        self._name(name)
        return self.final(self._trees[name])

    def final_unit(self, unit: Unit) -> Unit:
        return Unit(tuple(power for power in self._reduced(unit).powers if power[0] not in self._ranks))

    def final(self, node: Node) -> Node:
        def settled(leaf: Name | Number) -> Node:
            if isinstance(leaf, Name):
                return leaf
            unit = self.final_unit(leaf.unit)
            counted = self._empirical and not unit.powers and not _odd(leaf)
            return replace(leaf, unit=unit, coefficient=leaf.coefficient and not counted)

        return map_leaves(node, settled)

    def _open(self, rank: int) -> Unit:
        symbol = f"?{len(self._ranks)}"
        self._ranks[symbol] = (rank, -len(self._ranks))
        return Unit.of(**{symbol: 1})

    def _reduced(self, unit: Unit) -> Unit:
        while solved := [power for power in unit.powers if power[0] in self._settled]:
            values = (self._settled[symbol] ** exponent for symbol, exponent in solved)
            unit = reduce(mul, values, unit / Unit(tuple(solved)))
        return unit

    def _settle(self, ratio: Unit) -> bool:
        """Makes `ratio` a pure number by the choice of an open unit, if it holds one."""
        ratio = self._reduced(ratio)
        unknown = [power for power in ratio.powers if power[0] in self._ranks]
        if unknown:
            symbol, exponent = max(unknown, key=lambda power: self._ranks[power[0]])
            self._settled[symbol] = (ratio / Unit(((symbol, exponent),))) ** (-1 / exponent)
        return bool(unknown) or not ratio.powers

    def _convert(self, node: Node, unit: Unit, wanted: Unit, rule: str, *beside: Node) -> Node:
        if self._settle(unit / wanted) or not self._strict:
            return node
        factor = _factor(self._reduced(unit / wanted))
        # A number may be the factor between rpm and rad/s, or between atoms and formula units.
        is_bare = not any(map(_has_factor, (node, *beside)))
        if factor is None or (is_bare and not self.final_unit(unit).is_like(self.final_unit(wanted))):
            raise DimensionError(
                f"{rule} {expression_text(self.final(node))} {_shown(self.final_unit(unit))}. "
                "Add a slot, or give a number its unit, as in 2.5 [eV]"
            )
        return _scaled(node, factor)

    def _name(self, name: str) -> Unit:
        if name not in self._units:
            declared = self._declared.get(name)
            if name in self._definitions:
                wanted = declared.absolute if declared and self._strict else declared
                self._trees[name], unit = self.require(self._definitions[name], wanted, name)
            else:
                unit = self._open(4) if declared is None else declared
            self._units[name] = unit
        return self._units[name]

    def _visit(self, node: Node) -> tuple[Node, Unit]:
        if isinstance(node, Name):
            unit = self._name(node.name)
            if self._empirical or node.name in self._definitions or node.name not in self._declared:
                return node, unit
            return (to_absolute(node, unit) if self._strict else node), unit.absolute
        if isinstance(node, Number):
            return self._number(node)
        assert isinstance(node, Call)
        if node.function == "^":
            return self._power(*node.arguments)
        parts = [self._visit(argument) for argument in node.arguments]
        trees, units = tuple(tree for tree, _ in parts), [unit for _, unit in parts]
        if node.operator.takes == "any":
            made = reduce(mul, units) if node.function == "*" else node.operator.unit(*units)
            return node.on(*trees), Unit.parse(made)
        if node.operator.takes == "alike":
            wanted = units[0]
            first = expression_text(self.final(trees[0]))
            rule = f"'{node.function}' needs one dimension: {first} {_shown(self.final_unit(wanted))}, but"
        else:
            wanted, rule = DIMENSIONLESS, f"{node.function} needs a dimensionless argument, but"
        return node.on(*(self._convert(*part, wanted, rule, trees[0]) for part in parts)), wanted

    def _number(self, number: Number) -> tuple[Node, Unit]:
        if number.unit == OPEN:
            number = replace(number, unit=self._open(0))
        elif self._strict and number.unit.offset:
            raise DimensionError(
                f"a number in [{number.unit}] may be a temperature or a step; give it in [K]"
            )
        elif self._empirical and not number.unit.powers:
            # The 1 and the 2 of `1 + x/2` stay pure if a number that looks fitted can carry the unit.
            rank = 1 + _odd(number) + self._fitted
            number = replace(number, unit=self._open(rank), coefficient=True)
        return number, number.unit

    def _power(self, base: Node, exponent: Node) -> tuple[Node, Unit]:
        base, unit = self._visit(base)
        value = constant_value(inline(exponent, self._definitions))
        if self._strict or names(exponent):
            rule = "an exponent must be dimensionless, but"
            exponent = self._convert(*self._visit(exponent), DIMENSIONLESS, rule)
        if value is not None:
            return call("^", base, exponent), unit**value
        if not self._settle(unit) and self._strict:
            # Under a fitted exponent, a quantity stands as a multiple of its own unit.
            unit = self._reduced(unit)
            factor = _factor(unit)
            base = call("/", base, Number(1.0, unit)) if factor is None else _scaled(base, factor)
        return call("^", base, exponent), DIMENSIONLESS


def to_absolute(node: Node, unit: Unit) -> Node:
    """A reading in Celsius or Fahrenheit, in kelvin. Any other stays as it is."""
    if not unit.offset:
        return node
    factor = unit.factor_to(unit.absolute)
    return _scaled(total(node, Number(round(unit.offset / factor, 9))), factor)


def from_absolute(node: Node, unit: Unit) -> Node:
    if not unit.offset:
        return node
    factor = unit.absolute.factor_to(unit)
    return total(product(Number(round(factor, 9)), node), Number(-round(unit.offset * factor, 9)))


def _scaled(node: Node, factor: float) -> Node:
    from descriptors.quantity import conversion_factor

    from .symbolic import from_sympy

    return times(from_sympy(conversion_factor(factor)), node)


def _factor(ratio: Unit) -> float | None:
    """The pure number that `ratio` stands for; None if it has a dimension."""
    try:
        factor = ratio.factor_to(DIMENSIONLESS)
    except (DimensionError, OverflowError):
        return None
    return factor if 1e-300 < factor < 1e300 else None


def _has_factor(node: Node) -> bool:
    return any(isinstance(part, Number) or part == PI for part in walk(node))


def _odd(number: Number) -> bool:
    """Whether a number looks measured rather than counted."""
    return abs(number.value) not in (1, 2, 3, 4)


def _shown(unit: Unit) -> str:
    return f"is in [{unit}]" if unit.powers else "has no unit"
