"""The coefficients of given terms, by least squares on the final error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import PrototypeError
from ..search.problem import Term
from .loss import Absolute, Loss, one_target
from .model import Model, intercepts
from .objective import Objective
from .prototype import Prototype
from .solver import Solution, cost_of, minimise
from .starts import find_start

# A user's own constants are fitted once, and a long curved valley can take this many steps.
PATIENT_STEPS = 1000


def fit(
    data: Dataset, prototype: Prototype, terms: Sequence[Term], loss: Loss, start: Model | Array | None = None
) -> Model:
    """The best model with these terms.

    `start` is their coefficients, or a model of this prototype with any terms, and saves a search.
    """
    if not np.isfinite(data.target.values).all():
        data = one_target(data)
    loss.check(data)
    if not prototype.converted and data.target.name in prototype.slots:
        raise PrototypeError(f"the prototype gives the target {data.target.name!r}, so it cannot also use it")
    prototype, terms = prototype.giving(data.target.unit.absolute), tuple(terms)
    with np.errstate(all="ignore"):
        objective = Objective(data, prototype, terms, loss)
        if not terms:
            return Model(prototype, terms, np.zeros(0))
        if prototype.is_linear and isinstance(loss, Absolute):
            coefficients = objective.step_from(np.zeros((len(prototype.slots), 1)))
            if objective.cost(coefficients) < np.inf:
                return Model(prototype, terms, coefficients)
        for points in _starts(data, prototype, objective, start):
            solution = minimise(objective, min(points, key=objective.cost))
            if solution.cost < np.inf:
                return Model(prototype, terms, solution.point)
        raise PrototypeError(_undefined(data, prototype, objective))


def _starts(
    data: Dataset, prototype: Prototype, objective: Objective, start: Model | Array | None
) -> Iterator[list[Array]]:
    """Sets of coefficients to start from, the cheapest to find first."""
    if isinstance(start, Model):
        slots = start.slot_values(data.columns)
        yield [objective.step_from(slots), objective.imitate(slots)]
    elif start is not None:
        yield [np.asarray(start, dtype=float)]
    solved = objective.curve.invert(objective.true)
    if solved is not None and prototype.starts == (None,) and np.isfinite(solved).mean() > 0.9:
        middle = np.sort(solved[np.isfinite(solved)])[np.isfinite(solved).sum() // 2]
        slots = np.where(np.isfinite(solved), solved, middle)[None]
        yield [objective.step_from(slots), objective.imitate(np.array([middle]))]
    constants = _constants(data, prototype, objective.loss)
    if constants is not None:
        yield [objective.imitate(constants), objective.step_from(constants[:, None])]


def _constants(data: Dataset, prototype: Prototype, loss: Loss) -> Array | None:
    """The best constant for each slot. Given start values lead, unless the fit from them goes astray."""
    objective = Objective(data, prototype, intercepts(prototype), loss)

    def refined(point: Array | None) -> Solution:
        return (
            Solution(np.zeros(0), np.inf, False)
            if point is None
            else minimise(objective, point, PATIENT_STEPS)
        )

    complete = None not in prototype.starts
    best = refined(np.array(prototype.starts) if complete else find_start(data, prototype, loss))
    # A fit can also settle on a plateau, where it does little better than the mean.
    mean = np.average(objective.true, weights=data.weights)
    poor = best.cost > cost_of(objective.scales * loss.residuals(objective.true, mean)) / 2
    if (poor or not best.settled) and any(start is not None for start in prototype.starts):
        other = refined(find_start(data, prototype, loss, keep_given=False))
        best = other if other.cost < 0.999 * best.cost else best
    return best.point if best.cost < np.inf else None


def _undefined(data: Dataset, prototype: Prototype, objective: Objective) -> str:
    rows = np.flatnonzero(~np.isfinite(objective.residuals_at(np.ones((len(prototype.slots), 1)))))
    where = f" (with each slot at 1, in {data.row_labels[rows[0]]})" if len(rows) else ""
    return (
        f"the prototype {prototype} is undefined on some rows at every start that was tried{where}. "
        f"Leave those rows out, or give start values, as in '...; {prototype.slots[0]} = 2.5'"
    )
