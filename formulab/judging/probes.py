"""Protection against terms that fit the table and fail beside it.

Probes are made-up rows around and beyond the real ones. They need no target: a term that has a pole there,
or runs far out of its range, is a risk whatever the target does.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import ndtri

from descriptors.arrays import Array, Columns

from ..dataset import Dataset
from ..fitting.loss import observed
from ..tuning import TUNING

_BEYOND, _AROUND = 40, 88
# In normal scores: what extreme rows are multiplied by, how far the others move, and the end of the tails.
_STRETCH, _SCATTER, _FARTHEST = 2.0, 0.75, 3.0
_ALONE = 0.5
# How far the far probes lie beyond an input's range, and how far a prediction may then lie, in ranges.
_FAR, _TOLERATED = 0.15, 100.0
_UNEVEN = 0.25
POLE = math.log(TUNING.pole)


def probes(columns: Columns) -> dict[str, Array]:
    """Rows moved along each input's own distribution: far in a long tail, hardly at all at a sharp end."""
    if not columns:
        return {}
    random, start = np.random.default_rng(1), origins(columns)
    stretch = np.repeat([_STRETCH, 1], [_BEYOND, _AROUND])
    scatter = np.repeat([0.2, _SCATTER], [_BEYOND, _AROUND])
    # Most of a move is the difference of two real rows, so that inputs which go together move together.
    first, second = random.integers(len(next(iter(columns.values()))), size=(2, len(start)))
    made = {}
    for name in sorted(columns):
        levels, positions = np.unique(columns[name], return_inverse=True)
        scores = ndtri((np.arange(len(levels)) + 0.5) / len(levels))
        together = (scores[positions[first]] - scores[positions[second]]) * math.sqrt((1 - _ALONE**2) / 2)
        moved = scores[positions[start]] * stretch + scatter * (
            together + _ALONE * random.normal(size=len(start))
        )
        made[name] = _at_scores(moved, scores, levels) if len(levels) > 2 else columns[name][start]
    return made


def far_probes(columns: Columns) -> dict[str, Array]:
    """The rows at each end of each input, moved on by a share of its range. Zero is hardly passed."""
    ends = [(name, sign) for name in sorted(columns) for sign in (-1, 1) if len(np.unique(columns[name])) > 2]
    rows = [int(np.argmax(sign * columns[name])) for name, sign in ends]
    made = {name: values[rows] for name, values in columns.items()}
    for at, (name, sign) in enumerate(ends):
        end, span = made[name][at], np.ptp(columns[name])
        moved = end + sign * _FAR * span
        if end * moved <= 0:
            moved = -end / 10 if abs(end) < span / 20 else end / 2
        made[name][at] = moved
    return made


def overshoot(predicted: Array, target: Array) -> float:
    """By how many factors of e the predictions on the far probes run away from the target."""
    gaps = np.abs(predicted - np.median(target)) / (_TOLERATED * np.ptp(target))
    return float(np.log(np.clip(np.nanmax(gaps, initial=1.0), 1, 1e4)))


def weights_beside(data: Dataset, beside: Dataset, predicted: Array) -> Array:
    """Where the noise grows with the target, a probe weighs no more than a row of its predicted size."""
    sizes, there = np.abs(observed(data)), np.abs(predicted)
    order = np.argsort(sizes, kind="stable")
    if not data.weights[order[-1]] < _UNEVEN * np.median(data.weights):
        return beside.weights
    with np.errstate(all="ignore"):
        alike = np.interp(there, sizes[order], data.weights[order]) * np.minimum(1, sizes.max() / there) ** 2
    return np.fmin(beside.weights, alike)


def _at_scores(wanted: Array, scores: Array, levels: Array) -> Array:
    """Values from normal scores, with each tail going on as it ends. No value changes sign."""
    one_sign = levels[0] > 0 or levels[-1] < 0
    line = np.log(np.abs(levels)) if one_sign else levels
    tail = max(1, min(len(levels) // 3, math.isqrt(len(levels))))
    reach = _FARTHEST / (scores[tail] - scores[0])
    ends = line[0] - reach * (line[tail] - line[0]), line[-1] + reach * (line[-1] - line[-1 - tail])
    moved = np.interp(
        wanted,
        np.r_[scores[0] - _FARTHEST, scores, scores[-1] + _FARTHEST],
        np.r_[ends[0], line, ends[1]],
    )
    if one_sign:
        return np.sign(levels[0]) * np.exp(moved)
    return np.clip(moved, 0 if levels[0] == 0 else -np.inf, 0 if levels[-1] == 0 else np.inf)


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
        beyond = np.maximum(
            beside.max(axis=1, initial=-np.inf) - high, low - beside.min(axis=1, initial=np.inf)
        )
        squares = np.square((values - values.mean(axis=1, keepdims=True)) / (high - low)[:, None])
        in_one_row = np.nan_to_num(squares.max(axis=1) / squares.sum(axis=1))
        spread = np.maximum(1 - in_one_row, 1e-6) / (1 - 1 / rows)
        return np.fmin(np.log(np.maximum(beyond / (high - low), 1)) - 2 * np.log(spread), POLE * evidence)
