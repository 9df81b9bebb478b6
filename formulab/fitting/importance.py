"""How much of its slot each term makes up: Eq. 6 of Liu et al. (2019)."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array, Columns

from .model import Model, membership, term_values


def importances(model: Model, columns: Columns) -> Array:
    """For each term m, the mean over the rows of |a_m F_m| / Σ |a_i F_i|, summed over the terms of its slot.

    An intercept counts as a term, and the importances in each slot add up to one.
    """
    sizes = np.abs(model.coefficients[:, None] * term_values(model.terms, columns))
    members = membership(model.terms, model.prototype)
    totals = members.T @ (members @ sizes)
    counted = totals > 0
    shares = np.divide(sizes, totals, out=np.zeros_like(sizes), where=counted)
    return shares.sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
