"""A linearised fit and the prices of its terms, as description lengths in nats."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..tuning import TUNING
from .probes import origins, risks

_LARGEST_LEVERAGE = 1e4
# The error is itself estimated, which takes up about two more rows, as in the corrected AIC.
_SPARE = 1.7
# In nats. Scores closer than this differ by rounding, which varies with the processor.
RESOLUTION = 1e-4


def in_steps(score: float) -> float:
    """The score to `RESOLUTION`, so that a near-tie is a tie, which the order of the entries decides."""
    return float(np.rint(score / RESOLUTION) * RESOLUTION)


def untied(prices: Array) -> Array:
    """The prices, each with a tiny offset of its own. Else rounding would choose among equal candidates."""
    return prices + RESOLUTION * (np.arange(len(prices)) * 0.618034 % 1)


def beyond_rounding(share: float) -> float:
    """What is added to the log of an error that is this share of the target, and may be the table's rounding.

    Rounding tells on a few steep rows, so fitting it earns little.
    """
    return (1 - TUNING.rounding_gain) * max(0.0, math.log(TUNING.rounding / share))


class Verdict(NamedTuple):
    misfit: float
    price: float
    is_exact: bool


@dataclass(frozen=True, eq=False)
class Criterion:
    """Scores a fit as `evidence` times the log of its RMS error.

    Attributes:
        evidence: The number of observations that the rows amount to.
        penalty: Scales the prices. Unless it is 0, each row's error comes from coefficients fitted without
            its block, so that a term which rests on a few rows earns nothing; and the variance that the
            fit has on the probes is added.
        origins: The row that each probe starts from.
        between: With groups, the squares that a constant leaves between them.
    """

    evidence: float
    penalty: float = 0.0
    origins: Array | None = None
    between: Array | None = None

    @staticmethod
    def of(problem: LinearProblem, penalty: float, has_groups: bool = True) -> Criterion:
        _, slots, rows = problem.weights.shape
        between = None
        if has_groups and problem.block_count * slots < rows:
            constant = Projection(problem, np.ones((slots, rows)), range(slots))
            between = problem.between_blocks(constant.left_out_residual) + constant.floor
        observations = (
            problem.counts.sum() / max(1, rows / slots / problem.block_count) ** TUNING.group_discount
        )
        evidence = 1 / (1 / observations + 1 / TUNING.most_evidence)
        return Criterion(evidence, penalty, origins(problem.columns), between)

    @property
    def cautious(self) -> bool:
        return self.penalty > 0

    def charges(self, prices: Array, probed: Array, rows: int) -> Array:
        """What terms pay, from their prices and their values on the rows and then on the probes."""
        return self.penalty * (prices + risks(probed, rows, self.evidence)) + TUNING.tie_break * prices

    def scarcity(self, problem: LinearProblem, numbers: int) -> float:
        """The charges' factor: the fewer rows the fitted numbers leave over, the more chance gains."""
        rows = int(problem.counts.min())
        if not self.cautious:
            return 1.0
        return rows / max(1, rows - numbers - _SPARE) if rows - numbers >= 2 else np.inf

    def verdict(self, fit: Projection, prices: Array) -> Verdict:
        return Verdict(self.misfit(fit), self.price(fit, prices), fit.is_exact)

    def score(self, fit: Projection) -> float:
        return self.evidence * self.misfit(fit)

    def misfit(self, fit: Projection) -> float:
        if not self.cautious or fit.is_exact:
            return float(fit.misfit(fit.squares))
        squares = fit.left_out_squares
        if self.sees_probes(fit):
            with np.errstate(all="ignore"):
                leverage = np.fmin(np.square(fit.basis_beside(self.origins)).sum(axis=1), _LARGEST_LEVERAGE)
            squares = squares * self.inflation(fit.problem, leverage.sum(axis=1) / leverage.shape[1])
        return float(fit.misfit(squares))

    def sees_probes(self, fit: Projection) -> bool:
        return self.cautious and self.origins is not None and fit.beside.shape[1] > 0

    @staticmethod
    def inflation(problem: LinearProblem, leverage: Array) -> Array:
        """What the probes' mean leverage multiplies the squared error by."""
        share = min(1, TUNING.outlying_blocks / problem.block_count)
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
        spent += max(0, spent - TUNING.simple_trend) + TUNING.any_trend * levels.min()
        left = problem.between_blocks(fit.left_out_residual) + fit.floor
        earned = len(problem.counts) * spare * fit.misfit(self.between / left)
        return float(max(0, spent - earned) * self.evidence / len(problem.counts) / problem.block_count)
