"""Logistic regression on given terms: one logit for two classes, and a softmax over one for each of more."""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from descriptors.arrays import Array

from ..dataset import Dataset

# The precision of a prior on the standardised coefficients. It keeps them finite where classes separate.
_PRIOR = 0.01
_MOST_STEPS = 40
# With more coefficients, the whole matrix of curvatures costs more than iterating without it.
_MOST_DIRECT = 150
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
            step = self._step(chances, downhill)
            while (trial := cost(point + step)) > current and np.abs(step).max() > 1e-9:
                step /= 2
            point, gain, current = point + step, current - trial, trial
            if gain < (1e-7 if point.size <= _MOST_DIRECT else 1e-2):
                break
        return point.round(10)

    def _step(self, chances: Array, downhill: Array) -> Array:
        """Newton's step. The curvature is a block for each logit, less what the logits share."""
        design, size, weighted = self._design, downhill.size, chances * self._weights
        pairs = (design[:, None] * design).reshape(-1, design.shape[1])
        if size <= _MOST_DIRECT:
            spread = (chances[:, None] * design).reshape(size, -1)
            blocks = (weighted @ pairs.T).reshape(-1, len(design), len(design))
            curvature = block_diag(*blocks) + _PRIOR * np.eye(size) - (spread * self._weights) @ spread.T
            return np.linalg.solve(curvature, downhill.ravel()).reshape(downhill.shape)

        from scipy.sparse.linalg import LinearOperator, cg

        def curved(step: Array) -> Array:
            shifts = step.reshape(downhill.shape) @ design
            shifts -= np.einsum("kn,kn->n", chances, shifts)
            return (np.multiply(shifts, weighted, out=shifts) @ design.T).ravel() + _PRIOR * step

        own = ((weighted * (1 - chances)) @ pairs.T).reshape(-1, len(design), len(design))
        inverses = np.linalg.inv(own + _PRIOR * np.eye(len(design)))
        rough = LinearOperator(
            (size, size), lambda step: (inverses @ step.reshape(*downhill.shape, 1)).ravel()
        )
        step, _ = cg(LinearOperator((size, size), curved), downhill.ravel(), rtol=0.03, maxiter=50, M=rough)
        return step.reshape(downhill.shape)
