"""Linear and nonlinear least squares, unmoved by the sizes of the unknowns and by collinear terms."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from descriptors.arrays import Array

# Each failed trial at least halves the step; where the slopes have all but vanished it may never shrink.
_MOST_TRIALS = 100
# Directions this much weaker than the strongest are rounding noise.
RANK_CUTOFF = 1e-14


class Problem(Protocol):
    def residuals(self, point: Array) -> Array: ...

    def jacobian(self) -> Array:
        """Unknowns x rows, at the point last given to `residuals`."""


class Solution(NamedTuple):
    """`settled` says that the point is a minimum at which the data determine every unknown."""

    point: Array
    cost: float
    settled: bool


def row_sizes(matrix: Array) -> Array:
    """The largest magnitude in each row, or one for a row of zeros."""
    sizes = np.abs(matrix).max(axis=-1, initial=0.0)
    return np.where(sizes > 0, sizes, 1.0)


def solve_linear(terms: Array, target: Array) -> Array:
    """The c that brings c @ terms closest to `target`. Collinear terms share their part."""
    sizes = row_sizes(terms)
    return np.linalg.lstsq((terms / sizes[:, None]).T, target, rcond=RANK_CUTOFF)[0] / sizes


def cost_of(residuals: Array) -> float:
    cost = float(residuals @ residuals)
    return cost if cost < np.inf else np.inf


def minimise(problem: Problem, point: Array, steps: int = 200, tolerance: float = 1e-12) -> Solution:
    """Levenberg-Marquardt in a trust region (Moré 1978). A step to an undefined point is refused.

    It ends once a full Gauss-Newton step would gain less than `tolerance` of the cost.
    """
    residuals = problem.residuals(point)
    cost = cost_of(residuals)
    if cost == np.inf:
        return Solution(point, cost, False)
    sizes, radius = np.zeros(len(point)), np.inf
    for _ in range(steps):
        jacobian = problem.jacobian()
        # Sizes shrink slowly, lest an unknown that has lost its effect run off to infinity.
        sizes = np.maximum(sizes / 2, row_sizes(jacobian))
        left, strengths, right = np.linalg.svd((jacobian / sizes[:, None]).T, full_matrices=False)
        rank = np.count_nonzero(strengths > RANK_CUTOFF * strengths[0])
        strengths, pull = strengths[:rank], residuals @ left[:, :rank]
        determined = bool(rank == len(point) and strengths[-1] > 1e-9 * strengths[0])
        if pull @ pull <= tolerance * cost:
            return Solution(point, cost, determined)
        for _ in range(_MOST_TRIALS):
            move = _step_within(radius, strengths, pull)
            length = float(np.sqrt(move @ move))
            promised = float((strengths * move) @ (2 * pull - strengths * move))
            trial = point - move @ right[:rank] / sizes
            if not promised > 1e-15 * cost or (np.abs(trial - point) <= 1e-15 * np.abs(point)).all():
                return Solution(point, cost, determined)
            trial_residuals = problem.residuals(trial)
            trial_cost = cost_of(trial_residuals)
            quality = (cost - trial_cost) / promised
            if quality < 0.25:
                radius = length / (2 if quality > 0 else 4)
            elif quality > 0.75:
                radius = max(radius, 2 * length)
            if quality > 1e-4:
                break
        else:
            return Solution(point, cost, determined)
        point, residuals, cost = trial, trial_residuals, trial_cost
    return Solution(point, cost, False)


def _step_within(radius: float, strengths: Array, pull: Array) -> Array:
    """The Gauss-Newton step in singular directions, damped until it is about `radius` long."""
    move, damping = pull / strengths, 0.0
    for _ in range(20):
        length = np.sqrt(move @ move)
        if not length > 1.1 * radius:
            break
        damping += (length / radius - 1) * length**2 / (move @ (move / (strengths**2 + damping)))
        move = strengths * pull / (strengths**2 + damping)
    return move
