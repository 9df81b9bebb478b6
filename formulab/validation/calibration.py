"""Which held-out errors an interval rests on, where rows are not independent."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..formula.formula import Formula
from ..formula.intervals import Calibration


def with_intervals(formula: Formula, data: Dataset, predicted: Array, relative: bool) -> Formula:
    """`formula`, calibrated on as many of the errors as there are independent ones. Targets x rows."""
    calibrations, blocks = [], data.blocks
    for target, guesses in zip(data.targets, predicted, strict=True):
        true, unit, rows = target.values, target.unit, np.flatnonzero(np.isfinite(target.values))
        if blocks.max() + 1 < len(data):
            with np.errstate(all="ignore"):
                ratios = unit.convert(guesses, unit.absolute) / unit.convert(true, unit.absolute)
                errors = np.abs(np.log(ratios) if relative else guesses - true)
            rows = rows[representatives(errors[rows], blocks[rows])]
        calibrations.append(Calibration.of(true[rows], guesses[rows], unit, relative))
    return replace(formula, calibrations=tuple(calibrations))


def representatives(errors: Array, blocks: Array) -> Array:
    """The positions of evenly spaced quantiles of the errors, in which each block weighs the same.

    The mean of K blocks varies as that of K / r independent rows would, where r is the share of the variance
    that lies between the blocks. That many are kept: one for each block if its rows miss alike, as copies do,
    and nearly all if the blocks do not differ. The variance is that of the ranks, which no outlier rules.
    """
    _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    weights, order = 1 / (sizes[blocks] * len(sizes)), np.argsort(errors)
    ranks = np.searchsorted(errors[order], errors).astype(float)
    ranks -= weights @ ranks
    between = float(np.mean((np.bincount(blocks, ranks) / sizes) ** 2))
    total, most = float(weights @ ranks**2), 1 / float(weights @ weights)
    count = round(min(len(sizes) * total / between, most) if between else len(sizes))
    return order[np.searchsorted(np.cumsum(weights[order]), (np.arange(count) + 0.5) / count)]
