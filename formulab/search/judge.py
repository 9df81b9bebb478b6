"""How a fit is weighed against the price of its terms: both are description lengths, in nats."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array

from .guards import origins
from .problem import LinearProblem
from .projection import Projection

# However long the table, a term must cut the error by about 1% to be worth reading.
_MOST_EVIDENCE = 1000
# About this many of the blocks lie as far out as the probes do.
_OUTLYING_BLOCKS = 12
_LARGEST_LEVERAGE = 1e4


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores a fit as `evidence` times the log of its RMS error.

    Attributes:
        evidence: The number of observations that the rows amount to.
        cautious: Takes each row's error from coefficients fitted without its block, so that a term which
            rests on a few rows earns nothing; and adds the variance that the fit has on the probes.
        origins: The row that each probe starts from.
    """

    evidence: float
    cautious: bool = False
    origins: Array | None = None

    @staticmethod
    def of(problem: LinearProblem, cautious: bool = True) -> Judge:
        return Judge(1 / (1 / problem.counts.sum() + 1 / _MOST_EVIDENCE), cautious, origins(problem.columns))

    def misfit(self, fit: Projection, probe_weights: Array | None = None) -> float:
        if not self.cautious or fit.is_exact:
            return float(fit.misfit(fit.squares))
        squares = np.square(fit.left_out_residual).sum(axis=1) + fit.floor
        if self.sees_probes(fit):
            weights = fit.problem.weights[:, :, self.origins] if probe_weights is None else probe_weights
            with np.errstate(all="ignore"):
                leverage = np.fmin(np.square(fit.basis_beside(weights)).sum(axis=1), _LARGEST_LEVERAGE)
            squares *= self.inflation(fit.problem, leverage.mean(axis=1))
        return float(fit.misfit(squares))

    def sees_probes(self, fit: Projection) -> bool:
        return self.cautious and self.origins is not None and fit.beside.shape[1] > 0

    @staticmethod
    def inflation(problem: LinearProblem, leverage: Array) -> Array:
        """What the probes' mean leverage multiplies the squared error by."""
        return 1 + min(1, _OUTLYING_BLOCKS / problem.block_count) * np.fmin(
            np.abs(leverage), _LARGEST_LEVERAGE
        )

    def score(self, fit: Projection) -> float:
        return self.evidence * self.misfit(fit)

    def price(self, fit: Projection, prices: Array) -> float:
        """The total for the last terms of `fit`, each dearer by the factor by which chance favours it.

        A term gains more by chance where it follows the groups, or lies on the noisiest rows.
        """
        if not self.cautious or not len(prices) or fit.is_exact:
            return float(prices.sum())
        return float(prices @ np.maximum(fit.design_effects()[-len(prices) :], 1))
