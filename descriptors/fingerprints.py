"""Finding rows of values that are the same up to a factor, without comparing every pair."""

from functools import lru_cache

import numpy as np

from .arrays import Array

# Far above the rounding of a few operators, far below a difference that data could show.
TOLERANCE = 1e-10
# Past these magnitudes, sums of squares leave the range of a float.
_LARGEST, _SMALLEST = 1e150, 1e-150


def undefined_and_constant(values: Array) -> tuple[Array, Array]:
    """For each row of values: whether one of them is undefined, and else whether all are the same."""
    high, low = values.max(axis=1), values.min(axis=1)
    size = np.maximum(np.abs(high), np.abs(low))
    undefined = ~(size < _LARGEST)
    with np.errstate(all="ignore"):
        return undefined, ~undefined & ((high - low <= TOLERANCE * size) | (size < _SMALLEST))


@lru_cache(maxsize=8)
def _directions(length: int) -> Array:
    return np.random.default_rng(0).standard_normal((length, 2))


def fingerprints(values: Array) -> Array:
    """Two numbers for each row of values, the same for rows that differ only by a factor."""
    with np.errstate(all="ignore"):
        norms = np.sqrt(np.einsum("ij,ij->i", values, values))
        return np.abs(values @ _directions(values.shape[1])) / norms[:, None]


def first_alike(prints: Array) -> Array:
    """For each fingerprint, the position of the first that equals it."""
    if not len(prints):
        return np.empty(0, dtype=int)
    order = np.argsort(prints[:, 0])
    same = (np.abs(np.diff(prints[order], axis=0)) < TOLERANCE).all(axis=1)
    starts = np.r_[True, ~same]
    first = np.empty(len(prints), dtype=int)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return first
