"""Any prototype and loss as the weighted linear problem that selectors solve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Descriptor

from ..dataset import Dataset
from .fit import fit
from .loss import Loss, observed, one_target
from .model import Model, intercepts
from .objective import slot_fit, tangent
from .problem import LinearProblem
from .prototype import Prototype


def linearise(data: Dataset, models: Sequence[Model], loss: Loss) -> LinearProblem:
    """The problem whose residuals agree with the loss's to first order about one model for each target."""
    tasks = [one_target(data, at) for at in range(len(models))]
    slots = [model.slot_values(task.columns) for task, model in zip(tasks, models, strict=True)]
    return _problem(data, tasks, models[0].prototype, loss, slots)


def linearise_at_target(data: Dataset, prototype: Prototype, loss: Loss) -> LinearProblem | None:
    """Linearised where the only slot gives each row exactly, as a good fit nearly does; None if it cannot."""
    tasks = [one_target(data, at) for at in range(len(data.targets))]
    solved: list[Any] = [
        prototype.giving(t.target.unit.absolute).solve(t.columns, observed(t)) for t in tasks
    ]
    if any(slot is None or not np.isfinite(slot).all() for slot in solved):
        return None
    return _problem(data, tasks, prototype, loss, [slot[None] for slot in solved])


def _problem(
    data: Dataset, tasks: list[Dataset], prototype: Prototype, loss: Loss, slots: list[Array]
) -> LinearProblem:
    target = np.zeros((len(tasks), len(data)))
    weights = np.zeros((len(tasks), len(prototype.slots), len(data)))
    for at, task in enumerate(tasks):
        present, shape = np.isfinite(data.targets[at].values), prototype.giving(task.target.unit.absolute)
        target[at, present], weights[at][:, present] = tangent(task, shape, loss, slots[at])
    return LinearProblem({name: data.columns[name] for name in data.inputs}, target, weights, data.blocks)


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
    for group, rows in enumerate(members):
        part = needed.take(rows)
        own = slot_fit(part, prototype, loss)
        own.values = pooled.coefficients
        cost, values[group] = own.minimise(), own.values
        if len(rows) > slots and not (own.settled and own.is_determined):
            # This group is too far from the others for their common fit to be a start.
            own.values = fit(part, prototype, terms, loss).coefficients
            values[group] = own.values if own.cost < cost else values[group]
        target, weights = tangent(part, prototype, loss, values[group])
        factor = np.linalg.qr(np.vstack([weights, target]).T, mode="r")[:slots]
        factors[group, : len(factor)] = factor
    first = np.array([rows[0] for rows in members])
    columns = {name: np.repeat(data.columns[name][first], slots) for name in constant_within_groups(data)}
    stacked = factors.reshape(-1, slots + 1).T
    groups = np.repeat(np.arange(len(members)), slots)
    return LinearProblem(columns, stacked[-1][None].copy(), stacked[:-1][None].copy(), groups), values


def fits_each_group(data: Dataset, prototype: Prototype | None, forced: Sequence[Descriptor]) -> bool:
    """Whether the slots are fitted to each group, and explained by the inputs that are constant there.

    Groups that were only found do not cost the slots an input that the prototype leaves to them.
    """
    if prototype is None or data.groups is None or len(data.targets) > 1:
        return False
    constant = constant_within_groups(data)
    if not constant or any(not term.names <= set(constant) for term in forced):
        return False
    return data.groups_are_named or set(data.inputs) <= {*constant, *prototype.columns}


def constant_within_groups(data: Dataset) -> list[str]:
    """The inputs that have one value in each group."""
    blocks = data.blocks
    first = np.unique(blocks, return_index=True)[1][blocks]
    return [
        name for name in data.inputs if np.allclose(data.columns[name], data.columns[name][first], 1e-12, 0)
    ]
