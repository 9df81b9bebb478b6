"""With groups, each slot has a LASSO of its own, on one row for each group."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from ...fitting.problem import LinearProblem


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
