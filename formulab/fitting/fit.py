"""The coefficients of given terms, by least squares on the final error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import PrototypeError
from .loss import Loss, observed, one_target
from .model import Model, Term, term_values
from .objective import Objective, slot_fit, tangent
from .prototype import Prototype
from .solver import solve_linear
from .starts import best_constants, is_periodic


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
    if not terms:
        return Model(prototype, terms, np.zeros(0))
    with np.errstate(all="ignore"):
        linear = _LinearFits(data, prototype, terms, loss)
        if prototype == loss.linear_shape and (solved := linear.solved_slot()) is not None:
            return Model(prototype, terms, linear.step_from(solved))
        objective = Objective(data, Model(prototype, terms, np.ones(len(terms))), loss)
        for points in linear.starts(start):
            objective.fit.values = points[objective.fit.from_each(np.array(points), None, 0, 0)[1].argmin()]
            if objective.fit.minimise() < np.inf:
                return objective.model()
    rows = np.flatnonzero(~np.isfinite(slot_fit(data, prototype, loss).residuals()))
    where = f" (with each slot at 1, in {data.row_labels[rows[0]]})" if len(rows) else ""
    raise PrototypeError(
        f"the prototype {prototype} is undefined on some rows at every start that was tried{where}. "
        f"Leave those rows out, or give start values, as in '...; {prototype.slots[0]} = 2.5'"
    )


def refit(data: Dataset, model: Model, loss: Loss) -> Model | None:
    """The same form with all its constants fitted to `data`; None if it is undefined on a row."""
    objective = Objective(data, model, loss, inner=True)
    return objective.model() if objective.fit.minimise(objective.movable, 30, 1e-9) < np.inf else None


class _LinearFits:
    """Coefficients from linear least squares, for a nonlinear fit to start at."""

    def __init__(self, data: Dataset, prototype: Prototype, terms: Sequence[Term], loss: Loss) -> None:
        self._job, self._slots = (data, prototype, loss), np.array([term.slot for term in terms], dtype=int)
        self._values = term_values(terms, data.columns, len(data))
        if not np.isfinite(self._values).all():
            term, row = np.argwhere(~np.isfinite(self._values))[0].tolist()
            raise PrototypeError(f"{terms[term].descriptor.expr} is undefined in {data.row_labels[row]}")

    def starts(self, start: Model | Array | None) -> Iterator[list[Array]]:
        """Sets of coefficients, the cheapest to find first."""
        data, prototype, _ = self._job
        if isinstance(start, Model):
            slots = start.slot_values(data.columns)
            yield [self.step_from(slots), self.imitate(slots)]
        elif start is not None:
            yield [np.asarray(start, dtype=float)]
        # A wave takes each value many times, so it cannot be solved for its slot.
        if (
            prototype.starts == (None,)
            and not is_periodic(prototype)
            and (solved := self.solved_slot()) is not None
        ):
            yield [self.step_from(solved), self.imitate(np.sort(solved)[:, len(data) // 2])]
        if (constants := best_constants(*self._job)) is not None:
            yield [self.imitate(constants), self.step_from(constants)]

    def solved_slot(self) -> Array | None:
        """The only slot, as each row alone would have it. A few rows that have none take the median."""
        data, prototype, _ = self._job
        solved = prototype.solve(data.columns, observed(data))
        if solved is None or (defined := np.isfinite(solved)).mean() <= 0.9:
            return None
        return (solved if defined.all() else np.where(defined, solved, np.median(solved[defined])))[None]

    def step_from(self, slots: Array) -> Array:
        """The coefficients that fit best once the problem is linearised at these values of the slots."""
        target, weights = tangent(*self._job, slots)
        return solve_linear(weights[self._slots] * self._values, target)

    def imitate(self, slots: Array) -> Array:
        """The coefficients with which each slot comes closest to the given values."""
        coefficients = np.zeros(len(self._values))
        for slot, wanted in enumerate(slots):
            members, usable = self._slots == slot, np.broadcast_to(np.isfinite(wanted), self._values.shape[1])
            coefficients[members] = solve_linear(
                self._values[members] * usable, np.where(usable, wanted, 0.0)
            )
        return coefficients
