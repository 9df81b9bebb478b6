"""The short forms: for each size, the survivors that fit best together, refitted on the final error.

Keeping the most important survivors instead would keep near-twins, and lose the term that corrects them.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.loss import Loss, observed, root_mean_square
from ..fitting.model import Model
from ..search.beam import Beam, Candidates
from ..search.guards import probes, risks
from ..search.judge import Judge
from ..search.prices import Prices
from ..search.problem import LinearProblem, Term
from ..search.projection import EXACT
from ..search.tuning import tune

# The linear problem is an approximation, so this many of its best subsets of each size are refitted.
_REFITS = 3


class ShortForm(NamedTuple):
    """A lower score is better, also between sizes and prototypes."""

    score: float
    model: Model


@dataclass(frozen=True)
class Shortener:
    """Weighs the log of the error against the terms' prices, which `penalty` scales."""

    data: Dataset
    loss: Loss
    prices: Prices
    penalty: float
    max_terms: int
    permits: Callable[[Term], bool]

    def shorten(
        self, problem: LinearProblem, terms: Sequence[Term], held: int, start: Model
    ) -> list[ShortForm]:
        """Models of the first `held` terms and up to `max_terms` others."""
        rows = len(problem.blocks)
        # Rows of one block are worth more than one observation, and less than one each.
        evidence = math.sqrt(rows * len(np.unique(problem.blocks)))
        values = np.array([problem.evaluate(term.descriptor) for term in terms])
        prices = self.penalty * np.r_[np.zeros(held), self._prices(problem, terms[held:], evidence)]
        beam = Beam(
            problem,
            Candidates(values, np.array([term.slot for term in terms]), prices, held),
            Judge(evidence, cautious=True),
        )
        forms = []
        # At least two rows stay over, to show what the coefficients are worth.
        for subsets in beam.search(max(0, min(self.max_terms, rows - held - 2))).values():
            choices = [tuple(terms[member] for member in subset.members) for subset in subsets[:_REFITS]]
            # A survivor may have the right base and a neighbouring exponent.
            tuned = [tune(problem, terms[:held], best, evidence, self.penalty) for best in choices[:1]]
            choices += [each for each in tuned if all(map(self.permits, each))]
            for chosen in dict.fromkeys(choices):
                with contextlib.suppress(PrototypeError):
                    model = fit(self.data, start.prototype, [*terms[:held], *chosen], self.loss, start)
                    price = self.penalty * sum(self._prices(problem, chosen, evidence))
                    forms.append(ShortForm(evidence * self._misfit(model) + price, model))
        return forms

    def _prices(self, problem: LinearProblem, terms: Sequence[Term], evidence: float) -> list[float]:
        """Each term's price, with the surcharge on one that runs wild beside the rows."""
        prices, beside = [], probes(problem.columns)
        for descriptor in (term.descriptor for term in terms):
            probed = np.r_[problem.evaluate(descriptor), descriptor.evaluate(beside)]
            prices.append(
                self.prices.of_term(descriptor) + risks(probed[None], len(problem.blocks), evidence)[0]
            )
        return prices

    def _misfit(self, model: Model) -> float:
        """The log of the RMS residual. Fits that differ only by rounding are alike."""
        data, true = self.data, observed(self.data)
        residuals = self.loss.residuals(true, model.predict(data.columns))
        rounding = EXACT * root_mean_square(true * self.loss.slope(true, true), data.weights)
        return math.log(root_mean_square(residuals, data.weights) + rounding + 1e-300)
