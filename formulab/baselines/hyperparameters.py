"""The kernel under which the training rows are likeliest."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from .grid import Grid, GridSolution
from .kernel import Kernel
from .rows import Rows

MOST_STEPS = 50
# A wide normal prior on the log of each length scale keeps few rows from fitting many inputs by chance.
_PRIOR_WIDTH = 1.5
_LENGTH_RANGE = np.log([1e-2, 1e4])
# The least noise keeps the covariance positive definite. With groups it is higher, or else the last digits of
# smooth curves would set the length scales between the groups.
_LEAST_SHARE, _LEAST_GROUPED_SHARE, _MOST_SHARE = 1e-8, 1e-6, 1e2
# From too much noise, smooth curves end in a false optimum in which no group says anything about another.
_FIRST_NOISES = (0.1, 1e-3, 1e-6)


def tune(layout: Rows | Grid, spreads: Array, grouped: bool) -> Kernel:
    """Maximises the marginal likelihood by L-BFGS, from length scales in proportion to the inputs' spreads.

    The signal's variance has a closed form, so it is no part of the search.
    """
    from scipy.optimize import minimize

    count, inputs = layout.target.size, len(spreads)
    # The optimiser's tolerance is relative, so the cost must not depend on the target's unit.
    size = np.mean(layout.target**2)
    usual = np.full(inputs, 0.5 * np.log(max(inputs, 1)))

    def kernel_at(logs: Array, variance: float = 1.0) -> Kernel:
        *lengths, noise, share = np.exp(logs)
        return Kernel(spreads * lengths, variance, noise, share if grouped else 0.0)

    def cost(logs: Array) -> tuple[float, Array]:
        solution = layout.solve(kernel_at(logs))
        variance, unusual = solution.misfit / count, (logs[:inputs] - usual) / _PRIOR_WIDTH
        value = count * np.log(variance / size) + solution.log_determinant + unusual @ unusual
        slopes = solution.slopes(variance) + np.r_[2 * unusual / _PRIOR_WIDTH, 0.0, 0.0]
        # Per row, so that the first step has a sensible length.
        return value / count, slopes / count

    starts = [np.r_[usual, np.log([noise, 1e-3])] for noise in _FIRST_NOISES]
    if not size:
        return kernel_at(starts[0], 0.0)
    bounds = [_LENGTH_RANGE] * inputs + [
        np.log([_LEAST_GROUPED_SHARE if grouped else _LEAST_SHARE, _MOST_SHARE])
    ] * 2
    options = {"maxfun": MOST_STEPS, "ftol": 1e-7, "gtol": 1e-4, "maxcor": 30}
    start = min(starts, key=lambda logs: cost(logs)[0])
    logs = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    solution = layout.solve(kernel_at(logs))
    # The likeliest variance suits the curves' fine detail, not the miss on a new one. It moves no mean.
    if isinstance(solution, GridSolution):
        return kernel_at(logs, solution.left_out_variance())
    return kernel_at(logs, solution.misfit / count)
