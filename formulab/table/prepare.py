"""From a table or arrays to a Dataset: the roles of the columns, and the rows that can be used."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS
from formulab.dataset import Dataset, Target
from formulab.errors import TableError

from .columns import Column, data_row, describe_columns, is_named, read_columns
from .limits import MAX_TARGET, MIN_ROWS
from .names import find_name, listing
from .notices import warn
from .suspects import warn_of_suspects

__all__ = ["describe_columns", "from_arrays", "prepare"]


def prepare(
    table: pd.DataFrame,
    target: str | Sequence[str],
    *,
    group: str | None = None,
    ignore: Collection[str] = (),
    weight: str | None = None,
    classify: bool | None = None,
) -> Dataset:
    """The Dataset in which every number column without another role is an input.

    Args:
        ignore: Columns that are no inputs. A prototype may still use those that have no gaps.
        classify: By default, a target of labels or of only 0 and 1 is classified.
    """
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    unused = [*ignore, group] if group else ignore
    columns = read_columns(table, lenient=lambda header: is_named(header, unused))
    wanted = [target] if isinstance(target, str) else target
    names = [find_name(name, columns, "target column") for name in wanted]
    group, weight = (name and find_name(name, columns) for name in (group, weight))
    ignored = {find_name(name, columns) for name in ignore}
    roles = [name for name in (*names, group, weight) if name]
    if not names or len(set(roles)) < len(roles):
        raise TableError(f"the target, the group and the weight must be different columns, not {roles}")
    return _assemble(
        [column for name, column in columns.items() if name not in names],
        [columns[name] for name in names],
        columns[group] if group else None,
        columns[weight] if weight else None,
        ignored | set(roles),
        classify,
    )


def from_arrays(
    X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None, classify: bool = False
) -> Dataset:
    """The Dataset of scikit-learn's arguments. Rows pair up by position; an array's columns are x0, x1..."""
    from .frames import input_frame, one_column, target_columns  # scikit-learn is slow to import.

    columns = read_columns(input_frame(X))
    rows = len(next(iter(columns.values())).values)
    return _assemble(
        list(columns.values()),
        target_columns(y, rows, columns, classify),
        None if groups is None else Column("groups", None, one_column(groups, "groups", rows)),
        None if sample_weight is None else _sample_weight(one_column(sample_weight, "sample_weight", rows)),
        set(),
        classify,
    )


def _sample_weight(values: Array) -> Column:
    return read_columns(pd.DataFrame({"sample_weight": values}))["sample_weight"]


def _assemble(
    columns: list[Column],
    targets: list[Column],
    group: Column | None,
    weight: Column | None,
    no_inputs: set[str],
    classify: bool | None,
) -> Dataset:
    labels, lead = _row_labels(columns, len(targets[0].values))
    numbers = [column for column in columns if column.unit is not None]
    inputs = _filled([column for column in numbers if column.name not in no_inputs])
    keep = _complete_rows([*inputs, *filter(None, (group, weight))], targets, lead)
    weights = _weights(weight, keep)
    keep &= weights > 0
    if (count := int(keep.sum())) < MIN_ROWS:
        raise TableError(
            f"too few rows to predict {listing(repr(target.name) for target in targets)}: {count} "
            f"sample{'s' * (count != 1)} of {len(keep)} can be used, and at least {MIN_ROWS} rows are needed"
        )
    if not inputs:
        raise TableError("the table has no column of numbers to use as an input")
    rows = slice(None) if keep.all() else keep
    whole = [column for column in numbers if not column.gaps[rows].any()]
    codes, group_labels = pd.factorize(group.values[rows]) if group else (None, ())
    data = Dataset(
        columns={column.name: np.ascontiguousarray(column.values[rows]) for column in whole},
        units={column.name: column.unit or DIMENSIONLESS for column in whole},
        inputs=tuple(column.name for column in inputs),
        targets=tuple(_target(column._replace(values=column.values[rows]), classify) for column in targets),
        weights=weights[rows],
        row_labels=labels[rows],
        groups=codes,
        group_labels=tuple(str(_whole(label)) for label in group_labels),
    )
    warn_of_suspects(data, np.flatnonzero(keep))
    return data


def _row_labels(columns: list[Column], rows: int) -> tuple[Array, Array | None]:
    """What each row is called, and the first column of labels, which helps to find a row."""
    texts = [column.values for column in columns if column.unit is None]
    for values in texts:
        if pd.Series(values).nunique() == rows:
            return np.array(list(map(str, values)), dtype=object), values
    return np.array([f"row {row + 1}" for row in range(rows)], dtype=object), texts[0] if texts else None


def _filled(inputs: list[Column]) -> list[Column]:
    empty = [column.name for column in inputs if len(column.values) and column.gaps.all()]
    if empty:
        warn(f"left out for having no values: column {listing(map(repr, empty))}")
    return [column for column in inputs if column.name not in empty]


def _complete_rows(needed: list[Column], targets: list[Column], labels: Array | None) -> Array:
    """The rows that have all of `needed` and some target. The others are counted and named."""
    for target in targets:
        if len(target.values) and target.gaps.all():
            raise TableError(f"the target '{target.name}' has no values, only gaps, NaN or infinity")
    gaps = {column.name: column.gaps for column in needed}
    gaps[" and ".join(target.name for target in targets)] = np.all(
        [target.gaps for target in targets], axis=0
    )
    lacking = np.any(list(gaps.values()), axis=0)
    if lacking.any():
        rows = [
            f"{row + 1}" + (f" ({labels[row]})" if labels is not None and labels[row] else "")
            for row in np.flatnonzero(lacking)
        ]
        counts = [f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any()]
        warn(
            f"left out {len(rows):,} of {len(lacking):,} rows for missing or infinite values in "
            f"{listing(counts)}: data row{'s' * (len(rows) > 1)} {listing(rows)}"
        )
    return ~lacking


def _weights(weight: Column | None, keep: Array) -> Array:
    if weight is None:
        return np.ones(len(keep))
    if weight.unit is None:
        raise TableError(f"the weights '{weight.name}' must be numbers")
    if (negative := keep & (weight.values < 0)).any():
        raise TableError(f"column '{weight.name}', {data_row(int(negative.argmax()))}: a weight is negative")
    if keep.any() and not weight.values[keep].any():
        raise TableError(f"the weights '{weight.name}' are all zero; some weight must be above zero")
    return weight.values


def _whole(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _target(column: Column, classify: bool | None) -> Target:
    name, unit, values = column.name, column.unit, column.values
    present = ~column.gaps
    if classify is None:
        classify = unit is None or (not unit.powers and set(np.unique(values[present])) == {0, 1})
    if not classify:
        if unit is None:
            raise TableError(f"the target '{name}' holds labels, such as '{values[present][0]}', not numbers")
        if present.sum() < MIN_ROWS:
            raise TableError(f"too few rows have the target '{name}': {present.sum()}; {MIN_ROWS} are needed")
        if (size := np.abs(values[present]).max()) and not 1 / MAX_TARGET <= size <= MAX_TARGET:
            raise TableError(
                f"the target '{name}' reaches {size:.3g}, but its largest value must be from "
                f"{1 / MAX_TARGET:g} to {MAX_TARGET:g} in size. Rescale it, or take its logarithm"
            )
        return Target(name, unit, np.where(present, values, np.nan))
    if any(isinstance(label, float) and not label.is_integer() for label in pd.unique(values[present])):
        raise TableError(f"Unknown label type: the target '{name}' is continuous, and has no classes")
    codes, found = pd.factorize(np.where(present, values, np.array(None)), sort=True)
    classes = tuple(label if unit is None else _whole(label) for label in found.tolist())
    if len(classes) < 2:
        raise TableError(f"the target '{name}' has only one class, so there is nothing to tell apart")
    return Target(name, DIMENSIONLESS, codes if present.all() else np.where(present, codes, np.nan), classes)
