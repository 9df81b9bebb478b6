"""Gives each column its role, before any search. What the user names overrides what is found."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from formulab.dataset import Role
from formulab.errors import TableError

from .columns import Column
from .compositions import holds_formulas, redundant
from .error_bars import find_error_columns, is_deviation
from .experiments import Split
from .gaps import sparse_inputs, usable_rows
from .groups import Grouping
from .names import as_names, listing
from .notices import warn
from .structure import find_structure
from .wishes import Wishes

# Whole numbers under such a name may be labels.
_NUMBERING = re.compile(
    r"(?i)(?:.*[ _])?id|(?:sample|specimen|subject|patient|material|run|batch|lot|series|experiment|trial"
    r"|rep|replicate)[ _]?(?:id|no\.?|nr\.?|number|#)?"
)
_NEEDED = ("input", "group", "per", "composition", "weight")
ROW_NAMES = Role("unused", "it names the rows")


class Casting(NamedTuple):
    """Each column's role, and what follows from the roles.

    Attributes:
        sigma: For each target that has one, its column of standard deviations.
        keep: Which rows can be used.
        grouping: Of the rows that are kept.
        split: Those rows' experiments.
        row_labels: Of all rows.
    """

    roles: dict[str, Role]
    sigma: dict[str, str]
    keep: Array
    grouping: Grouping
    split: Split
    row_labels: Array


def assign_roles(columns: Mapping[str, Column], wishes: Wishes) -> Casting:
    """Each step decides on the columns that those before it left open. What is left out gets a warning."""
    named = _as_wished(columns, wishes)
    errors = find_error_columns(columns, wishes.targets)
    _check_weight(columns, wishes, errors)
    errors = {name: owner for name, owner in errors.items() if name not in named}
    sigma = _sigma_columns(columns, wishes, errors)
    roles = named | {
        name: Role("sigma" if name in sigma.values() else "unused", f"the errors of '{owner}'")
        for name, owner in errors.items()
    }
    texts = [
        column for column in columns.values() if column.unit is None and column.name not in wishes.targets
    ]
    labels = [column for column in texts if column.name not in roles]
    numbers = [column for column in columns.values() if column.unit is not None and column.name not in roles]

    targets = [columns[name] for name in wishes.targets]
    needed = [columns[name] for name, role in named.items() if role.name in _NEEDED]
    spared = [column for column in numbers if _is_mentioned(column.name, wishes.mentions)]
    roles |= sparse_inputs([*numbers, *map(columns.__getitem__, wishes.inputs)], needed + spared, targets)
    numbers = [column for column in numbers if column.name not in roles]
    row_labels, naming = _row_labels(texts, len(targets[0].values))
    weight = columns[wishes.weight] if wishes.weight else None
    # A property is blamed only for gaps of its own, and not for those of the chemical formulas.
    blamed = [
        column
        for column in numbers
        if column.name not in wishes.properties or column.gaps.sum() > columns[wishes.composition].gaps.sum()
    ]
    keep = usable_rows([*blamed, *needed], targets, weight, naming or next(iter(texts), None))
    inputs = [*numbers, *map(columns.__getitem__, wishes.inputs)]
    if not inputs:
        left_out = _left_out(roles, named) or "the others have another role, or hold labels"
        for column in (column for column in labels if holds_formulas(column.values)):
            left_out = (
                f"if '{column.name}' holds chemical formulas, name it with --composition (composition=)"
            )
        raise TableError(f"the table has no column of numbers to use as an input: {left_out}")

    numbering = [column for column in numbers if _is_numbering(column)]
    numbering = numbering if len(numbering) < len(inputs) else []
    grouping, split = find_structure(columns, wishes, inputs, [*labels, *numbering], keep)
    roles |= {column.name: Role("input") for column in numbers}
    roles |= {
        column.name: ROW_NAMES
        if column is naming
        else Role("unused", "labels, not taken as groups or experiments")
        for column in labels
    }
    roles |= {grouping.column: Role("group")} if grouping.column and grouping.column not in named else {}
    roles |= {split.column: Role("category")} if split.column and not wishes.per else {}
    if left_out := _left_out(roles, named):
        warn(f"not used as inputs: {left_out}")
    return Casting({name: roles[name] for name in columns}, sigma, keep, grouping, split, row_labels)


def _as_wished(columns: Mapping[str, Column], wishes: Wishes) -> dict[str, Role]:
    single = {"group": wishes.group, "per": wishes.per, "weight": wishes.weight}
    wished = {"target": wishes.targets, **{role: as_names(name) for role, name in single.items()}}
    roles: dict[str, Role] = {}
    for role, names in {**wished, "sigma": wishes.sigma, "input": wishes.inputs}.items():
        for name in names:
            if name in roles:
                raise TableError(
                    f"'{name}' is named as {roles[name].name} and as {role}, which must be different columns"
                )
            roles[name] = Role(role)
    for name in wishes.inputs:
        if name in wishes.ignore:
            raise TableError(f"'{name}' is named as an input, and also to be ignored")
        if columns[name].unit is None:
            raise TableError(f"'{name}' holds labels, and only a column of numbers can be an input")
    if name := wishes.composition:
        # The rows of one compound may well be a group or an experiment too.
        if name in roles and name not in (wishes.group, wishes.per):
            raise TableError(f"'{name}' is named as {roles[name].name}, and as the chemical formulas")
        roles[name] = Role("composition")
    idle = redundant({name: columns[name].values for name in wishes.properties})
    return dict.fromkeys([*wishes.ignore, *idle], Role("unused", "ignored")) | roles


def _check_weight(columns: Mapping[str, Column], wishes: Wishes, errors: Mapping[str, str]) -> None:
    """Errors taken for weights would let the worst rows count the most."""
    unit = columns[wishes.weight].unit if wishes.weight else None
    for name in wishes.targets if unit else ():
        own = columns[name].unit
        alike = unit and own and unit.powers and own.powers and unit.dimension == own.dimension
        if alike or errors.get(wishes.weight or "") == name:
            cause = "have the unit" if alike else "are named like the errors"
            raise TableError(
                f"the weights '{wishes.weight}' {cause} of the target '{name}', but a larger weight "
                "counts for more. Name errors with --sigma (sigma= in Python), or weigh by 1/error^2"
            )


def _sigma_columns(
    columns: Mapping[str, Column], wishes: Wishes, errors: Mapping[str, str]
) -> dict[str, str]:
    if wishes.sigma:
        if len(wishes.sigma) != len(wishes.targets):
            raise TableError(
                f"name one column of errors for each target, in order: {listing(wishes.targets)}"
            )
        return dict(zip(wishes.targets, wishes.sigma, strict=True))
    found = {}
    for target in wishes.targets:
        own = [name for name in errors if errors[name] == target]
        own = [name for name in own if is_deviation(columns[name], columns[target])]
        if len(own) == 1:
            found[target] = own[0]
    return found


def _is_mentioned(name: str, text: str) -> bool:
    return bool(text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _is_numbering(column: Column) -> bool:
    plain = column.unit is not None and not column.unit.powers and _NUMBERING.fullmatch(column.name)
    return bool(plain) and not np.any(column.values[~column.gaps] % 1)


def _row_labels(texts: list[Column], rows: int) -> tuple[Array, Column | None]:
    """What each row is called, and the column that says so, if one does."""
    for column in texts:
        if not column.gaps.any() and len(set(column.values)) == rows:
            return np.array(list(map(str, column.values)), dtype=object), column
    return np.array([f"row {row + 1}" for row in range(rows)], dtype=object), None


def _left_out(roles: Mapping[str, Role], named: Collection[str]) -> str:
    """The columns that the user may have meant as inputs, and why they are none."""
    return listing(
        f"'{name}' ({role.reason})"
        for name, role in roles.items()
        if name not in named and role.reason and role != ROW_NAMES
    )
