"""New data as the numbers that a formula's trees read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..table.match import has_names, in_one_shape, match_columns, match_labels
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
    wanted, experiments = {column.name: column.unit for column in formula.inputs}, formula.experiments
    if experiments is None:
        if not wanted:
            shapes = [np.shape(X[key]) for key in X] if isinstance(X, Mapping) else [(len(X),)]
            return Readings({}, np.broadcast_shapes(*shapes), {})
        columns = match_columns(X, wanted)
        return Readings(columns, columns[formula.inputs[0].name].shape, {})

    name = experiments.column
    if has_names(X) and not experiments.unit.powers:
        columns = match_columns(X, wanted)
        codes, labels = match_labels(X, name)
    else:
        columns = match_columns(X, {**wanted, name: wanted.get(name, experiments.unit)})
        codes, labels = match_labels({name: columns[name] if name in wanted else columns.pop(name)}, name)
    *values, codes = in_one_shape([*columns.items(), (name, codes)])
    at = positions(experiments, labels)[codes]
    strangers = {row: labels[codes.flat[row]] for row in np.flatnonzero(at < 0).tolist()}
    return Readings(
        dict(zip(columns, values, strict=True)) | own_values(experiments, at), at.shape, strangers
    )
