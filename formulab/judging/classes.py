"""The judge for labels: a formula is the logits of a logistic model, and its misfit their likelihood."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.logistic import Logistic
from ..fitting.loss import Loss
from ..fitting.model import Model, Models, Term, each, one_or_several, term_values
from ..fitting.problem import LinearProblem
from ..fitting.projection import Projection
from ..fitting.prototype import PLAIN
from .criterion import Verdict
from .judge import Judge


def logit_models(data: Dataset, terms: tuple[Term, ...]) -> Models | None:
    """One model for each logit; None if a term is undefined on a row. The first term is the intercept."""
    values = term_values(terms, data.columns, len(data))
    if not np.isfinite(values).all():
        return None
    return one_or_several([Model(PLAIN, terms, each) for each in Logistic(data, values).coefficients])


class ClassJudge(Judge):
    def refit(self, models: Models, data: Dataset, loss: Loss) -> Models | None:
        return logit_models(data, each(models)[0].terms)

    def tangent(self, logistic: Logistic) -> LinearProblem:
        """The problem of one reweighted least-squares step."""
        target, weights = logistic.working_problem()
        inputs = {name: self.data.columns[name] for name in self.data.inputs}
        return LinearProblem(inputs, target, weights[:, None], self.data.blocks)

    def weigh(self, values: Array, charges: Array) -> Verdict | None:
        """The verdict on terms with these values on the rows. The `charges` are those of the last ones."""
        logistic, tasks = Logistic(self.data, values), len(self._plain.counts)
        if not self.criterion.cautious:
            return Verdict(logistic.loss() / tasks, charges.sum(), False)
        # Rows are left out with their blocks, by one Newton step from the full fit.
        local = Projection(self.tangent(logistic), values, [0] * len(values))
        if len(charges) and not local.is_determined:
            return None
        loss = logistic.loss((local.residual - local.left_out_residual) / local.problem.weights[:, 0])
        price = charges.sum() if local.problem.block_rows is None else self.criterion.price(local, charges)
        return Verdict(loss / tasks, price, False)

    def _plain_problem(self) -> LinearProblem:
        return self.tangent(Logistic(self.data, np.ones((1, len(self.data)))))

    def _verdict(self, models: Models, last: list[int], charges: Array) -> tuple[Verdict, float] | None:
        values = term_values(each(models)[0].terms, self.data.columns, len(self.data))
        scarcity = self.criterion.scarcity(self._plain, len(values)) if last else 1.0
        verdict = self.weigh(values, scarcity * charges) if scarcity < np.inf else None
        return verdict and (verdict, 1.0)
