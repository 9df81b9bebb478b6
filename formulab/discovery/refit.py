"""The way in for a formula that is known already: its form, fitted to another table."""

from __future__ import annotations

import os
from dataclasses import replace

import pandas as pd

from ..errors import FormulabError
from ..experiments.refitting import refitted
from ..fitting.error_bars import weighed
from ..fitting.loss import LOSSES
from ..formula.formula import Formula
from ..table.columns import read_columns
from ..table.error_bars import find_error_columns
from ..table.headers import join_header, split_header
from ..table.match import match_columns
from ..table.names import find_name
from ..table.prepare import prepare
from ..table.read import read_table


def refit(
    formula: Formula,
    table: pd.DataFrame | str | os.PathLike[str],
    *,
    loss: str | None = None,
    sigma: str | None = None,
) -> Formula:
    """The same form, with its constants fitted to `table`, which has its inputs and its target in any units.

    If the table lacks some of the formula's experiments, those keep their constants and the shared ones
    stay. Else the intervals are dropped, since they rest on the earlier table.

    Args:
        loss: "absolute" or "relative". By default it is relative if the formula's intervals are.
        sigma: The column of the target's standard deviations.
    """
    if formula.classes or len(formula.outputs) > 1:
        raise FormulabError("only a formula for one target of numbers can be refitted")
    loss = loss or ("relative" if any(one.relative for one in formula.calibrations) else "absolute")
    if loss not in LOSSES:
        raise FormulabError(f"loss must be {' or '.join(LOSSES)}, not {loss!r}")
    per = formula.experiments.column if formula.experiments else None
    table = table if isinstance(table, pd.DataFrame) else read_table(table, ignore=[per] if per else [])
    columns = replace(formula, experiments=None).read(table)[0] | match_columns(
        table, {formula.name: formula.unit}
    )
    units = {part.name: part.unit for part in (*formula.inputs, *formula.outputs)}
    rows = pd.DataFrame({join_header(name, unit): columns[name] for name, unit in units.items()})
    headers = {split_header(header)[0]: header for header in table.columns}
    found = find_error_columns(read_columns(table, lenient=lambda _: True), [formula.name])
    bars = [find_name(sigma, headers)] if sigma else [name for name in found if found[name] == formula.name]
    for name in {*bars, *([find_name(per, headers)] if per else [])} - units.keys():
        rows[headers[name]] = table[headers[name]].to_numpy()
    inputs = [column.name for column in formula.inputs]
    data = prepare(
        rows, formula.name, group=False, per=per or False, inputs=inputs, sigma=sigma, classify=False
    )
    return refitted(formula, weighed(data, LOSSES[loss]), LOSSES[loss])
