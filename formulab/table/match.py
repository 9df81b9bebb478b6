"""Finds a formula's inputs in new data, by name and in any compatible unit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.symbols import PERCENTAGES
from descriptors.units import Unit
from formulab.errors import DimensionError, TableError

from .headers import join_header, split_brackets, split_header
from .names import tidy, unknown_name


def match_columns(X: Any, wanted: Mapping[str, Unit]) -> dict[str, Array]:
    """The `wanted` columns of `X` in the wanted units, all of one shape, with NaN for gaps.

    `X` is a DataFrame, a mapping of headers to values, or an array with the wanted columns in order.
    A table's header must give the unit that a column needs. A mapping's bare name is in that unit.
    """
    is_table = hasattr(X, "columns") and any(isinstance(header, str) for header in X.columns)
    if not is_table and not isinstance(X, Mapping):
        return _by_position(X, list(wanted))
    keys = list(X.columns if is_table else X)
    matched = {}
    for name, goal in wanted.items():
        key, unit = _find(name, keys)
        values, in_cells = _numbers(X[key], name)
        if unit is None and is_table and goal.powers and not in_cells:
            raise DimensionError(
                f"column '{name}' has no unit; name it '{join_header(name, goal)}' or the like"
            )
        unit = Unit.parse(in_cells) if in_cells and (unit is None or not unit.powers) else unit
        matched[name] = _convert(name, values, unit or goal, goal)
    try:
        return dict(zip(matched, np.broadcast_arrays(*matched.values()), strict=True))
    except ValueError:
        shapes = ", ".join(f"'{name}' {values.shape}" for name, values in matched.items())
        raise TableError(f"the columns differ in length: {shapes}") from None


def _find(name: str, keys: list[Any]) -> tuple[Any, Unit | None]:
    """The key of the column `name`, and its unit if it gives one. Other columns' units are not read."""
    found: list[tuple[Any, Unit | None]] = [(key, None) for key in keys if tidy(key) == tidy(name)]
    for key in keys:
        stem, bracket, _ = split_brackets(tidy(key))
        if bracket and stem == tidy(name) and not (found and bracket == "("):
            read_name, unit = split_header(key)
            found += [(key, unit)] * (read_name == stem)
    if not found:
        raise TableError(unknown_name(name, (split_brackets(tidy(key))[0] for key in keys)))
    if len(found) > 1:
        raise TableError(f"two columns are named '{name}'; rename one")
    return found[0]


def _numbers(cells: Any, name: str) -> tuple[Array, str]:
    values = np.asarray(cells)
    if values.dtype.kind in "biuf":
        return values.astype(float, copy=False), ""
    import pandas as pd

    from .columns import data_row
    from .numbers import to_numbers

    numbers = to_numbers(pd.Series(values.ravel()), name, data_row, required=True)
    assert numbers is not None
    return numbers.values.reshape(values.shape), numbers.suffix


def _convert(name: str, values: Array, unit: Unit, goal: Unit) -> Array:
    if unit == goal:
        return values
    ours, theirs = ({symbol for symbol, _ in side.powers} for side in (goal, unit))
    # Equal dimensions hide a composition between wt% and at%, and a factor of 2 pi between Hz and rad/s.
    other_basis = all(side & {*PERCENTAGES[1:]} for side in (ours, theirs))
    angles = [bool(side & {"rad", "mrad", "deg"}) for side in (ours, theirs)]
    if unit.dimension != goal.dimension or other_basis or (angles[0] != angles[1] and goal.dimension):
        need = f"[{goal}]" if goal.powers else "no unit"
        raise DimensionError(
            f"column '{name}' is in [{unit}], which does not convert to the formula's {need}"
        )
    return unit.convert(values, goal)


def _by_position(X: Any, names: list[str]) -> dict[str, Array]:
    try:
        values = np.asarray(X)
    except ValueError:
        raise TableError("the rows of X differ in length") from None
    if values.ndim == 1 and len(names) == 1:
        values = values[:, None]
    # A formula from an array may use only some of its columns, and their names say which.
    numbered = all(name[:1] == "x" and name[1:].isdecimal() for name in names)
    positions = [int(name[1:]) for name in names] if numbered else list(range(len(names)))
    if values.ndim == 2 and values.shape[1] == len(names) and max(positions, default=0) >= len(names):
        positions = list(range(len(names)))
    elif (
        values.ndim != 2
        or max(positions, default=-1) >= values.shape[1]
        or not (numbered or values.shape[1] == len(names))
    ):
        raise TableError(
            f"X has the shape {values.shape}, but needs rows with the columns {', '.join(names)}"
        )
    return {
        name: _numbers(values[:, position], name)[0] for name, position in zip(names, positions, strict=True)
    }
