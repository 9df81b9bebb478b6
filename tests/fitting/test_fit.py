import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from descriptors import variable
from descriptors.tree import ONE
from formulab.errors import PrototypeError, TableError
from formulab.fitting.finish import to_formula
from formulab.fitting.fit import fit
from formulab.fitting.importance import importances
from formulab.fitting.linearise import linearise, linearise_groups
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Model, Term, intercepts
from formulab.fitting.prototype import EXPONENTIAL, PLAIN, Prototype

ABSOLUTE, RELATIVE = LOSSES["absolute"], LOSSES["relative"]
A, B = np.random.default_rng(0).uniform(1, 3, (2, 60))
NOISE = np.random.default_rng(1).normal(size=60)
TERMS = (Term(ONE), Term(variable("a")), Term(variable("b")))


def standard_errors(data, model, loss):
    return np.array([number.error or 0 for number in to_formula(model, data, loss).coefficients])


def constants(text, data, loss=ABSOLUTE):
    prototype = Prototype.parse(text, data.units)
    return fit(data, prototype, intercepts(prototype), loss)


@pytest.fixture
def nist(reference, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks.nist import problems

    return list(problems(reference))


def test_nist_parameters(nist):
    assert sum(case.solved("start2") for case in nist) == 27
    assert sum(case.solved("start1") for case in nist) >= 26
    assert sum(case.reaches_minimum_unaided() for case in nist) >= 24


def test_nist_standard_errors(nist):
    for case in nist:
        model = case.fit("start2")
        errors = standard_errors(case.data, model, ABSOLUTE)
        assert case.agrees(errors, model.prototype.slots, "certified_sd", digits=2), case.name


@given(st.integers(-30, 30), st.integers(-30, 30), st.sampled_from([ABSOLUTE, RELATIVE]))
def test_the_size_of_the_numbers_does_not_matter(table, input_size, target_size, loss):
    y = 1 + 2 * A + 3 * B + 0.1 * NOISE
    usual = fit(table(a=A, b=B, y=y), PLAIN, TERMS, loss).coefficients
    scaled = fit(table(a=A * 10.0**input_size, b=B, y=y * 10.0**target_size), PLAIN, TERMS, loss).coefficients
    assert scaled * [1, 10.0**input_size, 1] / 10.0**target_size == pytest.approx(usual, rel=1e-6)


@pytest.mark.parametrize("size", [1e-30, 1e-6, 1, 1e6, 1e30])
@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("h*exp(-k*x) + c", lambda x: 5 * np.exp(-2 * x) + 1),
        ("h*exp(-((x - m)/s)^2)", lambda x: 5 * np.exp(-(((x - 2.2) / 0.2) ** 2))),
        ("x/(beta*ln(gamma*x))", lambda x: x / (0.02 * np.log(9 * x))),
        ("top/(1 + exp(-(x - m)/s))", lambda x: 7 / (1 + np.exp(-(x - 1.5) / 0.1))),
        ("h*x^n", lambda x: 3 * x**-1.5),
        ("h*exp(-k/x)", lambda x: 1e13 * np.exp(-40 / x)),
    ],
)
def test_a_start_is_found_at_any_scale(table, text, truth, size):
    data = table(x=A * size, y=truth(A))
    assert constants(text, data).error(data, ABSOLUTE) < 1e-7 * truth(A).std()


@pytest.mark.parametrize("prototype", [PLAIN, EXPONENTIAL])
def test_weighted_relative_fit_agrees_with_scipy(table, prototype):
    y, outer = (1 + A + B**2) * np.exp(0.1 * NOISE), np.exp if prototype is EXPONENTIAL else np.abs
    expected = least_squares(
        lambda c: B * np.log(outer(c[0] + c[1] * A + c[2] * B) / y), [1, 1, 1], ftol=1e-14
    )
    model = fit(table(a=A, b=B, y=y, weights=B**2), prototype, TERMS, RELATIVE)
    assert model.coefficients == pytest.approx(expected.x, rel=1e-4)


def test_collinear_terms_share_their_part(table):
    data = table(a=A, b=1e9 * A, y=1 + 2 * A + 0.01 * NOISE)
    model = fit(data, PLAIN, TERMS, ABSOLUTE)
    assert model.coefficients == pytest.approx([1, 1, 1e-9], rel=0.01)
    assert (standard_errors(data, model, ABSOLUTE) == 0).tolist() == [False, True, True]


def test_a_model_with_other_terms_is_a_start(table):
    data = table(a=A, b=B, y=A / (1 + 0.5 * B + A))
    first = constants("a/s", data)
    model = pickle.loads(pickle.dumps(fit(data, first.prototype, TERMS, ABSOLUTE, start=first)))
    assert (model.coefficients, model.size) == (pytest.approx([1, 1, 0.5]), 2)


def test_errors_are_measured_as_stated(table):
    data = table(a=[1, 2, 3], y=([26.85] * 3, "degC"), groups=np.array([0, 0, 2]))
    predicted = data.target.values + np.array([30, -30, 60])
    assert RELATIVE.error(data, predicted) == pytest.approx(0.15)
    assert ABSOLUTE.error(data, predicted) == pytest.approx(1800**0.5)
    assert {loss.error(data, predicted * np.nan) for loss in LOSSES.values()} == {np.inf}


def test_what_cannot_be_fitted_is_named(table):
    with pytest.raises(TableError, match="row 2"):
        fit(table(a=[1, 2, 3], y=[1, 0, 2]), PLAIN, TERMS[:2], RELATIVE)
    with pytest.raises(PrototypeError, match="row 3"):
        constants("k*ln(a)", table(a=[1, 2, -3], y=[1, 2, 3]))
    with pytest.raises(PrototypeError, match="target"):
        constants("y*a", table(a=A, y=B))


def test_the_linearised_problem_has_the_fit_as_its_solution(table):
    data = table(a=A, b=B, y=np.exp(A - B) + 0.01 * NOISE, weights=A)
    model = fit(data, EXPONENTIAL, TERMS, ABSOLUTE)
    problem = linearise(data, [model], ABSOLUTE)
    design = (problem.weights[0, 0] * np.array([A**0, A, B])).T
    assert np.linalg.lstsq(design, problem.target[0])[0] == pytest.approx(model.coefficients, abs=1e-6)


def test_groups_become_a_row_for_each_slot(table):
    groups = np.arange(60) % 6
    b = 1.0 + groups
    data = table(a=A, b=b, y=2 * b * np.exp(-A * (0.1 + 0.3 * b)), groups=groups)
    problem, values = linearise_groups(data, Prototype.parse("h*exp(-k*a)", data.units), RELATIVE)
    assert values == pytest.approx(np.array([2 * b[:6], 0.1 + 0.3 * b[:6]]).T)
    assert list(problem.columns) == ["b"]
    (h, k), b = problem.weights[0], problem.columns["b"]
    assert np.linalg.lstsq(np.array([h * b, k, k * b]).T, problem.target[0])[0] == pytest.approx(
        [2, 0.1, 0.3]
    )


def test_repeating_rows_within_groups_adds_no_certainty(table):
    once = table(a=A, b=B, y=A + NOISE)
    repeated = table(
        a=A.repeat(25), b=B.repeat(25), y=(A + NOISE).repeat(25), groups=np.arange(60).repeat(25)
    )
    errors = [standard_errors(data, fit(data, PLAIN, TERMS, ABSOLUTE), ABSOLUTE) for data in (once, repeated)]
    assert errors[1] == pytest.approx(errors[0], rel=0.25)


def test_importances_are_mean_shares_of_each_slot():
    prototype = Prototype.parse("p*a + q", {"a": ""})
    model = Model(prototype, (*TERMS[:2], Term(ONE, 1)), np.array([1.0, -1.0, 5.0]))
    assert importances(model, {"a": np.array([1.0, 3.0])}) == pytest.approx([3 / 8, 5 / 8, 1])
