"""Protection against terms that fit the table and fail beside it.

Probes are made-up rows between and a little beyond the real ones. They need no target: a term that has a
pole there, or runs far out of its range, is a risk whatever the target does.
"""

from __future__ import annotations

import math

import numpy as np

from descriptors.arrays import Array, Columns

_PROBES = 96
_REACH = 0.2
# A term with a pole is taken only if it divides the error by this, as a true law does.
POLE = math.log(3)


def probes(columns: Columns) -> dict[str, Array]:
    """Rows on the lines through pairs of real rows, so that linear ties between the inputs still hold."""
    if not columns:
        return {}
    table = np.array([columns[name] for name in sorted(columns)])
    random = np.random.default_rng(0)
    # Rows are drawn by rank, so that their order changes nothing.
    table = table[:, np.lexsort(table)]
    edges = np.r_[table.argmin(axis=1), table.argmax(axis=1)][: _PROBES // 2]
    start = np.r_[edges, random.integers(table.shape[1], size=_PROBES - len(edges))]
    along = np.r_[np.full(len(edges), -_REACH), random.uniform(-_REACH, 0.5, _PROBES - len(edges))]
    origin, step = table[:, start], table[:, random.integers(table.shape[1], size=_PROBES)] - table[:, start]
    # No input leaves its side of zero: a step back ends before it has used up a third of the way there.
    keeps_sign = ((table.min(axis=1) >= 0) | (table.max(axis=1) <= 0))[:, None]
    with np.errstate(all="ignore"):
        room = np.where(keeps_sign & (origin * step > 0), origin / step / 3, np.inf)
    made = origin + np.maximum(along, -room.min(axis=0)) * step
    made = np.where(keeps_sign & (made * table.sum(axis=1, keepdims=True) < 0), 0, made)
    return dict(zip(sorted(columns), made, strict=True))


def risks(probed: Array, rows: int, evidence: float) -> Array:
    """The surcharge on each descriptor, from its values on the rows and then on the probes."""
    values, beside = probed[:, :rows], probed[:, rows:]
    low, high = values.min(axis=1), values.max(axis=1)
    with np.errstate(all="ignore"):
        overshoot = np.maximum(beside.max(axis=1) - high, low - beside.min(axis=1)) / (high - low)
        squares = np.square((values - values.mean(axis=1, keepdims=True)) / (high - low)[:, None])
        one_row = np.nan_to_num(squares.max(axis=1) / squares.sum(axis=1))
        wild = 2 * np.log(np.maximum(overshoot, 1)) - 2 * np.log(
            np.maximum(1 - one_row, 1e-6) / (1 - 1 / rows)
        )
    return np.fmin(wild, POLE * evidence)
