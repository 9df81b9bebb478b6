"""The target's error bars, as weights of the rows."""

from __future__ import annotations

from dataclasses import replace

from ..dataset import Dataset
from .loss import Loss, observed


def weighed(data: Dataset, loss: Loss) -> Dataset:
    """`data` with each row's weight divided by the variance of its residual."""
    if len(data.targets) > 1 or data.target.sigma is None:
        return data
    true = observed(data)
    weights = data.weights / (data.target.sigma * loss.slope(true, true)) ** 2
    return replace(data, weights=weights / weights.mean())
