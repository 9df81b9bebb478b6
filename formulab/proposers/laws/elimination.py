"""Long exact sums, which no greedy step finds, from one generous least-squares fit."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

_DEPENDENT = 1e-8
# The last term of an exact sum divides the error by at least this.
_CLIFF = 300
_LONGEST = 16


def exact_support(columns: Array, target: Array) -> Array:
    """The columns that an exact fit of `target` needs, and those in their span; none without such a fit.

    Columns enter in their order, the cheapest first, up to two for every three rows.
    """
    columns = columns / (np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300)
    first = columns[: 2 * len(target) // 3]
    first = first[np.abs(np.diag(np.linalg.qr(first.T, mode="r"))) > _DEPENDENT]
    triangle = np.asarray(np.linalg.qr(np.vstack([first, target]).T, mode="r"))
    errors = np.sqrt(np.cumsum(np.square(triangle[::-1, -1]))[::-1]) + 1e-13 * np.linalg.norm(target)
    falls = errors[:-1] / errors[1:]
    if not falls.max(initial=0) > _CLIFF:
        return np.zeros(0, int)
    count = int(falls.argmax()) + 1
    inverse = np.linalg.inv(triangle[:count, :count])
    needed = np.abs(inverse @ triangle[:count, -1]) / np.linalg.norm(inverse, axis=1) > errors[count]
    if needed.sum() > _LONGEST:
        return np.zeros(0, int)
    basis = np.linalg.qr(first[:count][needed].T)[0]
    return np.flatnonzero(np.square(columns @ basis).sum(axis=1) > 1 - 1e-12)
