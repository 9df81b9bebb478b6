"""Ways to split the rows, each as an array that numbers its parts from 0, by first appearance."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from descriptors.arrays import Array


def by_value(values: Array) -> Array:
    """Equal values share a part. Each gap is a part of its own."""
    codes = pd.factorize(values)[0]
    return (
        codes if codes.min() >= 0 else pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    )


def count(parts: Array) -> int:
    return int(parts.max()) + 1


def first_rows(parts: Array) -> Array:
    return np.flatnonzero(np.diff(np.maximum.accumulate(parts), prepend=-1))


def by_all(columns: Sequence[Array]) -> Array:
    """Rows share a part if they agree in every column."""
    parts = by_value(columns[0])
    for values in columns[1:]:
        if count(parts) == len(parts):
            break
        parts = by_value(parts * len(parts) + by_value(values))
    return parts


def by_either(one: Array, other: Array) -> Array:
    """The finest split that keeps the parts of both whole."""
    if is_constant_within(one, other):
        return one
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(one)), (one, one[first_rows(other)][other])), shape=(count(one),) * 2)
    return by_value(connected_components(links, directed=False)[1][one])


def is_constant_within(values: Array, parts: Array) -> bool:
    return bool(np.array_equal(values, values[first_rows(parts)][parts]))


def cross(one: Array, other: Array) -> bool:
    """Whether neither split lies within the other, as with the rows and the columns of a grid."""
    return not is_constant_within(one, other) and not is_constant_within(other, one)
