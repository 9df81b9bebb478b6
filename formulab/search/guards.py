"""Protection against terms that fit the table and fail beside it.

Probes are made-up rows around and beyond the real ones. They need no target: a term that has a pole there,
or runs far out of its range, is a risk whatever the target does.
"""

from __future__ import annotations

import math

import numpy as np

from descriptors.arrays import Array, Columns

import os
P = lambda k, d: float(os.environ.get(k, d))
_BEYOND, _AROUND = 32, 64
# How far a probe lies past an extreme row, as a share of that row's distance from another.
_REACH = P("REACH", 0.6)
# How far a probe lies from its row, in standard deviations of each input.
_SCATTER = P("SCAT", 0.5)
# A term with a pole is taken only if it divides the error by this, as a true law does.
POLE = math.log(3)


def probes(columns: Columns) -> dict[str, Array]:
    """An input of one sign moves by factors, so it keeps that sign. One of few values does not move."""
    if not columns:
        return {}
    random, start = np.random.default_rng(1), origins(columns)
    inner = random.integers(len(next(iter(columns.values()))), size=_BEYOND)
    made = {}
    for name in sorted(columns):
        column = columns[name]
        one_sign = column.min() > 0 or column.max() < 0
        line = np.log(np.abs(column)) if one_sign else column
        steps = np.r_[_REACH * (line[start[:_BEYOND]] - line[inner]), _SCATTER * line.std() * random.normal(size=_AROUND)]
        steps *= len(np.unique(column)) > 2
        made[name] = column[start] * np.exp(steps) if one_sign else column[start] + steps
        made[name] = np.clip(made[name], 0 if column.min() >= 0 else None, 0 if column.max() <= 0 else None)
    return made


def origins(columns: Columns) -> Array:
    """The row that each probe starts from: first the extreme rows, then any."""
    if not columns:
        return np.empty(0, dtype=int)
    table, random = np.array([columns[name] for name in sorted(columns)]), np.random.default_rng(0)
    extremes = random.permutation(np.r_[table.argmin(axis=1), table.argmax(axis=1)])
    return np.r_[np.resize(extremes, _BEYOND), random.integers(table.shape[1], size=_AROUND)]


def risks(probed: Array, rows: int, evidence: float) -> Array:
    """The surcharge on each descriptor, from its values on the rows and then on the probes."""
    values, beside = probed[:, :rows], probed[:, rows:]
    low, high = values.min(axis=1), values.max(axis=1)
    with np.errstate(all="ignore"):
        beyond = np.maximum(beside.max(axis=1, initial=-np.inf) - high, low - beside.min(axis=1, initial=np.inf))
        squares = np.square((values - values.mean(axis=1, keepdims=True)) / (high - low)[:, None])
        in_one_row = np.nan_to_num(squares.max(axis=1) / squares.sum(axis=1))
        spread = np.maximum(1 - in_one_row, 1e-6) / (1 - 1 / rows)
        return np.fmin(P("OV", 1) * np.log(np.maximum(beyond / (high - low), 1)) - 2 * np.log(spread), POLE * evidence)
