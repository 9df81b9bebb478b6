"""A column as a Target: numbers, or classes."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from descriptors.arrays import Array
from descriptors.units import DIMENSIONLESS
from formulab.dataset import Target
from formulab.errors import TableError

from .columns import Column
from .limits import MAX_TARGET, MIN_ROWS
from .names import whole

_REAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_COMPLEX = re.compile(rf"\(?[-+−]?{_REAL} ?[-+−] ?(?:{_REAL} ?\*? ?[ijIJ]|[ij] ?\*? ?{_REAL})\)?")


def is_classified(column: Column, classify: bool | None) -> bool:
    """By default, a column of labels or of only 0 and 1 holds classes."""
    if classify is not None:
        return classify
    return column.unit is None or (
        not column.unit.powers and set(np.unique(column.values[~column.gaps])) == {0, 1}
    )


def as_target(column: Column, classify: bool | None, sigma: Array | None = None) -> Target:
    name, unit, values = column.name, column.unit, column.values
    present = ~column.gaps
    if unit is None and (example := next(filter(_is_complex, pd.unique(values[present])), None)):
        raise TableError(
            f"the target '{name}' holds complex numbers, such as {example}. Complex data not supported: "
            "give the real and the imaginary part a column each"
        )
    if is_classified(column, classify):
        return _classes(column, present)
    if unit is None:
        raise TableError(f"the target '{name}' holds labels, such as '{values[present][0]}', not numbers")
    if present.sum() < MIN_ROWS:
        raise TableError(f"too few rows have the target '{name}': {present.sum()}; {MIN_ROWS} are needed")
    if (size := np.abs(values[present]).max()) and not 1 / MAX_TARGET <= size <= MAX_TARGET:
        raise TableError(
            f"the target '{name}' reaches {size:.3g}, but its largest value must be from "
            f"{1 / MAX_TARGET:g} to {MAX_TARGET:g} in size. Rescale it, or take its logarithm"
        )
    return Target(name, unit, np.where(present, values, np.nan), sigma=sigma)


def _is_complex(label: Any) -> bool:
    return isinstance(label, complex) or bool(isinstance(label, str) and _COMPLEX.fullmatch(label))


def _classes(column: Column, present: Array) -> Target:
    name, values = column.name, column.values
    if any(isinstance(label, float) and not label.is_integer() for label in pd.unique(values[present])):
        raise TableError(f"Unknown label type: the target '{name}' is continuous, and has no classes")
    codes, found = pd.factorize(np.where(present, values, np.array(None)), sort=True)
    classes = tuple(label if column.unit is None else whole(label) for label in found.tolist())
    if len(classes) < 2:
        raise TableError(f"the target '{name}' has only one class, so there is nothing to tell apart")
    if 2 * np.count_nonzero(np.bincount(codes[present]) == 1) > present.sum():
        raise TableError(
            f"the target '{name}' has {len(classes):,} different labels in {present.sum():,} rows, such as "
            f"'{classes[0]}'. Labels that do not repeat are no classes, and these are no numbers"
        )
    return Target(name, DIMENSIONLESS, codes if present.all() else np.where(present, codes, np.nan), classes)
