"""`formulab predict`: a table with a formula's predictions added."""

from __future__ import annotations

import warnings
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .console import say, waiting
from .options import Model, load_model, option
from .tables import Reading, print_csv

if TYPE_CHECKING:
    import pandas as pd

    from ..formula.domain import Problem
    from ..formula.formula import Formula

_TROUBLES = {
    "missing": "without a prediction, for lack of an input",
    "new": "without a prediction, as their experiment is new",
    "undefined": "without a prediction, as the formula is undefined there",
    "outside": "outside the formula's domain",
}


def predict(
    model: Model,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Has the formula's inputs, in any units.")],
    level: Annotated[float, option("--level", "P", "Of the prediction intervals. Default: 0.9.")] = 0.9,
    *,
    reading: Reading,
) -> None:
    """Print a table as CSV, with a formula's prediction in the last column."""
    from ..table.names import unused
    from ..table.notices import TableWarning

    formula = load_model(model)
    with waiting("Predicting"):
        rows = reading.inputs_of(formula, table)
        problems = formula.check(rows)
        with warnings.catch_warnings():
            # What there is to say of the table has been said, or is among the problems.
            warnings.simplefilter("ignore", TableWarning)
            added = {"remark": _remarks(problems, rows), **_predictions(formula, rows, level)}
    for header, values in added.items():
        # The table may be an earlier output, whose columns are the user's to keep.
        rows = rows.rename(columns={header: unused(f"earlier {header}", set(rows.columns))})
        rows[header] = values
    print_csv(rows)
    for kind, trouble in _TROUBLES.items():
        if found := [problem for problem in problems if problem.kind == kind]:
            count, first = len({problem.row for problem in found}), found[0]
            example = f"Data row {first.row + 1}: {first.message}"
            say(f"Warning: {count:,} of {len(rows):,} rows {trouble}. {example}")


def _remarks(problems: list[Problem], rows: pd.DataFrame) -> list[str]:
    messages = defaultdict(list, {row: [text] for row, text in rows.attrs.get("remarks", {}).items()})
    for problem in problems:
        messages[problem.row].append(problem.message)
    return ["; ".join(messages.get(row, ())) for row in range(len(rows))]


def _predictions(formula: Formula, rows: pd.DataFrame, level: float) -> dict[str, Any]:
    """The new columns by header: probabilities or intervals, and last the predictions."""
    from ..table.headers import join_header

    if formula.classes:
        shares = zip(formula.classes, formula.predict_proba(rows).T, strict=True)
        columns = {f"probability of {label}": share for label, share in shares}
        return columns | {f"predicted {formula.name}": formula.predict(rows)}
    kinds = {"predicted": formula.predict(rows)}
    if formula.calibrations:
        low, high = formula.predict_interval(rows, level)
        kinds = {f"{100 * level:g}% low": low, f"{100 * level:g}% high": high, **kinds}
    return {
        join_header(f"{kind} {output.name}", output.unit): column
        for kind, values in kinds.items()
        for output, column in zip(formula.outputs, values.reshape(len(rows), -1).T, strict=True)
    }
