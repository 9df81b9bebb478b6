"""Refuses, before a search, those of a user's operators and descriptors that would give no sound formula."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping

from descriptors.operators import FUNCTIONS, Operator, signature
from descriptors.tree import Call, Descriptor, Name, walk
from descriptors.units import Unit

from ..errors import DimensionError, FormulabError
from .dimensions import Analysis
from .infix import expression_text
from .symbolic import form_of


def check_own(
    operators: Iterable[Operator], descriptors: Iterable[Descriptor], units: Mapping[str, Unit]
) -> None:
    """`units` are those of the table's columns."""
    cases: dict[tuple[Operator, tuple[Unit, ...]], None] = {}
    offered = dict.fromkeys(unit.absolute for unit in units.values())
    for operator in operators:
        if not isinstance(operator, Operator):
            raise FormulabError(f"{operator!r} is no operator; make one with descriptors.Operator")
        if operator.name in FUNCTIONS and FUNCTIONS[operator.name].expr != operator.expr:
            raise FormulabError(f"{operator.name!r} is the name of another function; rename your operator")
        cases |= {(operator, given): None for given in itertools.product(offered, repeat=operator.arity)}
        # A search may reach pure numbers that no column holds.
        cases[operator, (Unit(),) * operator.arity] = None
    for descriptor in descriptors:
        for part in walk(descriptor):
            if isinstance(part, Name):
                _check_column(part, units)
            elif isinstance(part, Call):
                cases[part.operator, tuple(argument.unit for argument in part.arguments)] = None
    for operator, given in dict.fromkeys((each, each.converted(given)) for each, given in cases):
        _check_unit_rule(operator, given)


def _check_column(declared: Name, units: Mapping[str, Unit]) -> None:
    actual = units.get(declared.name, declared.column_unit)
    if actual != declared.column_unit:
        raise DimensionError(
            f"a descriptor takes {declared.name!r} in [{declared.column_unit}], but the table has it in "
            f"[{actual}]; give its variable the table's unit"
        )


def _check_unit_rule(operator: Operator, given: tuple[Unit, ...]) -> None:
    tree = form_of(operator)
    if (found := signature(operator, *given)) is None:
        return
    units = {symbol.name: unit for symbol, unit in zip(operator.symbols, given, strict=True)}
    try:
        converted = Analysis({}, units).require(tree, found[0], operator.name)[0]
    except DimensionError:
        converted = None
    if converted is None or converted.expr != tree.expr:
        where = " and ".join(f"{name} in [{unit}]" for name, unit in units.items())
        raise DimensionError(
            f"the operator '{operator.name}' says that {expression_text(tree)} is in [{found[0]}] "
            f"for {where}, which is not so; mend its `unit` or `takes`"
        )
