import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from descriptors import Unit, variable
from formulab.errors import DimensionError, FormulabError, PrototypeError
from formulab.formula.formula import Formula
from formulab.formula.parser import parse_descriptor
from formulab.formula.symbolic import term_text

ENERGY = Formula.from_text("E = m*v^2/2", {"E": "J", "m": "g", "v": "m/s"})


def test_columns_are_matched_by_name_and_converted():
    table = pd.DataFrame({"note": ["a", "b"], "v [km/h]": [36, 72], "m [kg]": [2, np.nan]})
    assert ENERGY.predict(table) == pytest.approx([100, np.nan], nan_ok=True)
    assert ENERGY.text(legend=False) == "E = m*v^2/2000"
    assert pickle.loads(pickle.dumps(ENERGY)) == ENERGY


def test_many_rows_and_grids_keep_their_shape():
    m, v = np.arange(3000.0)[:, None], np.arange(100.0)
    np.testing.assert_allclose(ENERGY.predict({"m": m, "v": v}), m * v**2 / 2000)
    assert ENERGY.predict({"m": [], "v": []}).shape == (0,)


def test_printed_conversions_are_not_applied_twice():
    units = {"y": "degF", "T": "degC", "a": "nm", "b": "Å"}
    formula = Formula.from_text("y = T*(a + b)/a", units)
    for one in (formula, Formula.from_text(formula.text(), units)):
        assert one.predict({"T": 26.85, "a": 1, "b": 10}) == pytest.approx(600 * 1.8 - 459.67)


def test_empirical_numbers_take_the_units_that_they_need():
    text = "y = 1.5*u - 0.3*sqrt(t)\nu = (1 + t/(2*t0))^2\nt0 = 60"
    units = {"y": "m", "t": "s", "t0": "s"}
    formula = Formula.from_text(text, units, empirical=True)
    assert [number.unit for number in formula.coefficients] == [Unit.parse("m"), Unit.parse("m/s^0.5")]
    assert formula.evaluate({"t": 120})["u"] == 4
    with pytest.raises(DimensionError):
        Formula.from_text(text, units)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("a + -b", "a - b"),
        ("1.0*a - 1*b + -2*c", "a - b - 2*c"),
        ("c + (b - a) - (a - b)", "c + b - a - (a - b)"),
        ("a**0.40*b**(1/3)/(c*a)", "a^0.4*b^(1/3)/(c*a)"),
        ("-(a^2) + (-a)^2 + (a^b)^c", "-a^2 + (-a)^2 + (a^b)^c"),
        ("1.50e-07*log(a) + 3000000*b", "1.5e-7*ln(a) + 3e6*b"),
    ],
)
def test_text_keeps_the_authors_order(text, printed):
    assert str(Formula.from_text(text)) == f"y = {printed}"


def test_long_sums_are_broken_over_lines():
    formula = Formula.from_text(" + ".join(f"1.234*a^{n}" for n in range(2, 30)))
    assert max(map(len, formula.text().splitlines())) < 100
    assert Formula.from_text(formula.text()) == formula
    assert len(formula.latex_lines()) > 3


def test_check_names_the_row_and_the_term():
    formula = Formula.from_text("ln(a - 1) + 1/b", ranges={"a": (0, 5)})
    columns = {"a": [2, 0.5, 9, 2, 2], "b": [1, 1, 1, 0, np.nan]}
    assert [problem[:3] for problem in formula.check(columns)] == [
        (1, "undefined", "ln(a - 1)"),
        (2, "outside", "a"),
        (3, "undefined", "1/b"),
        (4, "missing", "b"),
    ]
    assert formula.check(columns)[1].message == "a = 9 is outside its range, 0 to 5"
    assert formula.in_domain(columns).tolist() == [True, False, False, False, False]
    assert np.isnan(formula.predict(columns)).tolist() == [False, True, False, True, True]


@pytest.mark.parametrize("relative", [False, True])
def test_intervals_cover_their_share(relative):
    x = np.linspace(5, 10, 4000)
    y = x * np.exp(0.1 * np.random.default_rng(0).normal(size=len(x)))
    formula = Formula.from_text("x")
    low, high = formula.calibrated(y[::2], x[::2], relative).predict_interval({"x": x[1::2]}, 0.8)
    assert ((low <= y[1::2]) & (y[1::2] <= high)).mean() == pytest.approx(0.8, abs=0.03)
    with pytest.raises(FormulabError, match="no intervals"):
        formula.predict_interval({"x": x})


@pytest.mark.parametrize(("rows", "level"), [(3, 0.9), (8, 0.9), (8, 0.999), (30, 0.99)])
def test_a_level_that_the_rows_cannot_support_widens_the_interval(rows, level):
    formula = Formula.from_text("x").calibrated(np.zeros(rows), np.linspace(0.1, 1, rows))
    multiple = formula.predict_interval({"x": 0}, level)[1]
    chance = np.random.default_rng(0)

    def missed(draw):
        new, *seen = np.abs(draw(size=(rows + 1, 200_000)))
        return np.mean(new > multiple * np.max(seen, axis=0))

    assert missed(chance.laplace) == pytest.approx(1 - level, rel=0.2)
    assert missed(chance.normal) < 1 - level


def test_a_term_is_the_descriptor_that_a_search_would_build():
    a, b = columns = variable("Ep", "eV"), variable("band gap", "meV")
    assert parse_descriptor("sqrt(Ep^2 - `band gap`^2)", columns) == (a**2 - b**2) ** 0.5
    term = pickle.loads(pickle.dumps(parse_descriptor("atan(max(Ep, 3 [eV])/Ep)", columns)))
    assert term.evaluate({"Ep": np.array([1.0])}) == pytest.approx(np.arctan(3))
    assert term_text((a - b) / a) == "(Ep - `band gap`/1000)/Ep"
    with pytest.raises(PrototypeError, match="Did you mean 'Ep'"):
        parse_descriptor("ep^2", columns)


def test_a_published_formula_loads_no_heavy_library():
    script = """
import sys
from descriptors import Unit
from formulab.formula.formula import Formula
formula = Formula.from_text("y = 0.1*E^0.8", {"y": Unit.of(nm=1), "E": Unit.of(eV=1)}, empirical=True)
formula.latex(), formula.text(), formula.predict({"E": 1000})
print(*sorted({"pint", "pandas", "scipy", "sympy"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    ("text", "pole"),
    [
        ("1/a", 0),
        ("ln(a)", 0),
        ("a^-2", 0),
        ("a^-0.5", 0),
        ("exp(a)", 1e3),
        ("cosh(a)", 1e3),
        ("a*a", 1e200),
        ("a^3", 1e200),
        ("gamma(a)", 200),
        ("gamma(a)", 0),
        ("atanh(a)", 1),
        ("erf(a) + 1/a", 0),
        ("log10(a)", 0),
    ],
)
def test_a_pole_or_an_overflow_is_nan(text, pole):
    values = np.r_[np.full(40, 0.5), pole, np.full(40, 0.5)]
    assert np.flatnonzero(np.isnan(Formula.from_text(text).predict({"a": values}))).tolist() == [40]


def test_an_infinite_input_is_outside_the_domain():
    assert Formula.from_text("1 + 2*a").in_domain({"a": [1, np.inf]}).tolist() == [True, False]
