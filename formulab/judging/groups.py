"""The judge for a prototype whose slots belong to groups: the groups are the observations, not the rows."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array
from descriptors.evaluation import probed

from ..dataset import Dataset
from ..fitting.linearise import linearise_groups
from ..fitting.loss import observed
from ..fitting.model import Model, Models, each
from ..fitting.projection import Projection
from ..settings import Settings
from .criterion import Criterion, Verdict
from .judge import Judge
from .leaves import Leaves
from .probes import probes


class GroupJudge(Judge):
    """`of_groups` is the problem of explaining the `slots` that were fitted to each group."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        super().__init__(data, settings)
        assert settings.prototype is not None
        self.of_groups, self.slots = linearise_groups(data, settings.prototype, self.loss)
        columns = self.of_groups.columns
        self.criterion = Criterion.of(self.of_groups, settings.penalty)
        self.prices = Leaves.of([v for v in data.variables if v.name in columns], columns, settings).prices
        self._of_groups = {name: np.r_[columns[name], beside] for name, beside in probes(columns).items()}
        # What even each group's own slots leave, no choice of terms can remove.
        prototype = settings.prototype.giving(data.target.unit.absolute)
        self._unexplained = self._squares(prototype.value(data.columns, self.slots[data.blocks].T))

    def weigh(self, model: Model, linear: Projection, charges: Array) -> Verdict:
        """The verdict on the `linear` fit to the groups, corrected for what `model` really leaves."""
        verdict = self.criterion.verdict(linear, charges)
        left = max(self._squares(model.predict(self.data.columns)) - self._unexplained, linear.squares[0])
        risk = self.criterion.cautious * np.mean(~np.isfinite(model.predict(self._beside.columns)))
        return verdict._replace(misfit=verdict.misfit + np.log(left / linear.squares[0]) / 2 + risk)

    def _squares(self, predicted: Array) -> float:
        return float(np.nansum(self.data.weights * self.loss.residuals(observed(self.data), predicted) ** 2))

    def _verdict(self, models: Models, last: list[int], charges: Array) -> tuple[Verdict, float] | None:
        (model,), rows = each(models), len(self.of_groups.blocks)
        terms = [
            *(term for at, term in enumerate(model.terms) if at not in last),
            *(model.terms[at] for at in last),
        ]
        width = len(next(iter(self._of_groups.values())))
        values = np.array([probed(term.descriptor, self._of_groups, rows, width) for term in terms])
        linear = Projection(self.of_groups, values, [term.slot for term in terms])
        scarcity = self.criterion.scarcity(self.of_groups, model.numbers) if last else 1.0
        if scarcity == np.inf or (last and not linear.is_determined):
            return None
        return self.weigh(model, linear, scarcity * charges), 1.0
