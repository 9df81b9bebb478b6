"""A linear fit: a baseline of its own, and the trend about which a Gaussian process may vary."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array


@dataclass(frozen=True)
class Plane:
    """level + slopes · point."""

    level: float
    slopes: Array

    @staticmethod
    def fit(points: Array, target: Array, weights: Array, resolution: float = 1e-6) -> Plane:
        """By weighted least squares. Inputs that repeat each other to within `resolution` of their spread,
        whatever their units, share a slope.
        """
        centre, level = np.average(points, 0, weights), np.average(target, weights=weights)
        scales = spreads(points)
        design = (points - centre) / scales
        weighted = design.T * weights
        slopes = (
            np.linalg.lstsq(weighted @ design, weighted @ (target - level), rcond=resolution**2)[0] / scales
        )
        return Plane(level - centre @ slopes, slopes)

    def predict(self, points: Array) -> Array:
        return self.level + points @ self.slopes


def spreads(points: Array) -> Array:
    """Each input's standard deviation; infinite for a constant one, so that dividing by it leaves it out."""
    return np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), np.inf)
