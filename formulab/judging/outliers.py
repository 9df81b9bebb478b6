"""Rows that stand far apart from all others, such as misprints.

Among millions of descriptors some always fit a misprint, and they would win by it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.loss import Loss, observed
from ..fitting.solver import solve_linear

# A row is wild if it is this many robust deviations off, and this many times further off than the tame rows.
_DEVIATIONS, _GAP = 8.0, 4.0
_TAMED_DEVIATIONS = 2.5
_ROWS_PER_WILD_ROW = 30
_ROWS_PER_COEFFICIENT = 3


def robust_deviations(residuals: Array, target: Array) -> Array:
    """The residuals' sizes in standard deviations, which their median gives. Rounding of `target` is none."""
    misses = np.abs(residuals)
    return misses / (1.4826 * np.median(misses) + 1e-9 * np.ptp(target) + 1e-300)


def wild_rows(deviations: Array) -> Array:
    """A mark on each."""
    ranked = np.sort(deviations)[::-1][: 2 + len(deviations) // _ROWS_PER_WILD_ROW]
    gaps = np.flatnonzero((ranked[:-1] > _DEVIATIONS) & (ranked[:-1] > _GAP * ranked[1:]))
    return deviations >= (ranked[gaps[-1]] if len(gaps) else np.inf)


def with_wild_rows_tamed(data: Dataset, loss: Loss) -> Dataset:
    """`data` with less weight on rows that stand far apart from a robust fit on the inputs and their logs."""
    inputs = [variable.evaluate(data.columns) for variable in data.variables]
    logs = [np.log(np.abs(values)) for values in inputs if values.min() > 0 or values.max() < 0]
    terms = [*inputs, *logs]
    if len(data) < _ROWS_PER_COEFFICIENT * (1 + len(terms)):
        terms = inputs
    if len(data) < _ROWS_PER_COEFFICIENT * (1 + len(terms)):
        return data
    design = np.array([np.ones(len(data)), *(values - values.mean() for values in terms)])
    target = np.log(observed(data)) if loss.is_relative else observed(data)
    scales = np.ones(len(data))
    for _ in range(20):
        deviations = robust_deviations(
            target - solve_linear(design * scales, target * scales) @ design, target
        )
        scales = 1 / np.sqrt(1 + deviations**2 / 6)
    if not (wild := wild_rows(deviations)).any():
        return data
    level = max(_TAMED_DEVIATIONS, deviations[~wild].max())
    return replace(
        data, weights=data.weights * np.where(wild, (level / np.maximum(deviations, level)) ** 2, 1)
    )
