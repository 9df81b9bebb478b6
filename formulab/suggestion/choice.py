"""The measurements that would tell most about a formula."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.tree import names

from ..errors import FormulabError, LimitError
from ..formula.experiments import own_values
from ..formula.formula import Formula
from ..formula.survey import Axis, is_logarithmic
from ..table.headers import join_header
from ..table.match import has_column, match_columns
from ..table.read import read_table
from .doubts import Doubts
from .places import candidates, known_axes, ranges, region, stand_ins

MAX_COUNT = 200
# Of more candidates, a seeded sample is weighed.
_MOST_WEIGHED = 50_000


def suggest(
    formula: Formula,
    count: int = 5,
    *,
    over: Any = None,
    among: pd.DataFrame | str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """The inputs that are best measured next, the best first.

    They lie where the formula and its rivals disagree most against the noise, and apart from each other.

    Args:
        over: Where one can measure, as in `{"x": (0, 20)}` or `"x = 0..20"`. By default, an input may go
            beyond its rows by their own range.
        among: A table of candidates. The result is then some of its rows, with all their columns.
    """
    if not isinstance(count, Integral) or count < 1:
        raise FormulabError(f"the count must be a whole number, 1 or more, not {count!r}")
    if count > MAX_COUNT:
        raise LimitError(f"the count is {count}, past the limit of {MAX_COUNT}")
    axes = known_axes(formula)
    if not axes:
        raise FormulabError("this formula has no inputs, so there is nothing to choose")
    given = ranges(axes, over)
    if among is not None:
        table = among if isinstance(among, pd.DataFrame) else read_table(among)
        return table.iloc[_among(formula, axes, table, given, count)]
    if formula.composition:
        raise FormulabError(
            f"the inputs come from the chemical formulas in {formula.composition!r}, so they cannot be set "
            "freely; give a table of candidates with --among"
        )
    return _anywhere(formula, axes, region(axes, given), count)


def _anywhere(formula: Formula, axes: Sequence[Axis], wanted: Sequence[Axis], count: int) -> pd.DataFrame:
    columns = candidates(wanted)
    table = pd.DataFrame({join_header(axis.name, axis.unit): columns[axis.name] for axis in axes})
    if experiments := formula.experiments:
        at = np.random.default_rng(0).integers(len(experiments.labels), size=len(table))
        header = join_header(experiments.column, experiments.unit)
        table[header] = np.array(experiments.labels, dtype=object)[at]
        columns |= own_values(experiments, at)
        if experiments.column in columns:
            columns[experiments.column] = table[header] = table[header].to_numpy(dtype=float)
    return table.iloc[_best(formula, axes, wanted, columns, count)].reset_index(drop=True)


def _among(
    formula: Formula, axes: Sequence[Axis], table: pd.DataFrame, given: dict[str, Any], count: int
) -> Array:
    columns = formula.read(table)[0]
    useful = {*given, *names(*(rival.tree for rival in formula.rivals))}
    more = [axis for axis in axes if axis.name not in columns and (axis.name in useful or not columns)]
    columns |= match_columns(
        table, {axis.name: axis.unit for axis in more if axis.name in given or has_column(table, axis.name)}
    )
    axes = [axis for axis in axes if axis.name in columns]
    fits = np.full(len(table), bool(axes))
    fits &= np.isfinite([*columns.values()]).all(axis=0)
    for name, (low, high) in given.items():
        fits &= (low <= columns[name]) & (columns[name] <= high)
    if not fits.any():
        raise FormulabError(
            "no candidate has all of the formula's inputs" + " within the ranges" * bool(given)
        )
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(fits))[:_MOST_WEIGHED])
    columns = {name: values[rows] for name, values in columns.items()}
    return rows[_best(formula, axes, [_spanning(axis, columns[axis.name]) for axis in axes], columns, count)]


def _spanning(axis: Axis, values: Array) -> Axis:
    values = np.r_[values, axis.low, axis.high]
    return replace(axis, low=np.nanmin(values), high=np.nanmax(values), logarithmic=is_logarithmic(values))


def _best(
    formula: Formula, axes: Sequence[Axis], wanted: Sequence[Axis], columns: dict[str, Array], count: int
) -> list[int]:
    """Each is the point of most doubt, once those before it are measured."""
    seen, repeats = stand_ins(axes)
    known = len(seen[axes[0].name])
    if formula.experiments:
        seen |= own_values(formula.experiments, np.arange(known) % len(formula.experiments.labels))
    doubts = Doubts(
        formula, wanted, {name: np.r_[seen[name], columns[name]] for name in seen}, known, repeats
    )
    is_open, chosen = np.array(doubts.is_defined)[known:], list[int]()
    if not is_open.any():
        raise FormulabError("the formula is undefined at every candidate")
    while len(chosen) < count and is_open.any():
        chosen.append(int(np.argmax(np.where(is_open, (doubts.variances * doubts.worth)[known:], -np.inf))))
        is_open[chosen[-1]] = False
        doubts.measure(known + chosen[-1])
    return chosen
