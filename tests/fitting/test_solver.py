"""The compiled fitter against scipy and plain numpy."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from formulab.fitting.solver import Fit
from formulab.fitting.tape import tape_of
from formulab.formula.syntax import read_statements

(DECAY,) = (statement.tree for statement in read_statements("A*exp(-x/tau) + floor - y", ()))


def runs(labels, rows):
    random = np.random.default_rng(0)
    label, x = np.repeat(np.arange(labels), rows), random.uniform(0, 8, labels * rows)
    return label, x, (1 + label) * np.exp(-x / 2.5) + 0.3 + random.normal(0, 0.02, len(x))


@pytest.mark.parametrize(("labels", "rows"), [(1, 30), (1, 2500), (6, 20)])
def test_shared_and_own_constants_agree_with_scipy(labels, rows):
    label, x, y = runs(labels, rows)
    start = np.ones(2 + labels)
    theirs = least_squares(
        lambda p: p[2:][label] * np.exp(-x / p[0]) + p[1] - y, start, ftol=1e-14, xtol=1e-14
    )
    tape = tape_of(DECAY, ("tau", "floor", "A"), ("x", "y"))
    fit = Fit(tape, np.array([x, y]), start[:2], start[2:, None], rows * np.arange(labels + 1))
    assert fit.minimise() == pytest.approx(2 * theirs.cost)
    assert np.r_[fit.values, fit.own[:, 0]] == pytest.approx(theirs.x, rel=1e-5)
    expected = np.linalg.inv(theirs.jac.T @ theirs.jac)[:2, :2]
    assert fit.covariance(np.ones(2, bool), 1.0, 1e6) == pytest.approx(expected, rel=1e-3)


def test_a_constant_stays_within_its_limits_or_as_it_was_fixed():
    _, x, y = runs(1, 50)
    fit = Fit.of(DECAY, {"x": x, "y": y}, {"A": 1, "tau": 1, "floor": 0.3})
    fit.limits = np.array([[-np.inf, 0, -np.inf], [np.inf, 2, np.inf]])
    fit.minimise(np.array([True, True, False]))
    assert fit.values[1:].tolist() == [2, 0.3]
    assert fit.values[0] == pytest.approx(np.linalg.lstsq(np.exp(-x / 2)[:, None], y - 0.3)[0][0], rel=0.02)


def test_an_undefined_start_costs_infinity():
    fit = Fit.of(DECAY, {"x": np.ones(3), "y": np.ones(3)}, {"A": 1, "tau": 1, "floor": 0})
    assert fit.from_each(np.array([[1, np.nan, 0], [1, 1, 0]]), None, 9, 1e-9)[1] == pytest.approx(
        [np.inf, 0]
    )
