"""The baselines for known experiments: what all have in common, and then what is left in each."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from descriptors.arrays import Array

from .gp import TUNING_ROWS, GaussianProcess
from .kernel import Kernel
from .plane import Plane
from .rows import spread_sample

# From the training rows and their target, the predictions at the held-out rows.
Learner = Callable[[Array, Array, Array], Array]
# The process is tuned on whole experiments, and on at least this many.
_TUNING_EXPERIMENTS = 8


def in_each(experiments: Array, learner: Learner) -> Learner:
    """`learner` on each experiment alone. It is given residuals, so one without training rows gets 0."""

    def members(rows: Array) -> dict[int, Array]:
        order = np.argsort(experiments[rows], kind="stable")
        found, starts = np.unique(experiments[rows[order]], return_index=True)
        return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=True))

    def each(train: Array, goal: Array, held: Array) -> Array:
        predicted, known = np.zeros(len(held)), members(train)
        for experiment, places in members(held).items():
            if (own := known.get(experiment)) is not None:
                predicted[places] = learner(train[own], goal[own], held[places])
        return predicted

    return each


def in_turn(common: Learner, own: Learner) -> Learner:
    """`common`, and `own` on its residuals."""

    def both(train: Array, goal: Array, held: Array) -> Array:
        fitted, predicted = np.split(common(train, goal, np.r_[train, held]), [len(train)])
        return predicted + own(train, goal - fitted, held)

    return both


def own_plane(features: Array, weights: Array) -> Learner:
    """A level, and slopes too if there are two rows for each number."""

    def learner(train: Array, goal: Array, held: Array) -> Array:
        if len(train) < 2 * (1 + np.count_nonzero(np.ptp(features[train], axis=0))):
            return np.full(len(held), np.average(goal, weights=weights[train]))
        return Plane.fit(features[train], goal, weights[train]).predict(features[held])

    return learner


def shared_process(features: Array, weights: Array, experiments: Array) -> Learner:
    """A common curve and each experiment's departure from it, with one kernel for all of them."""

    def fitted(kernel: Kernel | None, rows: Array, goal: Array) -> GaussianProcess:
        return GaussianProcess(kernel).fit(features[rows], goal, experiments[rows], weights[rows])

    def learner(train: Array, goal: Array, held: Array) -> Array:
        present = np.unique(experiments[train])
        most = max(_TUNING_EXPERIMENTS, TUNING_ROWS * len(present) // len(train))
        few = np.isin(experiments[train], present[spread_sample(len(present), most)])
        process = fitted(None, train[few], goal[few])
        kernel = process.kernel_
        process = process if few.all() else fitted(kernel, train, goal)
        if not kernel.group_share:
            return process.predict(features[held])
        departure = Kernel(kernel.length_scales, noise=kernel.noise / kernel.group_share)

        def own(rows: Array, left: Array, asked: Array) -> Array:
            alone = GaussianProcess(departure).fit(features[rows], left, sample_weight=weights[rows])
            return alone.predict(features[asked])

        left = goal - process.predict(features[train])
        return process.predict(features[held]) + in_each(experiments, own)(train, left, held)

    return learner
