"""New data as the numbers that a formula's trees read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..table.compositions import read_properties
from ..table.match import has_column, has_names, in_one_shape, match_columns, match_labels
from ..table.names import unused
from .experiments import own_values, positions
from .parts import Equations


class Readings(NamedTuple):
    """The inputs and the own constants, all of one shape.

    Attributes:
        strangers: By its flat position, the label of each row that is of no known experiment. "" is a gap.
    """

    columns: dict[str, Array]
    shape: tuple[int, ...]
    strangers: dict[int, str]


def read(formula: Equations, X: Any) -> Readings:
    experiments = formula.experiments
    if not formula.inputs and not experiments:
        shapes = [np.shape(X[key]) for key in X] if isinstance(X, Mapping) else [(len(X),)]
        return Readings({}, np.broadcast_shapes(*shapes), {})
    if len(formula.properties) == len(formula.inputs) > 0 and _is_text(X):
        X = {formula.composition: np.ravel(X) if np.ndim(X) == 2 else X}
    columns = _properties(formula, X)
    wanted = {column.name: column.unit for column in formula.inputs if column.name not in columns}
    if experiments is None:
        columns = in_one_shape(columns | match_columns(X, wanted))
        return Readings(columns, columns[formula.inputs[0].name].shape, {})

    name = experiments.column
    if has_names(X) and not experiments.unit.powers:
        columns |= match_columns(X, wanted)
        codes, labels = match_labels(X, name)
    else:
        columns |= match_columns(X, {**wanted, name: wanted.get(name, experiments.unit)})
        codes, labels = match_labels({name: columns[name] if name in wanted else columns.pop(name)}, name)
    # The labels' column may be an input too, so they go under another key.
    key = unused(name, columns)
    columns = in_one_shape(columns | {key: codes})
    codes = columns.pop(key)
    at = positions(experiments, labels)[codes]
    strangers = {row: labels[codes.flat[row]] for row in np.flatnonzero(at < 0).tolist()}
    return Readings(columns | own_values(experiments, at), at.shape, strangers)


def _is_text(X: Any) -> bool:
    return not has_names(X) and isinstance(next(np.asarray(X, dtype=object).flat, None), str)


def _properties(formula: Equations, X: Any) -> dict[str, Array]:
    """The inputs that come from chemical formulas, unless `X` gives them as numbers in place of those."""
    keys = dict(formula.properties)
    if not keys or not has_names(X):
        return {}
    if not has_column(X, formula.composition) and all(has_column(X, name) for name in keys):
        return {}
    found = read_properties(X, formula.composition, keys.values())
    return {name: found[key] for name, key in keys.items()}
