"""A user's text as a Formula or as a descriptor."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from descriptors.operators import Operator
from descriptors.tree import Number, inline, names
from descriptors.units import DIMENSIONLESS, Unit

from ..errors import PrototypeError
from ..table.names import unknown_name, unused
from .arithmetic import operands
from .dimensions import Analysis
from .parts import Equation, Equations, Input
from .syntax import read_statements, split_legend

if TYPE_CHECKING:
    from descriptors.tree import Descriptor, Name


def free_names(text: str, known: Collection[str], operators: Iterable[Operator] = ()) -> tuple[str, ...]:
    """The names that `text` uses, but neither defines nor finds among `known`."""
    statements = read_statements(split_legend(text)[0], known, operators)
    given = {*known, *(statement.name for statement in statements)}
    return tuple(name for name in names(*(statement.tree for statement in statements)) if name not in given)


def parse_formula(
    text: str,
    units: Mapping[str, Unit | str] | None,
    empirical: bool,
    target: str,
    ranges: Mapping[str, tuple[float, float]],
    operators: Iterable[Operator],
) -> Equations:
    text, legend = split_legend(text)
    declared = {**(units or {}), **(legend or {})}
    statements = read_statements(text, declared, operators)
    used = names(*(statement.tree for statement in statements))
    bare = unused(target, {*used, *(statement.name or "" for statement in statements)})
    trees = {statement.name or bare: statement.tree for statement in statements}
    declared |= {statement.name or bare: statement.unit for statement in statements if statement.unit}
    read = [name for name in used if name not in trees]
    if units is not None:
        _require_known(read, declared)
    known = {name: Unit.parse(declared[name]) for name in (*read, *trees) if name in declared}
    known = dict.fromkeys(read, DIMENSIONLESS) | known

    definitions = {name: tree for name, tree in trees.items() if name in used}
    analysis = Analysis(definitions, known, "empirical" if empirical or legend else "strict")
    found = {
        name: analysis.require(tree, known.get(name), name)
        for name, tree in trees.items()
        if name not in used
    }
    outputs = [
        Equation(name, analysis.final_unit(unit), analysis.final(tree))
        for name, (tree, unit) in found.items()
    ]
    parts = [Equation(name, analysis.unit(name), analysis.definition(name)) for name in definitions]
    inputs = [Input(name, known[name], *map(float, ranges.get(name, ()))) for name in read]
    sums = [terms for terms in (operands(tree, "+") for tree in trees.values()) if len(terms) > 1]
    count = sum(bool(names(term)) for terms in sums for term in terms)
    return Equations(
        tuple(outputs), tuple(inputs), tuple(map(_with_shown_unit, parts)), max(count, min(len(read), 1))
    )


def _with_shown_unit(definition: Equation) -> Equation:
    """A named number, such as mc2, is no coefficient, and carries its unit."""
    if isinstance(definition.tree, Number):
        return replace(definition, tree=replace(definition.tree, coefficient=False))
    return definition


def _require_known(used: Iterable[str], known: Collection[str]) -> None:
    for name in used:
        if name not in known:
            raise PrototypeError(unknown_name(name, known))


def parse_descriptor(text: str, variables: Iterable[Name], operators: Iterable[Operator] = ()) -> Descriptor:
    """A term such as `sqrt(Ep^2 + Eg^2)`, in the given columns. It is built as a search would build it."""
    from .binding import bound

    columns = {column.name: column for column in variables}
    main, *others = read_statements(text, columns, operators, keep_own=True)
    tree = inline(main.tree, {statement.name or "": statement.tree for statement in others})
    _require_known(names(tree), columns)
    if not names(tree):
        raise PrototypeError(f"the term {text!r} uses no column")
    return bound(tree, columns)
