"""Held-out errors: the whole selection, repeated without the rows of each fold."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descriptors.arrays import Array

from ..dataset import Dataset
from ..experiments.choice import select
from ..fitting.loss import Loss
from ..fitting.model import Model, each
from ..parallel.workers import Task
from ..settings import Settings
from .budget import Budget
from .scores import Score, mean_prediction, predictions, score
from .terms import term_prints


class Trial(NamedTuple):
    """A fold's formula: the `term_prints` of its terms, and its predictions at the held-out rows."""

    terms: Array
    predicted: Array


class Fold(NamedTuple):
    """What a fold found. `stopped`: its search was ended early; `starved`: it got less than its time."""

    best: Trial
    by_size: dict[int, Trial]
    stopped: bool
    starved: bool

    def trial(self, size: int | None) -> Trial:
        return self.best if size is None else self.by_size[nearest_size(self.by_size, size)]


@dataclass(frozen=True, eq=False)
class Validation:
    """Errors on rows that took no part in choosing the formula or in fitting it.

    Attributes:
        folds: Each row's fold.
        score: Of the selection as a whole, in which each fold chose its own number of terms.
        by_size: Of the best formula of each size.
        baselines: Of "mean", "linear" and "gpr", on the same folds.
        terms: The `term_prints` of those that each fold chose.
    """

    folds: Array
    score: Score
    by_size: dict[int, Score]
    baselines: dict[str, Score]
    terms: list[Array]

    @staticmethod
    def of(
        data: Dataset,
        loss: Loss,
        folds: Array,
        results: Sequence[Fold],
        baselines: dict[str, Array],
        sizes: Iterable[int],
        size: int | None = None,
    ) -> Validation:
        """With a `size`, every fold is held to it."""

        def scored(size: int | None) -> Score:
            return heldout_score(data, loss, folds, lambda fold: results[fold].trial(size).predicted)

        return Validation(
            folds,
            scored(size),
            {count: scored(count) for count in sizes},
            {name: score(data, loss, values, mean_prediction(data)) for name, values in baselines.items()},
            [result.trial(size).terms for result in results],
        )


def nearest_size(sizes: Iterable[int], wanted: int) -> int:
    """The largest of `sizes` up to `wanted`, or else the smallest."""
    return min(sizes, key=lambda size: (size > wanted, abs(size - wanted)))


def heldout_score(data: Dataset, loss: Loss, folds: Array, predict: Callable[[int], Array]) -> Score:
    """`predict` gives a fold's predictions. An undefined one is scored as the other folds' mean."""
    predicted, fallback = np.empty((2, len(data.targets), len(data)))
    for fold in range(folds.max() + 1):
        held = folds == fold
        predicted[:, held] = predict(fold)
        fallback[:, held] = mean_prediction(data.take(~held)) if np.isnan(predicted[:, held]).any() else 0.0
    return score(data, loss, predicted, fallback)


def tasks(data: Dataset, settings: Settings, folds: Array, budget: Budget) -> list[Task]:
    """A task for each fold, which gives a `Fold`, and last the one that gives the baselines' predictions."""
    searches = [partial(_run_fold, data, settings, folds == fold, budget) for fold in range(folds.max() + 1)]
    return [*searches, partial(run_baselines, data, settings.first_loss, folds, budget)]


def _run_fold(data: Dataset, settings: Settings, held: Array, budget: Budget) -> Fold:
    train, test, settings = data.take(~held), data.take(held), budget.for_search(settings)

    @cache
    def trial(models: tuple[Model, ...]) -> Trial:
        formula = selection.formula(models)
        terms = dict.fromkeys(term for model in models for term in model.terms)
        return Trial(term_prints(list(terms), data), predictions(formula, test))

    with warnings.catch_warnings():
        # The final search gives the warnings that concern the user's table.
        warnings.simplefilter("ignore")
        selection = select(train, settings)
        best = trial(each(selection.best))
        by_size = {size: trial(each(found)) for size, found in selection.by_size.items()}
    hurried = settings.max_seconds is not None and settings.max_seconds < budget.share
    return Fold(best, by_size, selection.interrupted, selection.interrupted and hurried)


def run_baselines(data: Dataset, loss: Loss, folds: Array, budget: Budget) -> dict[str, Array]:
    from ..baselines.compare import baseline_predictions

    # With one thread the result is the same in any process, and the other cores are in use anyway.
    with threadpool_limits(1):
        found = [
            baseline_predictions(replace(data, targets=(one,)), folds, loss, budget.deadline)
            for one in data.targets
        ]
    return {name: np.array([one[name] for one in found], dtype=float) for name in found[0]}
