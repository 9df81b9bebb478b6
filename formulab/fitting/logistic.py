"""Logistic regression on given terms: one logit for two classes, and a softmax over one for each of more."""

from __future__ import annotations

import numpy as np
from scipy.special import log_softmax

from descriptors.arrays import Array

from ..dataset import Dataset

# The precision of a prior on the standardised coefficients. It keeps them finite where classes separate.
_PRIOR = 0.01
_MOST_STEPS = 40
# A row that the model is sure of keeps this variance, or one such row that is wrong would rule a search.
_LEAST_VARIANCE = 0.01


class Logistic:
    """The fit, by Newton's method, on terms with these values. The first term is the intercept.

    A search makes thousands of these, and scikit-learn's checks on each would cost more than the fit.
    """

    def __init__(self, data: Dataset, values: Array) -> None:
        classes = len(data.target.classes)
        self._truth = np.eye(classes)[:, data.target.values.astype(int)]
        # With two classes the first keeps the logit 0.
        self._free = slice(1 if classes == 2 else 0, None)
        self._weights = data.weights
        sizes = np.abs(values).max(axis=1, keepdims=True) + 1e-300
        means = np.average(values / sizes, axis=1, weights=data.weights)[:, None]
        spreads = (
            np.sqrt(np.average((values / sizes - means) ** 2, axis=1, weights=data.weights))[:, None] + 1e-12
        )
        means[0], spreads[0] = 0, 1
        self._design = (values / sizes - means) / spreads
        standard = self._newton()
        self.logits = standard @ self._design
        self.coefficients = standard / (spreads * sizes).T
        self.coefficients[:, 0] -= (standard @ (means / spreads))[:, 0]

    def loss(self, shift: Array | float = 0) -> float:
        """The mean negative log likelihood of a row, with the logits moved by `shift`."""
        return self._total_loss(self.logits + shift) / self._weights.sum()

    def working_problem(self) -> tuple[Array, Array]:
        """The target and row weights, by logit, whose least-squares fit is the next step."""
        chances = np.exp(self._log_chances(self.logits))[self._free]
        variances = np.maximum(chances * (1 - chances), _LEAST_VARIANCE)
        weights = np.sqrt(variances * self._weights)
        return weights * (self.logits + (self._truth[self._free] - chances) / variances), weights

    def _log_chances(self, logits: Array) -> Array:
        return (
            -np.logaddexp(0, np.vstack([logits, -logits]))
            if len(logits) == 1
            else log_softmax(logits, axis=0)
        )

    def _total_loss(self, logits: Array) -> float:
        return -float((self._truth * self._log_chances(logits)).sum(axis=0) @ self._weights)

    def _newton(self) -> Array:
        design, truth = self._design, self._truth[self._free]
        point = np.zeros((len(truth), len(design)))

        def cost(at: Array) -> float:
            return self._total_loss(at @ design) + _PRIOR / 2 * np.square(at).sum()

        current = cost(point)
        for _ in range(_MOST_STEPS):
            chances = np.exp(self._log_chances(point @ design))[self._free]
            downhill = ((truth - chances) * self._weights) @ design.T - _PRIOR * point
            spread = (chances[:, None] * design).reshape(point.size, -1)
            curvature = _PRIOR * np.eye(point.size) - (spread * self._weights) @ spread.T
            for start in range(0, point.size, len(design)):
                own = slice(start, start + len(design))
                curvature[own, own] += (spread[own] * self._weights) @ design.T
            step = np.linalg.solve(curvature, downhill.ravel()).reshape(point.shape)
            while (trial := cost(point + step)) > current and np.abs(step).max() > 1e-9:
                step /= 2
            point, gain, current = point + step, current - trial, trial
            if gain < 1e-7:
                break
        return point.round(10)
