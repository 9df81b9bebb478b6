"""Any prototype and loss as the weighted linear problem that selectors solve."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..search.problem import LinearProblem
from .fit import fit
from .loss import Loss
from .model import Model, intercepts
from .objective import Objective
from .prototype import Prototype
from .solver import minimise


def linearise(data: Dataset, model: Model, loss: Loss) -> LinearProblem:
    """The problem whose residuals agree with the loss's to first order about `model`."""
    with np.errstate(all="ignore"):
        objective = Objective(data, model.prototype.giving(data.target.unit.absolute), model.terms, loss)
        target, weights = _tangent(objective, model.coefficients)
    columns = {name: data.columns[name] for name in data.inputs}
    return LinearProblem(columns, target[None], weights[None], data.blocks)


def linearise_groups(data: Dataset, prototype: Prototype, loss: Loss) -> tuple[LinearProblem, Array]:
    """The problem of explaining slots that were fitted to each group, and those slots: groups x slots.

    A group becomes one row for each slot: the triangular factor of its Jacobian. So a miss in a slot counts
    by what it does to the group's curve. The columns are the inputs that are constant within groups, and
    groups are in the order of `data.blocks`.
    """
    terms, blocks = intercepts(prototype), data.blocks
    pooled = fit(data, prototype, terms, loss)
    prototype, slots = pooled.prototype, len(terms)
    members = np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1])
    needed = replace(data, columns={name: data.columns[name] for name in prototype.columns})
    values = np.empty((len(members), slots))
    factors = np.zeros((len(members), slots, slots + 1))
    with np.errstate(all="ignore"):
        for group, rows in enumerate(members):
            part = needed.take(rows)
            objective = Objective(part, prototype, terms, loss)
            best = minimise(objective, pooled.coefficients)
            values[group] = best.point
            if not best.settled and len(rows) > slots:
                # This group is too far from the others for their common fit to be a start.
                values[group] = min(
                    best.point, fit(part, prototype, terms, loss).coefficients, key=objective.cost
                )
            target, weights = _tangent(objective, values[group])
            factor = np.linalg.qr(np.vstack([weights, target]).T, mode="r")[:slots]
            factors[group, : len(factor)] = factor
    first = np.array([rows[0] for rows in members])
    columns = {name: np.repeat(data.columns[name][first], slots) for name in constant_within_groups(data)}
    stacked = factors.reshape(-1, slots + 1).T
    groups = np.repeat(np.arange(len(members)), slots)
    return LinearProblem(columns, stacked[-1][None].copy(), stacked[:-1][None].copy(), groups), values


def constant_within_groups(data: Dataset) -> list[str]:
    """The inputs that have one value in each group."""
    blocks = data.blocks
    first = np.unique(blocks, return_index=True)[1][blocks]
    return [
        name for name in data.inputs if np.allclose(data.columns[name], data.columns[name][first], 1e-12, 0)
    ]


def _tangent(objective: Objective, coefficients: Array) -> tuple[Array, Array]:
    slots = objective.slot_values(coefficients)
    residuals = objective.residuals_at(slots)
    weights = objective.slot_weights()
    target = (weights * slots).sum(axis=0) - residuals
    present = np.isfinite(target)
    return np.where(present, target, 0.0), weights * present
