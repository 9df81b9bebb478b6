"""The linear problems that the LASSO is run on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descriptors.arrays import Array
from descriptors.descriptor import variable

from ..dataset import Dataset
from ..fitting.fit import fit
from ..fitting.linearise import linearise
from ..fitting.loss import Loss, observed
from ..fitting.model import Model
from ..fitting.prototype import Prototype
from ..search.problem import LinearProblem, Term

MOST_ROWS = 1000


def sample_rows(data: Dataset) -> Array:
    """About `MOST_ROWS` rows, with those that hold each input's extremes, where descriptors tend to fail."""
    drawn = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]
    extremes = [find(data.columns[name]) for name in data.inputs for find in (np.argmin, np.argmax)]
    return np.union1d(drawn, np.array(extremes, dtype=int))


def first_problem(data: Dataset, prototype: Prototype, held: Sequence[Term], loss: Loss) -> LinearProblem:
    """Linearised at the slot that gives each row exactly, where there is one; else at the held terms' fit."""
    start = fit(data, prototype, held, loss)
    with np.errstate(all="ignore"):
        exact = start.prototype.curve(data.columns).invert(observed(data))
    if exact is None or not np.isfinite(exact).all():
        return linearise(data, start, loss)
    # No column's name is empty.
    perfect = Model(start.prototype, (Term(variable("")),), np.ones(1))
    return linearise(replace(data, columns={**data.columns, "": exact}), perfect, loss)


def slot_problems(joint: LinearProblem, fitted: Array) -> list[LinearProblem]:
    """From what `linearise_groups` gives, one problem for each slot, with a row for each group.

    A group counts by how well its rows fix that slot, so one that leaves it open does not mislead.
    """
    groups, slots = fitted.shape
    factors = joint.weights[0].T.reshape(groups, slots, slots)
    columns = {name: values[::slots] for name, values in joint.columns.items()}
    problems = []
    for slot in range(slots):
        # With this slot last, the corner of the triangular factor is what no other slot can make up for.
        last = np.linalg.qr(np.roll(factors, slots - 1 - slot, axis=2)).R
        weights = np.zeros((1, slots, groups))
        weights[0, slot] = np.abs(last[:, -1, -1])
        problems.append(
            LinearProblem(columns, weights[:, slot] * fitted[:, slot], weights, np.arange(groups))
        )
    return problems
