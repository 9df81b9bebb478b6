"""What a formula keeps of its rows: their held-out errors, its constants' covariance, and a survey."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import names

from ..dataset import Dataset
from ..fitting.sampling import sample
from ..formula.doubt import constants, doubt, slopes
from ..formula.formula import Formula
from ..formula.intervals import NORMAL_90, Calibration
from ..formula.survey import Axis, Survey
from ..judging.noise import Noise
from ..tuning import TUNING
from .scores import columns_for, predictions

# With this, intervals beyond the range of measured tables hold about as often as they say.
_CAUTION = 2.5
_FEW = 4


def with_intervals(formula: Formula, data: Dataset, predicted: Array, noise: Noise) -> Formula:
    """`formula`, calibrated on as many of the errors as there are independent ones. Targets x rows."""
    calibrations, blocks = [], data.blocks
    blank = Calibration((), noise.loss.is_relative, noise.floor)
    for target, guesses in zip(data.targets, predicted, strict=True):
        errors = blank.misses(target.values, guesses, target.unit)[rows := np.isfinite(target.values)]
        if blocks.max() + 1 < len(data):
            errors = errors[representatives(errors, blocks[rows])]
        calibrations.append(blank.with_errors(errors))
    return replace(formula, calibrations=tuple(calibrations))


@np.errstate(all="ignore")
def with_covariance(formula: Formula, data: Dataset, dependence: float, is_given: bool) -> Formula:
    """A calibrated formula whose intervals widen where its constants and its rivals leave it loose.

    The covariance is that of least squares with the held-out errors for noise, `dependence` rows to each.
    Unless the form `is_given`, it may be one that no search tried, so the doubt counts for more.
    """
    (calibration,), rows = formula.calibrations, sample(data, TUNING.search_rows)
    columns = columns_for(formula, rows)
    if constants(formula):
        scale = calibration.scale(predictions(formula, rows)[0], formula.unit)
        jacobian = np.nan_to_num(slopes(formula, columns, (len(rows),)) / scale)
        sizes = np.linalg.norm(jacobian, axis=1) + 1e-300
        _, strengths, axes = np.linalg.svd(jacobian.T / sizes, full_matrices=False)
        # Finite differences cannot tell a weaker direction from none.
        kept = strengths > 1e-6 * strengths[0]
        share = min(dependence, len(data)) * len(rows) / len(data)
        root = calibration.size(0.9) / NORMAL_90 * share**0.5 * axes[kept] / strengths[kept, None] / sizes
        calibration = replace(calibration, covariance_root=tuple(map(tuple, root.tolist())))
    usual = np.nanquantile(doubt(replace(formula, calibrations=(calibration,)), columns, (len(rows),)), 0.9)
    calibration = replace(
        calibration, usual_doubt=float(np.nan_to_num(usual)), caution=1.0 if is_given else _CAUTION
    )
    return replace(formula, calibrations=(calibration,))


def with_survey(formula: Formula, data: Dataset, predicted: Array, noise: Noise) -> Formula:
    """`predicted` is of the training rows. Of many inputs, those are kept that some form reads."""
    read = {*(part.name for part in formula.inputs), *names(*(rival.tree for rival in formula.rivals))}
    read |= set(data.inputs) if len(data.inputs) <= _FEW or not read else set()
    kept = [name for name in data.columns if name in read]
    blank, sizes = Calibration((), noise.loss.is_relative, noise.floor), []
    for target, guesses in zip(data.targets, predicted, strict=True):
        misses = blank.misses(target.values, guesses, target.unit)
        size = np.quantile(np.r_[misses[np.isfinite(misses)], 0.0], 0.9, keepdims=True)
        sizes += [] if target.classes else [blank.with_errors(size)]
    axes = [Axis.of(name, data.units[name], data.columns[name]) for name in kept]
    return replace(formula, survey=Survey(tuple(axes), tuple(sizes)))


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
