from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from formulab.baselines import gp
from formulab.baselines.gp import GaussianProcess
from formulab.baselines.grid import Grid
from formulab.baselines.kernel import Kernel
from formulab.baselines.rows import Rows
from formulab.errors import TableError

KERNEL = Kernel(np.array([0.8, 1.5, 2.0]), variance=1.7, noise=1e-3, group_share=0.2)


def curves(seed=0, groups=7, points=9):
    """Shuffled rows of curves on a shared grid, which is the middle input."""
    random = np.random.default_rng(seed)
    group, point = np.divmod(random.permutation(groups * points), points)
    properties, grid = random.normal(size=(groups, 2)), random.normal(size=points)
    X = np.column_stack([properties[group, 0], grid[point], properties[group, 1]])
    weights = random.uniform(0.5, 4, groups)[group] * random.uniform(0.5, 2, points)[point]
    return X, np.sin(X[:, 0] + X[:, 1]) + 0.05 * random.normal(size=len(X)), group, weights


@given(seed=st.integers(0, 999), dropped=st.integers(0, 1))
def test_agrees_with_scikit_learn(seed, dropped):
    X, y, groups, weights = (each[dropped:] for each in curves(seed))
    ours = GaussianProcess(KERNEL).fit(X, y, groups, weights)
    assert ours.method_ == ["grid", "rows"][dropped]

    # The group's number is a fourth input, which one part of the kernel ignores and the other tells apart.
    shared, own = (RBF([*KERNEL.length_scales, scale]) for scale in (1e9, 1e-3))
    covariance = ConstantKernel(KERNEL.variance) * (shared + ConstantKernel(KERNEL.group_share) * own)
    noise, level = KERNEL.variance * KERNEL.noise, np.average(y, weights=weights)
    theirs = GaussianProcessRegressor(covariance, alpha=noise / weights, optimizer=None)
    theirs.fit(np.c_[X, groups], y - level)
    points = X[:20] + 0.3
    mean, deviation = theirs.predict(np.c_[points, np.full(20, -1)], return_std=True)
    assert ours.predict(points) == pytest.approx(mean + level, abs=1e-8)
    assert ours.deviation(points) == pytest.approx(np.sqrt(deviation**2 + noise), abs=1e-8)
    assert ours.log_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_, abs=1e-7)


@pytest.mark.parametrize("arrange", [Grid.find, lambda rows: rows], ids=["grid", "rows"])
def test_slopes_are_those_of_the_likelihood(arrange):
    X, y, groups, weights = curves()
    layout = arrange(Rows(X, y, weights, groups))

    def cost(logs):
        solution = layout.solve(Kernel(np.exp(logs[:3]), 1.0, *np.exp(logs[3:])))
        return solution.log_determinant + solution.misfit / KERNEL.variance

    logs = np.log([*KERNEL.length_scales, KERNEL.noise, KERNEL.group_share])
    differences = [(cost(logs + step) - cost(logs - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
    assert layout.solve(KERNEL).slopes(KERNEL.variance) == pytest.approx(differences, rel=1e-5)


def test_left_out_variance_is_that_of_refitting_without_each_group():
    X, y, groups, weights = curves()
    squares = []
    for held in (groups == group for group in set(groups)):
        others = Rows(X[~held], y[~held], weights[~held], groups[~held]).solve(KERNEL)
        variance = 1 + KERNEL.group_share + KERNEL.noise / weights[held] - others.explained(X[held])
        squares += list((others.mean(X[held]) - y[held]) ** 2 / variance)
    solution = Grid.find(Rows(X, y, weights, groups)).solve(KERNEL)
    assert solution.left_out_variance() == pytest.approx(np.mean(squares))


def test_weights_that_do_not_factor_leave_the_grid():
    X, y, groups, weights = curves()
    weights[0] *= 2
    assert GaussianProcess(KERNEL).fit(X, y, groups, weights).method_ == "rows"


def test_inducing_points_come_close_to_the_exact_process(monkeypatch):
    X = np.random.default_rng(0).normal(size=(700, 3))
    y, kernel = np.sin(X[:, 0]) * X[:, 1], replace(KERNEL, group_share=0.0)
    exact = GaussianProcess(kernel).fit(X, y)
    monkeypatch.setattr(gp, "EXACT_ROWS", 100)
    induced = GaussianProcess(kernel).fit(X, y)
    assert (induced.method_, induced.log_likelihood_) == ("inducing points", None)
    assert induced.predict(X / 2) == pytest.approx(exact.predict(X / 2), abs=1e-4)
    assert induced.deviation(X / 2) == pytest.approx(exact.deviation(X / 2), abs=1e-4)


def test_tuning_finds_the_noise_and_the_idle_input():
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (400, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + random.normal(0, 0.1, 400)
    process = GaussianProcess().fit(X[:150], y[:150])
    kernel = process.kernel_
    assert np.sqrt(kernel.noise * kernel.variance) == pytest.approx(0.1, rel=0.2)
    assert kernel.length_scales[2] > 10 * kernel.length_scales[0]
    inside = np.abs(process.predict(X[150:]) - y[150:]) < 1.645 * process.deviation(X[150:])
    assert inside.mean() == pytest.approx(0.9, abs=0.06)


def test_units_and_the_scale_of_weights_change_nothing():
    X, y, groups, weights = curves()
    units = np.array([1e-20, 1.0, 1e12])
    plain = GaussianProcess(trend=True).fit(X, y, groups, weights).predict(X + 0.1)
    scaled = GaussianProcess(trend=True).fit(X * units, y * 1e-30, groups, weights * 1e9)
    assert scaled.predict((X + 0.1) * units) * 1e30 == pytest.approx(plain, abs=1e-5)


def test_constant_target_and_constant_input():
    X = np.c_[np.arange(6.0), np.ones(6)]
    assert GaussianProcess().fit(X, np.full(6, 2.0)).predict([[9.0, 3.0]]) == pytest.approx([2.0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0, 2.0], [1.0, 2.0]), "X must be a table"),
        (([[1.0], [2.0]], [1.0]), "y must have one value for each of 2 rows"),
        (([[1.0], [np.nan]], [1.0, 2.0]), "X holds a gap"),
        (([[1.0], [2.0]], [1.0, 2.0], None, [1.0, 0.0]), "must be positive"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(TableError, match=message):
        GaussianProcess().fit(*arguments)
