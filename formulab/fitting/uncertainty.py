"""The standard errors of a model's coefficients."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from .loss import Loss
from .model import Model
from .objective import Objective
from .solver import row_sizes


def standard_errors(data: Dataset, model: Model, loss: Loss) -> Array:
    """One for each coefficient, given the terms. NaN where the data cannot tell it, and zero if it is exact.

    Rows of one group are not independent, so with groups the errors are cluster-robust (Liang and Zeger
    1986), and never smaller than for independent rows.
    """
    errors = np.zeros(len(model.terms))
    free = [position for position in range(len(errors)) if position not in model.exact]
    if not free:
        return errors
    with np.errstate(all="ignore"):
        objective = Objective(data, model.prototype.giving(data.target.unit.absolute), model.terms, loss)
        residuals = objective.residuals(model.coefficients)
        jacobian = objective.jacobian()[free]
        sizes = row_sizes(jacobian)
        left, strengths, right = np.linalg.svd((jacobian / sizes[:, None]).T, full_matrices=False)
        kept = strengths > 1e-12 * strengths[0]
        spare = len(data) - kept.sum()
        # How each row's residual moves each coefficient.
        influence = (right[kept].T / strengths[kept]) @ left[:, kept].T
        variances = (influence**2).sum(axis=1) * (residuals @ residuals / spare if spare else np.nan)
        blocks = data.blocks
        groups = blocks.max() + 1
        if data.groups is not None and groups > 1:
            pulls = np.array([np.bincount(blocks, row * residuals) for row in influence])
            clustered = (pulls**2).sum(axis=1) * groups / max(groups - kept.sum(), 1)
            variances = np.maximum(variances, clustered)
        determined = (right[kept] ** 2).sum(axis=0) > 1 - 1e-6
        errors[free] = np.where(determined, np.sqrt(variances) / sizes, np.nan)
    return errors
