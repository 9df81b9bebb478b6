"""The exact LASSO on a few hundred candidates, from a nearby solution.

The method is that of Osborne, Presnell and Turlach (2000). It solves for all the terms held at once, so
near-twins, between which coordinate descent crawls, cost it nothing.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dposv

from descriptors.arrays import Array

# A correlation may pass the penalty by this share before it counts as a violation.
SLACK = 1e-7
# Keeps the system definite when there are more terms than rows; the step then runs on until one drops out.
_RIDGE = 1e-13


def solve(gram: Array, moments: Array, penalty: float, start: Array) -> Array:
    """The c that minimises ½ cᵀ·gram·c - moments·c + penalty·|c|₁. The diagonal of `gram` is about 1."""
    held = np.flatnonzero(start)
    values, signs = start[held], np.sign(start[held])
    # Each pass lowers the objective, so this bound only ends cycles that rounding causes.
    for _ in range(20 * len(gram)):
        overlaps = gram[held]
        goal = _unconstrained(overlaps[:, held], moments[held] - penalty * signs)
        crossing = np.flatnonzero(goal * signs <= 0)
        if len(crossing):
            shares = values[crossing] / (values[crossing] - goal[crossing])
            first = shares.argmin()
            kept = np.arange(len(held)) != crossing[first]
            held, values, signs = held[kept], (values + shares[first] * (goal - values))[kept], signs[kept]
            if shares[first] == 0:
                break
            continue
        values = goal
        correlations = moments - values @ overlaps
        correlations[held] = 0.0
        worst = np.abs(correlations).argmax()
        if abs(correlations[worst]) <= penalty * (1 + SLACK):
            break
        held, values = np.concatenate((held, [worst])), np.concatenate((values, [0.0]))
        signs = np.concatenate((signs, [np.sign(correlations[worst])]))
    coefficients = np.zeros(len(gram))
    coefficients[held] = values
    return coefficients


def _unconstrained(gram: Array, moments: Array) -> Array:
    if not len(gram):
        return moments
    gram.flat[:: len(gram) + 1] += _RIDGE
    return dposv(gram, moments)[1]
