"""Finds a formula's inputs in new data, by name and in any compatible unit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.units import Unit
from formulab.errors import DimensionError, TableError, UnitError

from .headers import column_unit, join_header, split_brackets, split_header
from .names import label_text, tidy, unknown_name
from .notices import warn
from .quantities import as_rows, unpack

_TIME = (("[time]", 1),)


def match_columns(X: Any, wanted: Mapping[str, Unit]) -> dict[str, Array]:
    """The `wanted` columns of `X` in the wanted units, all of one shape, with NaN for gaps.

    `X` is a DataFrame, a mapping of headers to values, or an array with the wanted columns in order.
    A table's header must give the unit that a column needs. A mapping's bare name is in that unit.
    A pint quantity is in its own unit, and a masked value is a gap.
    """
    if not has_names(X):
        return _by_position(X, wanted)
    is_table, keys = not isinstance(X, Mapping), _keys(X)
    matched, spelt = {}, as_spelt(keys, wanted)
    for name, goal in wanted.items():
        if durations := _durations(X, name, goal):
            matched[name] = converted(name, *durations, goal)
            continue
        key, unit = _find(name, keys, spelt)
        cells, carried = unpack(X[key], name)
        values, in_cells = _numbers(cells, name)
        if carried is not None:
            unit = carried
        elif in_cells and (unit is None or not unit.powers):
            unit = Unit.parse(in_cells)
        elif unit is None and is_table and goal.powers:
            raise DimensionError(
                f"column '{name}' has no unit; name it '{join_header(name, goal)}' or the like"
            )
        matched[name] = converted(name, values, unit or goal, goal)
    return in_one_shape(matched)


def match_labels(X: Any, name: str) -> tuple[Array, list[str]]:
    """The column `name` of a DataFrame or a mapping, as positions in a list of texts. A gap is ""."""
    import pandas as pd

    cells = np.asarray(X[_find(name, _keys(X), {})[0]], dtype=object)
    codes, distinct = pd.factorize(cells.ravel())
    return codes.reshape(cells.shape), [*map(label_text, distinct), ""]


def has_names(X: Any) -> bool:
    """Whether the columns of `X` go by their names, and not by their positions."""
    return isinstance(X, Mapping) or any(isinstance(header, str) for header in getattr(X, "columns", ()))


def has_column(X: Any, name: str) -> bool:
    return has_names(X) and any(tidy(name) in (tidy(key), split_brackets(tidy(key))[0]) for key in _keys(X))


def _keys(X: Any) -> list[Any]:
    return list(X if isinstance(X, Mapping) else X.columns)


def in_one_shape(columns: Mapping[str, Array]) -> dict[str, Array]:
    try:
        return dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))
    except ValueError:
        shapes = ", ".join(f"'{name}' {values.shape}" for name, values in columns.items())
        raise TableError(f"the columns differ in length: {shapes}") from None


def as_spelt(headers: Iterable[Any], wanted: Mapping[str, Unit]) -> dict[Any, Unit]:
    """The headers that spell just the wanted unit, though they would be refused or read otherwise.

    A saved formula may hold such a reading, `t/Ha` as t/hartree, and must still take its own table.
    """
    found = {}
    for header in headers:
        name, bracket, text = split_brackets(tidy(header))
        goal = wanted.get(name) if bracket else None
        if goal and _means(name, text, goal, literal=True) and not _means(name, text, goal, literal=False):
            warn(f"column '{name}': '{text}' is taken to be the formula's own unit, [{goal}]")
            found[header] = goal
    return found


def _means(name: str, text: str, unit: Unit, literal: bool) -> bool:
    try:
        reading = Unit.parse(text, literal=True) if literal else column_unit(name, text)
        return reading == unit or (not literal and reading.factor_to(unit) == 1)
    except (UnitError, DimensionError):
        return False


def _find(name: str, keys: list[Any], spelt: Mapping[Any, Unit]) -> tuple[Any, Unit | None]:
    """The key of the column `name`, and its unit if it gives one. Other columns' units are not read."""
    found: list[tuple[Any, Unit | None]] = [(key, None) for key in keys if tidy(key) == tidy(name)]
    for key in keys:
        stem, bracket, _ = split_brackets(tidy(key))
        if bracket and stem == tidy(name) and not (found and bracket == "("):
            read_name, unit = (stem, spelt[key]) if key in spelt else split_header(key)
            found += [(key, unit)] * (read_name == stem)
    if not found:
        raise TableError(unknown_name(name, (split_brackets(tidy(key))[0] for key in keys)))
    if len(found) > 1:
        raise TableError(f"two columns are named '{name}'; rename one")
    return found[0]


def _durations(X: Any, name: str, goal: Unit) -> tuple[Array, Unit] | None:
    """The column `name` with its unit, if it holds timedeltas or text such as `1:02:30`."""
    keys = [key for key in _keys(X) if split_brackets(tidy(key))[0] == tidy(name)]
    if len(keys) != 1 or (cells := np.asarray(unpack(X[keys[0]], name)[0])).dtype.kind not in "mOU":
        return None
    # Only now, since a dimension loads pint.
    if goal.dimension != _TIME:
        return None
    import pandas as pd

    from .durations import read_durations

    found = read_durations(tidy(keys[0]), pd.Series(cells.ravel()), None)
    return found and (found[2].reshape(cells.shape), found[1])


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


def converted(name: str, values: Array, unit: Unit, goal: Unit) -> Array:
    """The readings of the column `name` in the unit `goal`."""
    if unit == goal:
        return values
    need = f"[{goal}]" if goal.powers else "no unit"
    refusal = f"column '{name}' is in [{unit}], which does not convert to the formula's {need}"
    angles = [side.rotation.get("radian", 0) + side.rotation.get("turn", 0) for side in (unit, goal)]
    # A rate in 1/s may count turns or radians.
    is_open = angles[0] != angles[1] and "radian" in unit.rotation | goal.rotation and goal.dimension
    if unit.dimension != goal.dimension or is_open:
        raise DimensionError(refusal)
    try:
        return unit.convert(values, goal)
    except DimensionError as error:
        raise DimensionError(f"{refusal}: {str(error).rpartition(': ')[2]}") from None


def _by_position(X: Any, wanted: Mapping[str, Unit]) -> dict[str, Array]:
    names = list(wanted)
    cells, unit = unpack(X, "X")
    try:
        values = as_rows(cells)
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
    matched = {}
    for (name, goal), position in zip(wanted.items(), positions, strict=True):
        column, carried = unpack(values[:, position], name)
        matched[name] = converted(name, _numbers(column, name)[0], unit or carried or goal, goal)
    return matched
