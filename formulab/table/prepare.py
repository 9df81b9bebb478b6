"""From a table or arrays to a Dataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from descriptors.units import DIMENSIONLESS, Unit
from formulab.chemistry.properties import PROPERTIES
from formulab.dataset import Dataset
from formulab.errors import TableError

from .columns import Column, describe_columns, is_named, read_columns, with_error_columns
from .compositions import read_properties
from .error_bars import standard_deviations
from .names import as_names, find_name, unused
from .notices import warn
from .roles import ROW_NAMES, assign_roles
from .suspects import warn_of_suspects
from .targets import as_target
from .wishes import Wishes

__all__ = ["describe_columns", "from_arrays", "prepare"]


def prepare(
    table: pd.DataFrame,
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
    mentions: str = "",
) -> Dataset:
    """The Dataset in which every number column without another role is an input.

    `discover` explains the arguments, and `Wishes` explains `mentions`.
    """
    texts = [*as_names(ignore), *as_names(group), *as_names(per), *as_names(composition)]
    read = read_columns(table, lenient=lambda header: is_named(header, texts))
    columns = {column.name: column for column in with_error_columns([*read.values()])}
    composition, properties = _add_properties(columns, composition)
    wishes = Wishes(
        targets=_found(_target_names(table, as_names(target), columns), columns, "target column"),
        group=_wish(group, columns),
        per=_wish(per, columns),
        classify=classify,
        weight=find_name(weight, columns) if weight else None,
        sigma=_found(sigma, columns),
        inputs=tuple(dict.fromkeys(_found(inputs, columns))),
        ignore=_found(ignore, columns),
        mentions=mentions,
        composition=composition,
        properties=properties,
    )
    return _assemble(columns, wishes)


def from_arrays(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    per: str | bool | None = None,
    composition: str | None = None,
    sample_weight: Any = None,
    sigma: Any = None,
    inputs: Collection[str] = (),
    classify: bool = False,
    mentions: str = "",
) -> Dataset:
    """The Dataset of scikit-learn's arguments. Rows pair up by position; an array's columns are x0, x1...

    `groups` and `sigma` are arrays, or names of columns of X. `groups=False` takes all rows as independent.
    """
    from .frames import input_frame, one_column, target_columns  # scikit-learn is slow to import.

    texts = [*as_names(per), *as_names(composition)]
    columns = read_columns(input_frame(X), lenient=lambda header: is_named(header, texts))
    rows = len(next(iter(columns.values())).values)
    targets = target_columns(y, rows, columns, classify)
    columns |= {target.name: target for target in targets}
    composition, properties = _add_properties(columns, composition)
    forced = _found(inputs, columns)

    def added(name: str, values: Any, are_numbers: bool = True) -> str:
        """The name under which an argument joins the columns. Numbers may state a unit, as y does."""
        column = Column(name, None, one_column(values, name, rows))
        if are_numbers:
            (column,) = target_columns(values, rows, (), classify=False)
        while name in columns:
            name += "_"
        columns[name] = column._replace(name=name)
        return name

    if not isinstance(groups, str | bool | None):
        groups = added("groups", groups, are_numbers=False)
    wishes = Wishes(
        targets=tuple(target.name for target in targets),
        group=_wish(groups, columns),
        per=_wish(per, columns),
        classify=classify,
        weight=None if sample_weight is None else added("sample_weight", sample_weight),
        sigma=_found(sigma if isinstance(sigma, str | None) else added("sigma", sigma), columns),
        inputs=tuple(dict.fromkeys(forced)),
        mentions=mentions,
        composition=composition,
        properties=properties,
    )
    data = _assemble(columns, wishes)
    # An estimator has no summary in which this would show.
    for name in (name for name, role in data.roles.items() if role == ROW_NAMES):
        warn(f"not used as an input: '{name}' ({ROW_NAMES.reason})")
    return data


def _add_properties(columns: dict[str, Column], composition: str | None) -> tuple[str, dict[str, str]]:
    """Adds those of the chemical formulas. Gives their column's name, and the key of each new column."""
    if not isinstance(name := _wish(composition, columns), str):
        return "", {}
    if columns[name].unit is not None:
        held = "nothing" if columns[name].gaps.all() else "numbers"
        raise TableError(f"column '{name}' holds {held}, where chemical formulas such as SiO2 must stand")
    keys = {}
    for key, values in read_properties({name: columns[name].values}, name).items():
        keys[own := unused(key, columns)] = key
        columns[own] = Column(own, Unit.parse(PROPERTIES[key].unit), values)
    return name, keys


def _found(names: Collection[str] | None, columns: Collection[str], what: str = "column") -> tuple[str, ...]:
    return tuple(find_name(name, columns, what) for name in as_names(names))


def _wish(given: str | bool | None, columns: Collection[str]) -> str | bool | None:
    """A column's name, False for none, or None to have it found."""
    if isinstance(given, str):
        return find_name(given, columns) if given else None
    if not isinstance(given, bool | None):
        raise TableError(f"give the name of one column, or False, not a {type(given).__name__}")
    return False if given is False else None


def _target_names(table: pd.DataFrame, named: list[str], columns: Collection[str]) -> list[str]:
    """A file may say which columns are its targets, and have one name for several of them."""
    declared: Mapping[str, list[str]] = table.attrs.get("targets", {})
    if not named and not declared:
        raise TableError("name the column to predict with --target, or target= in Python")
    return [
        one
        for name in named or declared
        for one in ([name] if name in columns else declared.get(name, [name]))
    ]


def _assemble(columns: Mapping[str, Column], wishes: Wishes) -> Dataset:
    roles, sigma, keep, grouping, split, row_labels = assign_roles(columns, wishes)
    rows = slice(None) if keep.all() else keep
    deviations = {name: standard_deviations(columns[own], columns[name])[rows] for name, own in sigma.items()}
    whole = [
        column
        for name, column in columns.items()
        if column.unit is not None and name not in wishes.targets and not column.gaps[rows].any()
    ]
    data = Dataset(
        columns={column.name: np.ascontiguousarray(column.values[rows]) for column in whole},
        units={column.name: column.unit or DIMENSIONLESS for column in whole},
        inputs=tuple(name for name, role in roles.items() if role.name == "input"),
        targets=tuple(
            as_target(
                columns[name]._replace(values=columns[name].values[rows]),
                wishes.classify,
                deviations.get(name),
            )
            for name in wishes.targets
        ),
        weights=columns[wishes.weight].values[rows] if wishes.weight else np.ones(keep.sum()),
        row_labels=row_labels[rows],
        groups=grouping.groups,
        group_labels=grouping.labels,
        replicates=grouping.replicates,
        roles={name: role for name, role in roles.items() if name not in wishes.properties},
        grouping=grouping.text,
        groups_are_named=isinstance(wishes.group, str),
        experiments=split.experiments,
        experiment_labels=split.labels,
        per=split.column,
        composition=wishes.composition,
        properties=wishes.properties,
    )
    warn_of_suspects(data, np.flatnonzero(keep), trusted=wishes.inputs)
    return data
