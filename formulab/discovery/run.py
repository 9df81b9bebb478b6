"""The two ways in: from a table, and from an estimator with its arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..formula.formula import Formula
from ..job import mentions, per_column, with_settings, with_sources
from ..outcome import Progress
from ..table.names import as_names, find_name
from ..table.notices import TableWarning
from ..table.prepare import describe_columns, prepare
from ..table.read import read_table
from .result import Discovery
from .study import study

if TYPE_CHECKING:
    from ..estimator import FormulaEstimator


def discover(
    table: pd.DataFrame | str | os.PathLike[str],
    target: str | Sequence[str] | None = None,
    *,
    group: str | bool | None = None,
    per: str | bool | None = None,
    composition: str | None = None,
    ignore: Collection[str] = (),
    inputs: Collection[str] = (),
    weight: str | None = None,
    sigma: str | Sequence[str] | None = None,
    classify: bool | None = None,
    compare: Sequence[Formula | str] = (),
    derive: Sequence[str] = (),
    size: int | None = None,
    symbols: Mapping[str, str] | None = None,
    cv: int = 5,
    progress: Progress | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    **settings: Any,
) -> Discovery:
    """Finds a formula for `target`, with its held-out error, the baselines and prediction intervals.

    Args:
        table: A DataFrame with headers such as `E [eV]`, or the path of a table.
        target: The name of a column of numbers or labels, or several names. A SISSO table names its own.
        group: A column whose equal values stay together in every fold. By default, the rows that belong
            together are found. False takes all rows as independent.
        per: A column whose labels are experiments, which share the form but may have their own constants.
            By default, a column of a few repeated labels is. False takes none.
        composition: A column of chemical formulas, whose properties become inputs.
        ignore: Columns that are no inputs. A prototype may still use them.
        inputs: Columns that are inputs, whatever their names or their gaps suggest.
        weight: A column of row weights.
        sigma: The column of the target's standard deviations, or one for each target.
        classify: By default, a target of labels or of only 0 and 1 is classified.
        compare: Formulas of your own to score. In a text, a name that is no column is fitted.
        derive: Quantities to compute from the fitted constants, with errors, as in `T = 1.4388 [cm K]/b`.
        size: Takes the formula of this many terms instead of the recommended one.
        symbols: LaTeX for the names of columns, which is saved with the formula.
        cv: The number of folds. 0 skips the validation.
        progress: Called with the name of a step and the share of it that is done.
        meanwhile: Called once, while other processes validate.
        settings: The fields of `Settings`, such as `loss`, `prototype`, `require` and `over`. Prototypes and
            terms may be text. Here `max_seconds` bounds all searches together.
    """
    per = per_column(per, settings)
    unused = [*as_names(ignore), *as_names(group), *as_names(per), *as_names(composition)]
    roles: dict[str, Any] = {
        "group": group,
        "per": per,
        "composition": composition,
        "weight": weight,
        "sigma": sigma,
        "inputs": inputs,
        "ignore": ignore,
    }
    with noting_warnings() as notes:
        if not isinstance(table, pd.DataFrame):
            table = read_table(table, ignore=unused)
        data = prepare(table, target, classify=classify, mentions=mentions(settings, compare), **roles)
        data, job = with_settings(data, settings, inputs)
    readings = describe_columns(table, ignore=unused)
    names = [reading.name for reading in readings]
    names += data.properties
    if job.prototype:
        names += [*job.prototype.slots, *dict(job.prototype.definitions)]
    symbols = {find_name(name, names): latex for name, latex in (symbols or {}).items()}
    found = study(
        data,
        job,
        cv=cv,
        size=size,
        compare=compare,
        symbols=symbols,
        progress=progress,
        meanwhile=meanwhile,
        derive=as_names(derive),
    )
    origin = {role: ", ".join(names) for role, wish in roles.items() if (names := as_names(wish))}
    origin |= {role: "False" for role, wish in roles.items() if wish is False}
    origin |= {} if size is None else {"size": str(size)}
    return replace(_finished(found, notes), readings=tuple(readings), origin=origin)


def validate(
    estimator: FormulaEstimator,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    sigma: Any = None,
    cv: int = 5,
    per: str | bool | None = None,
    compare: Sequence[Formula | str] = (),
    derive: Sequence[str] = (),
    progress: Progress | None = None,
) -> Discovery:
    """The formula that `estimator.fit` finds, with the evidence that `discover` adds.

    The estimator need not be fitted, and is not changed. `groups` and `sigma` are as in `fit`.
    `per` overrides the estimator's own.
    """
    if per is not None:
        estimator = copy(estimator).set_params(per=per)
    with noting_warnings() as notes:
        data, settings = estimator.job(X, y, groups, sample_weight, sigma)
    found = study(data, settings, cv=cv, compare=compare, progress=progress, derive=as_names(derive))
    return _finished(found, notes)


def _finished(found: Discovery, notes: Sequence[str]) -> Discovery:
    """With what only the reading of the table knows."""
    data = found.data
    sizes = {n: size._replace(formula=with_sources(size.formula, data)) for n, size in found.sizes.items()}
    rivals = tuple((weight, with_sources(one, data)) for weight, one in found.rivals)
    formula = with_sources(found.formula, data)
    return replace(found, formula=formula, rivals=rivals, sizes=sizes, notes=(*found.notes, *notes))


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
