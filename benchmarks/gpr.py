"""The Gaussian process on the 41 elements' curves, beside scikit-learn's; the baselines on large tables."""

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

from formulab import GaussianProcess, Kernel
from formulab.baselines.compare import baseline_predictions
from formulab.fitting.loss import LOSSES
from formulab.imfp import example
from formulab.imfp.gpr import INPUTS, PATH, GprModel, leave_one_out, material_errors
from formulab.table.prepare import from_arrays

from .common import Figure, show, timed

# One step of scikit-learn's optimiser is timed. It needs more steps than this to converge.
PEER_STEPS = 10


def beside_scikit_learn(elements: pd.DataFrame) -> list[Figure]:
    inputs, target = elements[INPUTS].to_numpy(dtype=float, copy=True), np.log(elements[PATH].to_numpy())
    inputs[:, -1] = np.log(inputs[:, -1])
    kernel = Kernel(3 * inputs.std(axis=0), variance=2.0, noise=1e-5)
    ours = GaussianProcess(kernel).fit(inputs, target, elements[example.GROUP])
    covariance = ConstantKernel(2.0) * RBF(kernel.length_scales) + WhiteKernel(2e-5)
    theirs = GaussianProcessRegressor(covariance, alpha=0, optimizer=None).fit(inputs, target - target.mean())
    points = inputs[::29] * 1.05
    mean, deviation = theirs.predict(points, return_std=True)
    difference = np.abs(
        [ours.predict(points) - target.mean() - mean, ours.deviation(points) - deviation]
    ).max()

    seconds, _ = timed(lambda: GprModel(elements), repeats=3)
    step, _ = timed(lambda: theirs.log_marginal_likelihood(covariance.theta, eval_gradient=True), repeats=2)
    return [
        Figure(
            "Gaussian process: largest difference from scikit-learn's mean and deviation", f"{difference:.0e}"
        ),
        Figure(
            f"Gaussian process: fit of the 41 elements, {len(elements):,} points",
            f"{seconds:.3f} s",
            f"scikit-learn: {step:.1f} s for one step; scaled to {PEER_STEPS} steps, "
            f"{PEER_STEPS * step / seconds:.0f}x",
        ),
    ]


def left_out(elements: pd.DataFrame) -> Figure:
    seconds, prediction = timed(lambda: leave_one_out(elements))
    errors = material_errors(elements, prediction.imfp).mean()
    return Figure(
        "Gaussian process: each element left out, hyperparameters refitted",
        f"{errors['plain']:.1%} ({errors['log']:.1%} in the log measure) in {seconds:.1f} s",
        "Liu 2021: 6.9% in the log measure, on other curves",
    )


def baselines(rows: int, width: int) -> Figure:
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, width))
    data = from_arrays(X, X[:, 0] * np.sin(2 * X[:, 1]) / X[:, 2] + random.normal(0, 0.01, rows))
    seconds, predictions = timed(lambda: baseline_predictions(data, np.arange(rows) % 5, LOSSES["absolute"]))
    error = LOSSES["absolute"].error(data, predictions["gpr"])
    return Figure(
        f"Baselines, 5 folds, {rows:,} rows of {width} inputs",
        f"{seconds:.1f} s; the Gaussian process is off by {error:.3f}",
        "the noise is 0.010",
    )


def run() -> list[Figure]:
    curves, materials = example.table(), example.bundled("materials")
    elements = curves[curves[example.GROUP].isin(materials[example.GROUP][materials["kind"] == "element"])]
    with threadpool_limits(1):
        sizes = [baselines(*size) for size in ((100, 10), (3000, 10), (200_000, 10), (200_000, 100))]
        return [*beside_scikit_learn(elements), left_out(elements), *sizes]


if __name__ == "__main__":
    show(run())
