"""The user's quantities from the fitted constants, with the covariance carried into them to first order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descriptors.operators import Operator
from descriptors.tree import inline, names
from descriptors.units import Unit

from ..dataset import Dataset
from ..errors import FormulabError, PrototypeError
from ..fitting.uncertainty import derivatives
from ..formula.parser import free_names, parse_formula
from ..formula.syntax import read_statements
from ..table.names import unknown_name
from .constants import Constant, Estimate, Estimates


def check_derivations(texts: Sequence[str], data: Dataset, operators: Sequence[Operator] = ()) -> None:
    """Refuses what is wrong whatever the search may find."""
    defined: set[str] = set()
    for text in texts:
        statements = read_statements(text, (), operators)
        for name, *_ in statements:
            if name is None:
                raise PrototypeError(f"give the derived quantity a name, as in 'k = {text.strip()}'")
            if name in defined:
                raise PrototypeError(f"the derived quantity {name!r} is given twice")
            defined.add(name)
        for name in names(*(statement.tree for statement in statements)):
            if name not in defined and name in {*data.columns, *(target.name for target in data.targets)}:
                raise PrototypeError(f"{text!r} uses the column {name!r}, but may use only fitted constants")


def derived(
    texts: Sequence[str], estimates: Estimates, operators: Sequence[Operator] = ()
) -> tuple[tuple[Constant, ...], list[str]]:
    """The quantities, and a note for each text that gives none. A text may use those before it."""
    found: dict[str, Estimate] = {}
    notes = []
    for text in texts:
        try:
            found |= _derive(text, estimates.by_name | found, operators)
        except FormulabError as error:
            notes.append(f"Nothing is derived from {text!r}: {str(error).rstrip('.')}.")
    return tuple(map(_rounded, replace(estimates, by_name=found).listed())), notes


@np.errstate(all="ignore")
def _derive(text: str, known: dict[str, Estimate], operators: Sequence[Operator]) -> dict[str, Estimate]:
    for name in free_names(text, known, operators):
        raise PrototypeError(unknown_name(name, known, "constant"))
    statements = read_statements(text, known, operators)
    stated = {statement.name: statement.unit for statement in statements}
    units = {name: one.unit for name, one in known.items() if name not in stated}
    formula, found = parse_formula(text, units, False, "", {}, operators), {}
    for equation in formula.equations:
        tree = inline(equation.tree, formula.defined)
        used = {name: known[name] for name in names(tree)}
        count = max((len(one.values) for one in used.values()), default=1)
        values, slopes = derivatives(tree, {name: one.values for name, one in used.items()}, [*used], count)
        if not np.isfinite(values).any():
            raise FormulabError(f"{equation.name!r} is undefined at the fitted values")
        pairs = zip(slopes, used.values(), strict=True)
        moves = sum((slope[:, None] * one.moves for slope, one in pairs), np.zeros((count, 1)))
        unit = stated[equation.name] or _simplified(equation.unit)
        found[equation.name] = Estimate(
            equation.unit.convert(values, unit),
            moves * equation.unit.factor_to(unit),
            unit,
            any(one.is_own for one in used.values()),
        )
    return found


def _simplified(unit: Unit) -> Unit:
    """With one symbol for each kind of quantity: m K/cm is K."""
    symbols, simple = [Unit.of(**{symbol: 1}) for symbol, _ in unit.powers], Unit()
    for own, (_, power) in zip(symbols, unit.powers, strict=True):
        simple *= (
            next(first for first in symbols if first is own or (own.dimension and first.is_like(own)))
            ** power
        )
    return simple if simple.is_like(unit) else unit


def _rounded(constant: Constant) -> Constant:
    """To the second digit of its error, but to at least three digits."""
    value, error = constant.value, constant.error
    if not (value and math.isfinite(value)):
        return constant
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2 if error else 12
    return constant._replace(value=float(f"{value:.{min(max(digits, 3), 12)}g}"))
