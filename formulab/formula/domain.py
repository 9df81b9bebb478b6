"""Which rows a formula should not be trusted on, and why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from descriptors.arrays import Array, Columns

from .experiments import unknown
from .infix import expression_text
from .parts import Equations
from .program import Program
from .reading import Readings

Kind = Literal["missing", "new", "undefined", "outside"]
# A training row that comes back in other units is still inside.
_SLACK = 1e-9
_NO_PROPERTY = "has no value: the chemical formula is missing, or one of its elements lacks that property"


class Problem(NamedTuple):
    """What is wrong with one row. `row` counts from 0, and `term` is an input's name or a part's text."""

    row: int
    kind: Kind
    term: str
    message: str


class _Finding(NamedTuple):
    rows: Array
    kind: Kind
    term: str
    verdict: str
    values: Array | None = None


def problems(formula: Equations, readings: Readings) -> list[Problem]:
    columns, shape, strangers = readings
    found = [
        Problem(
            row,
            kind,
            term,
            f"{term} {verdict}" if values is None else f"{term} = {values[row]:.6g} {verdict}",
        )
        for rows, kind, term, verdict, values in _findings(formula, columns, shape)
        for row in np.flatnonzero(rows).tolist()
    ]
    if experiments := formula.experiments:
        name, own = experiments.column, {constant.name for constant in experiments.constants}
        found = [problem for problem in found if problem.kind != "missing" or problem.term not in own]
        found += [
            Problem(row, "new", name, unknown(experiments, [label]))
            if label
            else Problem(row, "missing", name, f"{name} has no value")
            for row, label in strangers.items()
        ]
    return sorted(dict.fromkeys(found), key=lambda problem: problem.row)


def inside(formula: Equations, columns: Columns, shape: tuple[int, ...]) -> Array:
    sound = np.ones(shape, dtype=bool).ravel()
    for finding in _findings(formula, columns, shape):
        sound &= ~finding.rows
    return sound.reshape(shape)


def _findings(formula: Equations, columns: Columns, shape: tuple[int, ...]) -> Iterator[_Finding]:
    """Causes come before their effects, and a row is not blamed again for an effect."""
    columns = {name: np.ravel(values) for name, values in columns.items()}
    blamed = np.zeros(shape, dtype=bool).ravel()
    for name, values in columns.items():
        yield _Finding(
            np.isnan(values), "missing", name, _NO_PROPERTY if name in formula.meanings else "has no value"
        )
        yield _Finding(np.isinf(values), "undefined", name, "is infinite")
        blamed |= ~np.isfinite(values)

    undefined = np.isnan(formula.program.tabulate(columns, blamed.shape)).any(axis=0) & ~blamed
    if undefined.any():
        registers = formula.program.run(columns)
        for step in formula.program.steps:
            rows = undefined & ~blamed & ~np.isfinite(registers[step.register])
            if rows.any():
                yield _Finding(rows, "undefined", expression_text(step.node), "is undefined")
                blamed |= rows

    for column in formula.inputs:
        if column.low is not None and column.high is not None:
            unit = f" {column.unit}" if column.unit.powers else ""
            finding = _outside(column.name, columns[column.name], column.low, column.high, unit)
            yield finding
            blamed |= finding.rows

    # Inputs that are each in range can still make a term that is far from any it was fitted on.
    terms = Program([term.tree for term in formula.term_ranges], formula.defined).tabulate(
        columns, blamed.shape
    )
    for term, values in zip(formula.term_ranges, terms, strict=True):
        finding = _outside(expression_text(term.tree), values, term.low, term.high, "")
        yield finding._replace(rows=finding.rows & ~blamed)


def _outside(term: str, values: Array, low: float, high: float, unit: str) -> _Finding:
    rows = (values < low - _SLACK * abs(low)) | (values > high + _SLACK * abs(high))
    return _Finding(rows, "outside", term, f"is outside its range, {low:.6g} to {high:.6g}{unit}", values)
