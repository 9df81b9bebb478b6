"""What a proposer is given."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..dataset import Dataset
from ..fitting.loss import Loss, observed
from ..fitting.model import Model, Models, each
from ..judging.front import Front
from ..judging.neighbours import dependence
from ..parallel.resources import Resources
from ..settings import Settings
from ..tuning import TUNING


@dataclass
class Brief:
    """The rows to search, the front to offer formulas to, and the time and cores to use.

    Attributes:
        candidates: How many descriptors the proposers have weighed. Each adds its own.
        long_form: The LASSO's model before it was shortened.
        seeds: The formulas that an earlier search found.
        is_abandoned: The search ended early, since it assumed the wrong noise.
    """

    data: Dataset
    settings: Settings
    front: Front
    resources: Resources
    candidates: int = 0
    long_form: Model | None = None
    seeds: Sequence[Models] = ()
    is_abandoned: bool = False

    @property
    def is_free(self) -> bool:
        """Whether the whole form is open, for one target of numbers."""
        settings, (first, *others) = self.settings, self.data.targets
        prescribed = (
            settings.prototype or settings.force or settings.depth is not None or settings.max_terms == 0
        )
        return bool(settings.penalty) and not (prescribed or others or first.classes)

    @property
    def may_be_exact(self) -> bool:
        """Whether the table looks computed: it has more digits than a measurement, and no plain noise."""
        data = self.data
        has_rows = len(data) >= TUNING.rows_per_input * (len(data.inputs) + 1)
        return self.has_digits(6) and data.groups is None and has_rows and not self.leaves_noise

    @property
    def leaves_noise(self) -> bool:
        """Whether the rows are dense enough to show misfit, and the best formula leaves none."""
        data, read = self.data, self.columns_read
        # In more dimensions no row has a close neighbour.
        if len(data) < 4 ** len(read or data.inputs):
            return False
        return all(self._dependence(names) <= 1.4 for names in (data.inputs, read, *zip(data.inputs)))

    @property
    def columns_read(self) -> set[str]:
        """By the best formula that was offered."""
        closest = self.front.closest
        return set(each(closest.models)[0].columns_read(self.data)) if closest else set()

    def has_digits(self, count: int) -> bool:
        """Whether most of the target's values have more than that many."""
        values = self.data.target.values[:100]
        return bool(np.mean([float(f"{value:.{count}g}") != value for value in values]) > 0.5)

    @property
    def dependence(self) -> float:
        """How many rows amount to one independent residual of the best formula."""
        return self._dependence(self.data.inputs)

    def _dependence(self, names: Iterable[str]) -> float:
        if self.front.closest is None:
            return 1.0
        data, (model, *_) = self.data, each(self.front.closest.models)
        return dependence(data, self.loss.residuals(observed(data), model.predict(data.columns)), names)

    @property
    def loss(self) -> Loss:
        return self.front.judge.loss


# Pauses wherever the search may end, with the name of its step and the share of it that is done.
# By the time that it is closed, it has offered its best to the front.
Steps: TypeAlias = Generator[tuple[str, float], None, None]
Proposer: TypeAlias = Callable[[Brief], Steps]
