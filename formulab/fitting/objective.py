"""The weighted residuals of a prototype and its terms on one table, as a function of the coefficients."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset
from ..errors import PrototypeError
from ..search.problem import Term
from .loss import Loss, observed
from .model import membership, term_values
from .prototype import Prototype
from .solver import cost_of, solve_linear


class Objective:
    """Callers silence numpy's warnings.

    Attributes:
        values: Each term's descriptor at each row.
        scales: The square roots of the rows' weights.
    """

    def __init__(self, data: Dataset, prototype: Prototype, terms: Sequence[Term], loss: Loss) -> None:
        self.loss, self.true, self.scales = loss, observed(data), np.sqrt(data.weights)
        self.curve = prototype.curve(data.columns)
        self.values = term_values(terms, data.columns, len(data))
        self.slots = np.array([term.slot for term in terms], dtype=int)
        self.members = membership(terms, prototype)
        self.predicted = self.true
        if not np.isfinite(self.values).all():
            term, row = np.argwhere(~np.isfinite(self.values))[0].tolist()
            raise PrototypeError(f"{terms[term].descriptor.expr} is undefined in {data.row_labels[row]}")

    def slot_values(self, coefficients: Array) -> Array:
        return (self.members * coefficients) @ self.values

    def residuals(self, point: Array) -> Array:
        return self.residuals_at(self.slot_values(point))

    def residuals_at(self, slots: Array) -> Array:
        self.predicted = self.curve.value(slots)
        return self.scales * self.loss.residuals(self.true, self.predicted)

    def cost(self, coefficients: Array) -> float:
        return cost_of(self.residuals(coefficients))

    def slot_weights(self) -> Array:
        """The derivative of the last residuals in each slot: slots x rows. Zero where it is not finite."""
        slope = self.scales * self.loss.slope(self.true, self.predicted)
        weights = np.array([slope * share for share in self.curve.slopes()])
        return np.where(np.isfinite(weights), weights, 0.0)

    def jacobian(self) -> Array:
        jacobian = self.slot_weights()[self.slots] * self.values
        return np.where(np.isfinite(jacobian), jacobian, 0.0)

    def step_from(self, slots: Array) -> Array:
        """The coefficients that fit best once the problem is linearised at these values of the slots."""
        residuals = self.residuals_at(slots)
        target = (self.slot_weights() * slots).sum(axis=0) - residuals
        usable = np.isfinite(target)
        return solve_linear(self.jacobian() * usable, np.where(usable, target, 0.0))

    def imitate(self, slots: Array) -> Array:
        """The coefficients with which each slot comes closest to the given values."""
        coefficients = np.zeros(len(self.values))
        for members, wanted in zip(self.members > 0, slots, strict=True):
            wanted = np.broadcast_to(wanted, self.true.shape)
            usable = np.isfinite(wanted)
            coefficients[members] = solve_linear(self.values[members] * usable, np.where(usable, wanted, 0.0))
        return coefficients
