"""How a fit is weighed against the price of its terms: both are description lengths, in nats."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .projection import Projection


@dataclass(frozen=True)
class Judge:
    """Scores a fit as `evidence` times the log of its RMS error.

    Attributes:
        evidence: The number of independent observations that the rows amount to.
        cautious: Takes each row's error from coefficients fitted without its block, so that a term which
            rests on a few rows earns nothing.
    """

    evidence: float
    cautious: bool = False

    def misfit(self, fit: Projection) -> float:
        if not self.cautious or fit.is_exact:
            return float(fit.misfit(fit.squares))
        return float(fit.misfit(np.square(fit.left_out_residual()).sum(axis=1) + fit.floor))

    def score(self, fit: Projection) -> float:
        return self.evidence * self.misfit(fit)
