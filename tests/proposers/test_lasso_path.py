import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LassoCV, lars_path
from sklearn.model_selection import PredefinedSplit

from formulab.parallel.resources import Resources
from formulab.proposers.lasso.merging import merge
from formulab.proposers.lasso.path import Lasso
from formulab.proposers.lasso.penalty import cross_validate, fold_numbers
from formulab.settings import Settings


def powers(seed, rows, members):
    """Products of powers of three columns, which are as correlated as a pool's members."""
    random = np.random.default_rng(seed)
    values = np.exp(random.uniform(-1, 1, (members, 3)) @ random.normal(0, 0.5, (3, rows)))
    target = values[0] - values[1] + random.normal(0, 0.1, rows)
    values -= values.mean(axis=1, keepdims=True)
    return Lasso(values / np.linalg.norm(values, axis=1, keepdims=True), target, np.ones((1, rows)))


def dense(solution, members):
    return np.bincount(solution.members, solution.coefficients, members)


@given(seed=st.integers(0, 999), rows=st.integers(5, 40), members=st.sampled_from([2, 30, 1500]))
def test_every_solution_is_optimal_on_the_whole_pool(seed, rows, members):
    lasso, kept = powers(seed, rows, members), np.arange(rows) % 5 > 0
    penalties = lasso.penalties(25, 1e-4)
    for penalty, solution in zip(penalties, lasso.path(penalties, kept), strict=True):
        residual = (lasso.target - dense(solution, members) @ lasso.candidates)[kept]
        pull = lasso.candidates[:, kept] @ (residual - residual.mean()) / kept.sum() / penalty
        assert np.abs(pull).max() < 1 + 1e-4
        assert pull[solution.members] == pytest.approx(np.sign(solution.coefficients), abs=1e-4)


def test_path_is_that_of_least_angle_regression():
    lasso = powers(0, 40, 600)
    knots, _, expected = lars_path(
        lasso.candidates.T, lasso.target - lasso.target.mean(), method="lasso", max_iter=25
    )
    found = [dense(solution, 600) for solution in lasso.path(knots, np.ones(40, dtype=bool))]
    assert np.array(found) == pytest.approx(expected.T, abs=1e-5)


def test_cross_validation_picks_what_scikit_learn_picks():
    random = np.random.default_rng(1)
    values, blocks = random.normal(size=(25, 60)) / 60**0.5, np.arange(60) // 3
    lasso = Lasso(values, 5 * values[0] - 3 * values[1] + random.normal(0, 0.3, 60), np.ones((1, 60)))
    folds = PredefinedSplit(fold_numbers(blocks))
    theirs = LassoCV(alphas=lasso.penalties(150, 1e-5), cv=folds, tol=1e-10).fit(values.T, lasso.target)
    for threads in (1, 2):
        assert dense(cross_validate(lasso, blocks, Resources(Settings(n_jobs=threads))), 25) == pytest.approx(
            theirs.coef_, abs=1e-6
        )


@given(st.lists(st.integers(0, 30), min_size=2).filter(lambda blocks: len(set(blocks)) > 1))
def test_blocks_stay_whole(blocks):
    folds = fold_numbers(np.array(blocks))
    assert len(set(zip(blocks, folds, strict=True))) == len(set(blocks))
    assert len(set(folds)) == min(10, len(set(blocks)))


@given(seed=st.integers(0, 999), rows=st.integers(3, 30), tolerance=st.sampled_from([0.0, 1e-3, 0.1]))
def test_merging_keeps_predictions(seed, rows, tolerance):
    random = np.random.default_rng(seed)
    a, b = random.uniform(1, 3, (2, rows))
    sizes = 10.0 ** random.integers(-12, 12, 8)
    values = np.array([a**0, a, b, b / a, a**0.4, a**0.5, a + b, (a + b) / a]) * sizes[:, None]
    coefficients = random.normal(size=8) / sizes
    merged = merge(values, coefficients, range(7, 0, -1), tolerance)
    assert np.linalg.norm((merged - coefficients) @ values) <= tolerance + 1e-9
    assert merged[6] == merged[7] == 0


def test_merging_folds_a_near_twin_and_keeps_an_unlike_term():
    x = np.linspace(1, 2, 20)
    merged = merge(np.array([x**0, np.sin(9 * x), x**0.5, x**0.4]), np.ones(4), [3, 2, 1], tolerance=0.01)
    assert (merged != 0).tolist() == [True, True, True, False]
