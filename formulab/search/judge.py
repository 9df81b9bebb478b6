"""How a fit is weighed against the price of its terms: both are description lengths, in nats."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from .guards import origins
from .problem import LinearProblem
from .projection import Projection

# However long the table, a term must cut the error by about 1% to be worth reading.
_MOST_EVIDENCE = 1000
# The m rows of a group lie on one curve, and count as m^(1 - this) observations.
_GROUP_DISCOUNT = 1 / 3
# Groups are few, and among few observations chance gains more than the plain price allows for.
# So whatever costs more than a simple trend is dearer by this share.
_GROUP_SURCHARGE, _SIMPLE_TREND = 1.0, 6.0
# About this many of the blocks lie as far out as the probes do.
_OUTLYING_BLOCKS = 12
_LARGEST_LEVERAGE = 1e4
# In nats. Scores closer than this differ by rounding, which varies with the processor.
RESOLUTION = 1e-4


def in_steps(score: float) -> float:
    """The score to `RESOLUTION`, so that a near-tie is a tie, which the order of the entries decides."""
    return float(np.round(score / RESOLUTION) * RESOLUTION)


class Verdict(NamedTuple):
    misfit: float
    price: float
    is_exact: bool


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores a fit as `evidence` times the log of its RMS error.

    Attributes:
        evidence: The number of observations that the rows amount to.
        cautious: Takes each row's error from coefficients fitted without its block, so that a term which
            rests on a few rows earns nothing; and adds the variance that the fit has on the probes.
        origins: The row that each probe starts from.
        between: With groups, the squares that a constant leaves between them.
    """

    evidence: float
    cautious: bool = False
    origins: Array | None = None
    between: Array | None = None

    @staticmethod
    def of(problem: LinearProblem, cautious: bool = True) -> Judge:
        _, slots, rows = problem.weights.shape
        between = None
        if problem.block_count * slots < rows:
            constant = Projection(problem, np.ones((slots, rows)), range(slots))
            between = problem.between_blocks(constant.left_out_residual) + constant.floor
        observations = problem.counts.sum() / max(1, rows / slots / problem.block_count) ** _GROUP_DISCOUNT
        evidence = 1 / (1 / observations + 1 / _MOST_EVIDENCE)
        return Judge(evidence, cautious, origins(problem.columns), between)

    def verdict(self, fit: Projection, prices: Array) -> Verdict:
        return Verdict(self.misfit(fit), self.price(fit, prices), fit.is_exact)

    def score(self, fit: Projection) -> float:
        return self.evidence * self.misfit(fit)

    def misfit(self, fit: Projection) -> float:
        if not self.cautious or fit.is_exact:
            return float(fit.misfit(fit.squares))
        squares = np.square(fit.left_out_residual).sum(axis=1) + fit.floor
        if self.sees_probes(fit):
            with np.errstate(all="ignore"):
                leverage = np.fmin(np.square(fit.basis_beside(self.origins)).sum(axis=1), _LARGEST_LEVERAGE)
            squares *= self.inflation(fit.problem, leverage.mean(axis=1))
        return float(fit.misfit(squares))

    def sees_probes(self, fit: Projection) -> bool:
        return self.cautious and self.origins is not None and fit.beside.shape[1] > 0

    @staticmethod
    def inflation(problem: LinearProblem, leverage: Array) -> Array:
        """What the probes' mean leverage multiplies the squared error by."""
        share = min(1, _OUTLYING_BLOCKS / problem.block_count)
        return 1 + share * np.fmin(np.abs(leverage), _LARGEST_LEVERAGE)

    def price(self, fit: Projection, prices: Array) -> float:
        """The total for the last terms of `fit`, each dearer where chance favours it.

        A term gains more by chance where it follows the groups, or lies on the noisiest rows. The estimate
        of that factor is itself noisy, and its root served better on held-out rows than the whole.
        """
        if not self.cautious or not len(prices) or fit.is_exact:
            return float(prices.sum())
        total = prices @ np.sqrt(np.maximum(fit.design_effects()[-len(prices) :], 1))
        return float(total) + self._unearned_between_groups(fit, prices)

    def _unearned_between_groups(self, fit: Projection, prices: Array) -> float:
        """What only tells groups apart must pay its way with one observation for each group.

        Else enough terms could learn every group's level by heart, and leave no residual to show it.
        """
        if self.between is None:
            return 0.0
        problem = fit.problem
        # Near 1 for a term that is constant within groups, and near 0 for one that also varies within them.
        levels = (problem.shares @ problem.between_blocks(fit.own_columns))[-len(prices) :] ** 4
        spent, spare = prices @ levels, max(0, problem.block_count - 1 - levels.sum())
        spent += _GROUP_SURCHARGE * max(0, spent - _SIMPLE_TREND)
        left = problem.between_blocks(fit.left_out_residual) + fit.floor
        earned = len(problem.counts) * spare * fit.misfit(self.between / left)
        return float(max(0, spent - earned) * self.evidence / len(problem.counts) / problem.block_count)
