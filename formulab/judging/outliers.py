"""Keeping one or two wild rows from choosing the terms. The coefficients are still fitted to all rows alike.

Among millions of descriptors some always fit a misprint, and they would win by it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..dataset import Dataset
from ..fitting.loss import Loss, observed
from ..fitting.solver import solve_linear

# A row is wild if it is this many robust deviations off, and this many times further off than the tame rows.
_DEVIATIONS, _GAP = 8.0, 4.0
_TAMED_DEVIATIONS = 2.5
_ROWS_PER_WILD_ROW = 30
_ROWS_PER_COEFFICIENT = 3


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
        misses = np.abs(target - solve_linear(design * scales, target * scales) @ design)
        deviations = misses / (1.4826 * np.median(misses) + 1e-9 * np.ptp(target) + 1e-300)
        scales = 1 / np.sqrt(1 + deviations**2 / 6)
    ranked = np.sort(deviations)[::-1][: 2 + len(data) // _ROWS_PER_WILD_ROW]
    gaps = np.flatnonzero((ranked[:-1] > _DEVIATIONS) & (ranked[:-1] > _GAP * ranked[1:]))
    if not len(gaps):
        return data
    wild = deviations >= ranked[gaps[-1]]
    level = max(_TAMED_DEVIATIONS, ranked[gaps[-1] + 1])
    return replace(
        data, weights=data.weights * np.where(wild, (level / np.maximum(deviations, level)) ** 2, 1)
    )
