"""Warns of inputs that would give a formula that fits well and means nothing."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array
from descriptors.units import Unit
from formulab.dataset import Dataset, Role, Target

from .names import listing
from .notices import warn

_COUNTER = re.compile(
    r"(?i)id|index|idx|row|no\.?|nr\.?|#|unnamed: \d+|(?:sample|run|row)[ _]?(?:id|no\.?|number)"
)
# A copy in another unit, rounded to four digits, is still closer than this to a straight line.
_COPY = 1e-6


def warn_of_suspects(data: Dataset, positions: Array, trusted: Collection[str] = ()) -> None:
    """`positions` are those that the rows had before any was left out."""
    for name in (name for name in data.inputs if name not in trusted):
        values = data.columns[name]
        if not data.units[name].powers and _counts_rows(name, values, positions):
            warn(f"'{name}' looks like a row number; ignore it unless it is a real input")
        for target in data.targets:
            if _is_copy(values, target.values):
                warn(f"'{name}' looks like a copy of the target '{target.name}'; ignore it if it is one")
            elif name.lower() in ("sigma", "σ") and _has_unit_of(target, data.units[name]):
                warn(
                    f"'{name}' is an input; if it holds the errors of '{target.name}', use --sigma or sigma="
                )


def without_constants(data: Dataset, keep: Collection[str] = ()) -> Dataset:
    """No row shows what an input that never changes does, so a formula must not claim to depend on it."""
    constant = [name for name in data.inputs if name not in keep and not np.ptp(data.columns[name])]
    if not 0 < len(constant) < len(data.inputs):
        return data
    warn(f"not used, for having the same value in every row: {listing(map(repr, constant))}")
    roles = data.roles | dict.fromkeys(data.roles.keys() & constant, Role("unused", "the same in every row"))
    return replace(data, inputs=tuple(name for name in data.inputs if name not in constant), roles=roles)


def _has_unit_of(target: Target, unit: Unit) -> bool:
    return not target.classes and target.sigma is None and unit.dimension == target.unit.dimension


def _counts_rows(name: str, values: Array, positions: Array) -> bool:
    if _COUNTER.fullmatch(name):
        return len(np.unique(values)) == len(values) and not np.any(values % 1)
    return values[0] - positions[0] in (0, 1) and bool(np.all(values - positions == values[0] - positions[0]))


def _is_copy(values: Array, target: Array) -> bool:
    """Judged on rows spread over the table, by a measure that one huge value does not rule."""
    step = len(values) // 2000 + 1
    present = np.isfinite(target[::step])
    with np.errstate(all="ignore"):
        x, y = (column[::step][present] for column in (values, target))
        if len(x) < 3:
            return False
        x, y = (column / np.abs(column).max() for column in (x, y))
        same_order = np.all(np.diff(y[np.lexsort((y, x))]) >= 0) or np.all(
            np.diff(y[np.lexsort((-y, x))]) <= 0
        )
        return bool(same_order and 1 - np.corrcoef(x, y)[0, 1] ** 2 < _COPY)
