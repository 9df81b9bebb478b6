"""The 10-fold LASSO path on 83 materials by 17,000 of Liu 2019's descriptors, beside its peers.

The target is each material's beta. All solve the same 100 penalties on the same folds, on one thread.
"""

import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path
from threadpoolctl import threadpool_limits

from descriptors.arrays import Array
from descriptors.grammar import paper_series
from descriptors.pool import Pool
from formulab.fitting.linearise import linearise_groups
from formulab.fitting.loss import LOSSES
from formulab.fitting.prototype import Prototype
from formulab.imfp import example
from formulab.proposers.lasso.path import Lasso
from formulab.table.prepare import prepare

from .common import Figure, show, timed

MEMBERS = 17_000
FOLDS = 10


def problem() -> Lasso:
    data = prepare(example.table(), example.TARGET, group=example.GROUP, ignore=["Ep", "E"])
    prototype = Prototype.parse(example.PROTOTYPE, data.units)
    materials, slots = linearise_groups(data, prototype, LOSSES["relative"])
    columns = {name: values[::2] for name, values in materials.columns.items()}
    values = Pool(data.variables, columns, paper_series()).values
    values = values[np.sort(np.random.default_rng(0).permutation(len(values))[:MEMBERS])]
    values = values - values.mean(axis=1, keepdims=True)
    beta = slots[:, 0]
    return Lasso(values / np.linalg.norm(values, axis=1, keepdims=True), beta / beta.std(), np.ones((1, 83)))


def centred(lasso: Lasso, rows: Array) -> tuple[Array, Array]:
    design, target = lasso.candidates[:, rows].T, lasso.target[rows]
    return np.asfortranarray(design - design.mean(axis=0)), target - target.mean()


def worst_gap(lasso: Lasso, penalties: Array, folds: list[Array], paths: list[Array]) -> float:
    """The largest duality gap at any penalty in any fold, as a share of the empty model's objective."""
    gaps = []
    for rows, path in zip(folds, paths, strict=True):
        (design, target), limits = centred(lasso, rows), penalties * rows.sum()
        residuals = target[:, None] - design @ path
        duals = residuals * np.minimum(1, limits / np.abs(design.T @ residuals).max(axis=0))
        primal = (residuals**2).sum(axis=0) / 2 + limits * np.abs(path).sum(axis=0)
        gaps.append((primal - target @ duals + (duals**2).sum(axis=0) / 2).max() / (target @ target / 2))
    return max(gaps)


def run() -> list[Figure]:
    lasso = problem()
    penalties = lasso.penalties(100, 1e-3)
    folds = [np.random.default_rng(0).permutation(83) % FOLDS != fold for fold in range(FOLDS)]

    def peer(solver: Callable[..., tuple[Array, ...]]) -> tuple[float, float]:
        seconds, paths = timed(lambda: [solver(*centred(lasso, rows), alphas=penalties)[1] for rows in folds])
        return seconds, worst_gap(lasso, penalties, folds, paths)

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        ours, solutions = timed(lambda: [list(lasso.path(penalties, rows)) for rows in folds], repeats=3)
        paths = [np.zeros((MEMBERS, len(penalties))) for _ in folds]
        for path, steps in zip(paths, solutions, strict=True):
            for step, solution in enumerate(steps):
                path[solution.members, step] = solution.coefficients
        gap = worst_gap(lasso, penalties, folds, paths)
        peers = {"scikit-learn's lasso_path, the solver of LassoCV": peer(lasso_path)}
        if find_spec("celer"):
            from celer import celer_path

            peers["celer, at LassoCV's tolerance"] = peer(partial(celer_path, pb="lasso", tol=1e-4))
    return [
        Figure(
            f"10-fold LASSO path, 83 x {MEMBERS:,}, beside {name}",
            f"{ours:.2f} s, relative gap {gap:.0e}",
            f"{seconds:.1f} s ({seconds / ours:.0f}x), gap {their_gap:.0e}",
        )
        for name, (seconds, their_gap) in peers.items()
    ]


if __name__ == "__main__":
    show(run())
