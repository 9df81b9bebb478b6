"""Whether residuals are noise or misfit. Noise differs from one row to the next, and misfit does not."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from descriptors.arrays import Array

from ..dataset import Dataset


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(values) - 1


def dependence(data: Dataset, residuals: Array, names: Iterable[str]) -> float:
    """How many rows amount to one independent residual, from the correlation r of nearest neighbours.

    It is (1 + r)/(1 - r), as in a first-order autoregression, with what chance gives taken off r.
    """
    columns = [_ranks(data.columns[name]) for name in sorted(names)]
    if not columns or len(data) < 4 or not np.isfinite(residuals).all() or not np.ptp(residuals):
        return 1.0
    points, ranks = np.transpose(columns), _ranks(residuals)
    pairs = KDTree(points).query(points, 2)[1]
    nearest = np.where(pairs[:, 0] == np.arange(len(data)), pairs[:, 1], pairs[:, 0])
    likeness = np.clip(ranks @ ranks[nearest] / (ranks @ ranks) - len(data) ** -0.5, 0, 1)
    return float((1 + likeness) / (1 - likeness))
