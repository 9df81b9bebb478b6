"""The two ways in: from a table, and from an estimator with its arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..formula.formula import Formula
from ..outcome import Progress
from ..settings import Settings
from ..table.names import find_name
from ..table.notices import TableWarning
from ..table.prepare import describe_columns, prepare
from ..table.read import read_table
from ..table.suspects import without_constants
from .result import Discovery
from .study import study

if TYPE_CHECKING:
    from ..estimator import FormulaEstimator


def discover(
    table: pd.DataFrame | str | os.PathLike[str],
    target: str | Sequence[str],
    *,
    group: str | None = None,
    ignore: Collection[str] = (),
    weight: str | None = None,
    classify: bool | None = None,
    compare: Sequence[Formula | str] = (),
    size: int | None = None,
    symbols: Mapping[str, str] | None = None,
    cv: int = 5,
    progress: Progress | None = None,
    **settings: Any,
) -> Discovery:
    """Finds a formula for `target`, with its held-out error, the baselines and prediction intervals.

    Args:
        table: A DataFrame with headers such as `E [eV]`, or the path of a table.
        target: The name of a column of numbers or labels, or several names.
        group: A column whose equal values stay together in every fold.
        ignore: Columns that are no inputs. A prototype may still use them.
        weight: A column of row weights.
        classify: By default, a target of labels or of only 0 and 1 is classified.
        compare: Formulas of your own to score. In a text, a name that is no column is fitted.
        size: Takes the formula of this many terms instead of the recommended one.
        symbols: LaTeX for the names of columns, which is saved with the formula.
        cv: The number of folds. 0 skips the validation.
        progress: Called with the name of a step and the share of it that is done.
        settings: The fields of `Settings`, such as `max_terms`, `loss` and `prototype`. Prototypes and
            terms may be text. Here `max_seconds` bounds all searches together.
    """
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    unused = [*ignore, group] if group else ignore
    with noting_warnings() as notes:
        if not isinstance(table, pd.DataFrame):
            table = read_table(table, ignore=unused)
        data = prepare(table, target, group=group, ignore=ignore, weight=weight, classify=classify)
        job = Settings.for_data(data, **settings)
        data = without_constants(data, keep=job.asked_for)
    readings = describe_columns(table, ignore=unused)
    names = [reading.name for reading in readings]
    if job.prototype:
        names += [*job.prototype.slots, *dict(job.prototype.definitions)]
    symbols = {find_name(name, names): latex for name, latex in (symbols or {}).items()}
    found = study(data, job, cv=cv, size=size, compare=compare, symbols=symbols, progress=progress)
    roles = {"group": group, "weight": weight, "ignore": ", ".join(ignore), "size": size}
    origin = {role: str(value) for role, value in roles.items() if value not in (None, "")}
    return replace(found, notes=(*found.notes, *notes), readings=tuple(readings), origin=origin)


def validate(
    estimator: FormulaEstimator,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    cv: int = 5,
    compare: Sequence[Formula | str] = (),
    progress: Progress | None = None,
) -> Discovery:
    """The formula that `estimator.fit` finds, with the evidence that `discover` adds.

    The estimator need not be fitted, and is not changed.
    """
    data, settings = estimator.job(X, y, groups=groups, sample_weight=sample_weight)
    return study(data, settings, cv=cv, compare=compare, progress=progress)


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Lets warnings pass, and lists those about a table: its report must say which rows were left out."""
    notes: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TableWarning)
            yield notes
    finally:
        for warning in caught:
            warnings.warn(warning.message, stacklevel=4)
            if warning.category is TableWarning:
                text = str(warning.message).rstrip(".")
                notes.append(f"{text[:1].upper()}{text[1:]}.")
