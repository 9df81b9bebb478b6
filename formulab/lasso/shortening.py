"""The short forms: for each size, the survivors that fit best together, refitted on the final error.

Keeping the most important survivors instead would keep near-twins, and lose the term that corrects them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import PrototypeError
from ..fitting.fit import fit
from ..fitting.loss import Loss
from ..fitting.model import Model
from ..search.attempt import Entry, judged
from ..search.beam import Beam, Candidates
from ..search.evidence import evidence
from ..search.guards import probes, risks
from ..search.judge import Judge
from ..search.prices import Prices
from ..search.problem import LinearProblem, Term

# The linear problem is an approximation, so this many of its best subsets of each size are refitted.
_REFITS = 3


@dataclass(frozen=True)
class Shortener:
    """Weighs fit against complexity as the subset search does. `penalty` scales the prices."""

    data: Dataset
    loss: Loss
    prices: Prices
    penalty: float
    max_terms: int

    def shorten(self, problem: LinearProblem, terms: Sequence[Term], held: int, start: Model) -> list[Entry]:
        """Models of the first `held` terms and up to `max_terms` others."""
        judge = Judge(evidence(problem), cautious=self.penalty > 0)
        prices = self.penalty * self._prices(problem, terms, held, judge)
        values = np.array([problem.evaluate(term.descriptor) for term in terms])
        beam = Beam(problem, Candidates(values, np.array([term.slot for term in terms]), prices, held), judge)
        # At least two rows stay over, to show what the coefficients are worth.
        forms, room = [], max(0, len(problem.blocks) - held - 2)
        for subsets in beam.search(min(self.max_terms, room)).values():
            for members in (list(subset.members) for subset in subsets[:_REFITS]):
                chosen = [*terms[:held], *(terms[member] for member in members)]
                with contextlib.suppress(PrototypeError):
                    model = fit(self.data, start.prototype, chosen, self.loss, start)
                    forms.append(judged(model, prices[members].sum(), self.data, self.loss, judge))
        return forms

    def _prices(self, problem: LinearProblem, terms: Sequence[Term], held: int, judge: Judge) -> Array:
        """Each term's price, with the surcharge on one that runs wild beside the rows. Held terms are free."""
        prices, beside = np.zeros(len(terms)), probes(problem.columns)
        for position, term in enumerate(terms[held:], held):
            probed = np.r_[problem.evaluate(term.descriptor), term.descriptor.evaluate(beside)]
            risk = risks(probed[None], len(problem.blocks), judge.evidence)[0]
            prices[position] = self.prices.of_term(term.descriptor) + risk
        return prices
