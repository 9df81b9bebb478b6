"""Operators on many operands at once. Values are on a table's rows, and then on any probes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .arrays import Array, Columns
from .operators import ADD, DISTANCE, DIVIDE, SUBTRACT, Operator
from .tree import Call, Descriptor


def has_one_sign(values: Array) -> Array:
    """For each row of values, whether all are positive or all negative."""
    return (values.min(axis=-1) > 0) | (values.max(axis=-1) < 0)


def applied(operator: Operator, arguments: Sequence[Array], rows: int) -> Array:
    """The results for converted arguments of shape (candidates, values). A pole makes the probes NaN."""
    values = np.asarray(operator.evaluate(*arguments), dtype=float)
    if operator in (ADD, SUBTRACT, DISTANCE):
        # What cancels is zero, whatever rounding the conversion of units left.
        values[np.abs(values) < 1e-13 * np.abs(arguments[0])] = 0
    elif values.shape[1] > rows and (operator is DIVIDE or (operator.exponent or 0) < 0):
        values[~has_one_sign(arguments[-1]), rows:] = np.nan
    return values


def probed(descriptor: Descriptor, columns: Columns, rows: int, width: int) -> Array:
    """The values of one descriptor, with its poles marked as `applied` marks them."""
    if not isinstance(descriptor, Call):
        return descriptor.evaluate(columns) + np.zeros(width)
    arguments = [probed(argument, columns, rows, width)[None] for argument in descriptor.arguments]
    return applied(descriptor.operator, descriptor.converted(arguments), rows)[0]


def better_swapped(operator: Operator, arguments: Sequence[Array], values: Array) -> Array:
    """Which results turn mostly positive when the arguments swap, as b - a may, so that roots exist."""
    if not operator.symmetric or operator is ADD:
        return np.empty(0, dtype=int)
    with np.errstate(all="ignore"):
        negative = np.flatnonzero(values.sum(axis=1) < 0)
        swapped = operator.evaluate(*(side[negative, : values.shape[1]] for side in arguments[::-1]))
        return negative[swapped.sum(axis=1) > 0]
