"""The standard errors of a model's fitted numbers, from their full covariance."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from .loss import Loss
from .model import Model
from .objective import Objective
from .solver import row_sizes


def with_errors(data: Dataset, model: Model, loss: Loss) -> tuple[Model, Array]:
    """The model with an error on each inner constant, and the errors of its coefficients.

    An error is zero if the number is exact, or if the data cannot tell it.
    """
    objective = Objective(data, model, loss, inner=True)
    errors = np.array([float(f"{error:.3g}") for error in np.nan_to_num(_errors(data, objective))])
    return objective.model(errors), errors[: len(model.terms)]


@np.errstate(all="ignore")
def _errors(data: Dataset, objective: Objective) -> Array:
    """The roots of the diagonal of s²(JᵀJ)⁻¹.

    Rows of one block are not independent, so with blocks the errors are cluster-robust (Liang and Zeger
    1986), and never smaller than for independent rows.
    """
    errors = np.zeros(len(objective.fitted))
    if not objective.fitted.any():
        return errors
    residuals, jacobian = objective.fit.residuals(), objective.fit.jacobian(objective.fitted)
    sizes = row_sizes(jacobian)
    left, strengths, right = np.linalg.svd((jacobian / sizes[:, None]).T, full_matrices=False)
    kept = strengths > 1e-12 * strengths[0]
    spare = len(data) - kept.sum()
    # How each row's residual moves each number.
    influence = (right[kept].T / strengths[kept]) @ left[:, kept].T
    variances = (influence**2).sum(axis=1) * (residuals @ residuals / spare if spare else np.nan)
    blocks = data.blocks
    if 1 < (count := blocks.max() + 1) < len(data):
        pulls = np.array([np.bincount(blocks, row * residuals) for row in influence])
        variances = np.maximum(variances, (pulls**2).sum(axis=1) * count / max(count - kept.sum(), 1))
    determined = (right[kept] ** 2).sum(axis=0) > 1 - 1e-6
    errors[objective.fitted] = np.where(determined, np.sqrt(variances) / sizes, np.nan)
    return errors
