"""The rows that a fit left out as misprints, and the errors without them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..fitting.loss import Loss
from ..table.names import listing
from .scores import Metric, Score, mean_prediction, score


class Misprints(NamedTuple):
    """`rows` are their labels. The errors are of all other rows."""

    rows: tuple[str, ...]
    train_error: float
    heldout_error: float | None

    @staticmethod
    def of(
        positions: Array, data: Dataset, loss: Loss, train: Score, heldout: Score | None
    ) -> Misprints | None:
        if not len(positions):
            return None
        kept = np.setdiff1d(np.arange(len(data)), positions)
        rest = data.take(kept)

        def without(whole: Score) -> float:
            return score(rest, loss, whole.predicted[:, kept], mean_prediction(rest)).error

        return Misprints(
            tuple(map(str, data.row_labels[positions])), without(train), without(heldout) if heldout else None
        )

    def note(self, metric: Metric) -> str:
        what, it = ("a misprint", "it") if len(self.rows) == 1 else ("misprints", "them")
        errors = f"the training error is {metric.format(self.train_error)}"
        if self.heldout_error is not None:
            errors += f" and the held-out error {metric.format(self.heldout_error)}"
        return (
            f"Far off all other rows, and left out of the fit as {what}: {listing(self.rows)}. The errors "
            f"above count {it}; without {it} {errors}. The loss 'absolute' fits every row."
        )
