"""What a search returns under requirements, and with a prototype's bounds and inputs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulab import discover
from formulab.errors import FormulabError


def noisy(values, size, seed=0):
    return values + size * np.random.default_rng(seed).normal(size=len(values))


def test_falling_counts_stay_positive_in_every_size_and_rival(found):
    x = np.linspace(1, 10, 60)
    counts = np.random.default_rng(0).poisson(3000 / x**3)
    selection, formula = found({"x": x, "y": counts}, require=["y > 0", "y decreasing in x"])
    assert formula.predict({"x": 15.0}) == pytest.approx(3000 / 15**3, rel=0.3)
    for model in (*selection.by_size.values(), *(model for _, model in selection.doubt.rivals)):
        values = selection.formula(model).predict({"x": np.linspace(0.01, 20, 5000)})
        assert values.min() > 0 and np.diff(values).max() <= 0
    assert selection.notes[0].startswith("Proved") and "x = 0..20" in selection.notes[0]


def test_an_isotherm_starts_at_zero_and_levels_off(found):
    p = np.geomspace(0.02, 2, 30)
    columns = {"p [bar]": p, "q [mmol/g]": noisy(12 * p / (0.3**0.6 + p**0.6) ** (1 / 0.6), 0.08)}
    _, formula = found(columns, require="q = 0 at p = 0; q increasing in p; q bounded as p -> inf")
    zero, beyond, far = formula.predict({"p": [0, 8, 1e9]})
    assert zero == 0 and beyond == pytest.approx(9.66, rel=0.1) and far < 25


def test_drag_follows_the_required_power(found):
    Re = np.geomspace(2, 2000, 50)
    drag = 24 / Re * (1 + 0.15 * Re**0.687) * noisy(np.ones(50), 0.01)
    _, formula = found({"Re": Re, "Cd": drag}, require="Cd ~ Re^-1 as Re -> 0")
    assert formula.predict({"Re": 1e-6}) * 1e-6 == pytest.approx(24, rel=0.15)


def test_a_value_in_celsius_is_met_by_the_printed_constants(found):
    t = np.linspace(1, 9, 30)
    columns = {"t [s]": t, "T [degC]": noisy(21.3 + 58.1 * np.exp(-t / 3), 0.3)}
    options = {"prototype": "a + b*exp(-t/tau)", "max_terms": 0}
    _, formula = found(columns, require="T = 80 at t = 0", **options)
    assert formula.predict({"t": 0.0}) == pytest.approx(80, abs=1e-9)
    assert all(float(f"{one.value:.6g}") == one.value for one in formula.coefficients)


def test_symmetry_and_an_input_that_must_appear(found):
    a, b, c = np.random.default_rng(0).uniform(1, 3, (3, 40))
    columns = {"a [m]": a, "b [cm]": 100 * b, "c": c, "y": noisy(a**2 + 1.05 * b**2, 0.1)}
    _, formula = found(columns, require=["y symmetric in a, b", "y uses c"])
    one, swapped, other = formula.predict({"a": [1, 2.5, 1], "b": [250, 100, 250], "c": [1, 1, 3]})
    assert one == pytest.approx(swapped, rel=1e-9) and one == pytest.approx(7.4, rel=0.05) and one != other


def test_pure_constants_are_found_or_shown_to_be_impossible(found):
    L, g, h = np.random.default_rng(0).uniform(1, 5, (3, 50))
    period = noisy(6 * np.sqrt(L / g) * (1 + np.tanh(h / L)), 0.05)
    columns = {"L [m]": L, "g [m/s^2]": g, "h [m]": h, "T [s]": period}
    _, formula = found(columns, require="pure constants")
    assert not any(one.unit.dimension for one in formula.coefficients)
    assert np.std(formula.predict({"L": L, "g": g, "h": h}) - period) < 0.08
    with pytest.raises(FormulabError, match="no formula meets 'pure constants'"):
        found({"L [m]": L, "h [m]": h, "T [s]": period}, require="pure constants")


def test_a_contradiction_is_named_with_its_cost(found):
    x = np.linspace(1, 5, 30)
    columns = {"x": x, "y": noisy(8 - x, 0.05)}
    selection, formula = found(columns, require=["y increasing in x", "y < 100"], max_terms=1)
    assert np.diff(formula.predict({"x": x})).min() >= 0
    assert "The data contradict 'y increasing in x': the RMSE is 1.2" in selection.notes[-1]
    assert "against 0.04" in selection.notes[-1]
    with pytest.raises(FormulabError, match=r"meets 'y < 1' together with 'y > 2'|meets 'y > 2', 'y < 1'"):
        found(columns, require=["y > 2", "y < 1"], max_terms=1)


def test_a_search_without_time_meets_them_and_blames_no_requirement(found):
    x = np.linspace(1, 5, 30)
    selection, formula = found({"x": x, "y": noisy(3 * x, 0.1)}, require="y = 0 at x = 0", max_seconds=0)
    assert formula.predict({"x": 0.0}) == 0 and selection.notes == (
        "Proved for this formula: 'y = 0 at x = 0'.",
    )


def test_several_targets_each_meet_their_own():
    x = np.linspace(1, 5, 30)
    frame = pd.DataFrame({"x": x, "u": noisy(9.5 - x, 0.2), "v": noisy(2 * x, 0.2, 1)})
    formula = discover(frame, ["u", "v"], require=["u >= 0", "v = 0 at x = 0"], cv=0, n_jobs=1).formula
    values = formula.predict({"x": np.linspace(0, 10, 1001)})
    assert values[:, 0].min() >= 0 and abs(values[0, 1]) < 1e-8


def test_a_constant_ends_at_its_bound_and_a_note_says_so(found):
    x = np.linspace(0.2, 8, 40)
    selection, formula = found({"x": x, "y": noisy(2 * x**1.3, 0.1)}, prototype="a*x^n; 0 < n < 1")
    assert formula.defined["n"].value == 1 and "n ends at its upper bound, 1" in selection.notes[0]
    selection, formula = found({"x": x, "y": noisy(2 * x**0.6, 0.01)}, prototype="a*x^n; 0 < n < 1")
    assert formula.defined["n"].value == pytest.approx(0.6, abs=0.01) and not selection.notes


@pytest.mark.parametrize("method", ["subset", "lasso"])
def test_slots_read_only_their_columns(found, method):
    a, b, c, e = np.random.default_rng(0).uniform(1, 3, (4, 80))
    columns = {"a": a, "b": b, "c": c, "e": e, "y": noisy(a / e + b**2 * c, 0.01)}
    _, formula = found(columns, prototype="f(a, e) + g(b, c)", method=method)
    assert formula.defined["f"].names == {"a", "e"} and formula.defined["g"].names == {"b", "c"}
    assert formula.predict({"a": 2, "b": 2, "c": 2, "e": 2}) == pytest.approx(9, rel=0.02)


GRID = np.linspace(1e-3, 10, 20_001)
HOLDS = {
    "y >= 0": lambda f: f(GRID).min() >= 0,
    "y <= 4": lambda f: f(GRID).max() <= 4,
    "y increasing in x": lambda f: np.diff(f(GRID)).min() >= -1e-11,
    "y decreasing in x": lambda f: np.diff(f(GRID)).max() <= 1e-11,
    "y convex in x": lambda f: np.diff(f(GRID), 2).min() >= -1e-11,
    "y concave in x": lambda f: np.diff(f(GRID), 2).max() <= 1e-11,
    "y = 1 at x = 0": lambda f: abs(f(0.0) - 1) < 1e-8,
    "y = 2 at x = 3": lambda f: abs(f(3.0) - 2) < 1e-8,
    "y bounded as x -> inf": lambda f: abs(f(1e14)) < 2 * max(abs(f(1e7)), 40),
}
CURVES = [lambda x: 5 * x / (2 + x), lambda x: 4 * np.exp(-x / 2), lambda x: 2 + np.sin(x), np.log1p]


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    st.sets(st.sampled_from(list(HOLDS)), min_size=1, max_size=3).filter(
        lambda chosen: not {"y = 1 at x = 0", "y = 2 at x = 3"} <= chosen
    ),
    st.sampled_from(CURVES),
    st.sampled_from([{}, {"method": "lasso"}, {"depth": 1}]),
)
def test_returned_formulas_meet_random_requirements_on_a_dense_grid(found, chosen, curve, options):
    """A constant meets any such choice, so there is always a formula."""
    x = np.linspace(0.5, 5, 25)
    selection, _ = found({"x": x, "y": noisy(curve(x), 0.1)}, require=chosen, **options)
    for formula in map(selection.formula, selection.by_size.values()):
        assert all(HOLDS[text](lambda x, one=formula: one.predict({"x": x})) for text in chosen), formula
