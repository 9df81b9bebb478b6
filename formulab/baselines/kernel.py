"""The covariance of the Gaussian process, and its slope in the length scales."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array

# Correlations below exp(-80) change nothing, and their products are subnormal numbers, which are slow.
_FARTHEST = -80.0


@dataclass(frozen=True)
class Kernel:
    """cov(a, b) = variance · [exp(-½ |(a - b) / length_scales|²) · (1 + group_share · same group) + noise].

    Attributes:
        length_scales: One for each input.
        variance: Of the signal, in the square of the target's unit.
        noise: The variance of a row of weight 1 about the signal, as a share of `variance`.
        group_share: The variance of a group's own curve about what its inputs predict, as such a share.
    """

    length_scales: Array
    variance: float = 1.0
    noise: float = 1e-6
    group_share: float = 0.0


def correlation(left: Array, right: Array) -> Array:
    """exp(-½ |a - b|²) for each pair of points, which are centred and divided by their length scales."""
    exponent = left @ right.T
    exponent -= 0.5 * (left**2).sum(axis=1)[:, None]
    exponent -= 0.5 * (right**2).sum(axis=1)
    return np.exp(np.clip(exponent, _FARTHEST, 0.0, out=exponent), out=exponent)


def length_slopes(points: Array, pull: Array) -> Array:
    """Σ_ij pull_ij · (x_id - x_jd)² for each input d, by one matrix product. `pull` is symmetric.

    With pull = ∂f/∂K ∘ K, this is the slope of f in the log of each length scale.
    """
    return 2 * (pull.sum(axis=1) @ points**2 - np.einsum("id,id->d", points, pull @ points))
