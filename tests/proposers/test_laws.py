import numpy as np
import pandas as pd
import pytest
import sympy

from formulab import FormulaRegressor
from formulab.judging.front import Front
from formulab.judging.judge import Judge
from formulab.parallel.resources import Resources
from formulab.proposers.brief import Brief
from formulab.proposers.laws.stages import propose_laws
from formulab.settings import Settings
from formulab.table.prepare import from_arrays


def draw(ranges, rows=300, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame({header: random.uniform(*ends, rows) for header, ends in ranges.items()})


def laws_in(data, pauses=None, **options):
    settings = Settings(**options)
    brief = Brief(data, settings, Front(Judge(data, settings)), Resources(settings))
    (pauses if pauses is not None else []).extend(propose_laws(brief))
    return brief.front.entries


def laws_of(table, target, unit="", **options):
    data = from_arrays(table, pd.Series(np.asarray(target), name=f"y [{unit}]" if unit else "y"))
    return laws_in(data, **options)


def expression(law):
    model = law.models
    coefficients = [model.exact.get(at, value) for at, value in enumerate(model.coefficients)]
    return sum(c * term.descriptor.expr for c, term in zip(coefficients, model.terms, strict=True))


def readings(text, table):
    symbols = [sympy.Symbol(header.split(" [")[0]) for header in table]
    expr = sympy.sympify(text, locals={symbol.name: symbol for symbol in symbols})
    return expr, sympy.lambdify(symbols, expr)(*table.to_numpy().T)


MOVING = {"m [kg]": (1, 5), "v [m/s]": (1, 2), "c [m/s]": (3, 9)}
PURE_LAWS = {
    "power law": ("2*pi*sqrt(m/k)", "s", {"m [kg]": (1, 5), "k [N/m]": (1, 9)}),
    "mixed units": ("m*v**2/2000", "J", {"m [g]": (1, 500), "v [m/s]": (1, 9)}),
    "bracket": ("m/sqrt(1 - v**2/c**2)", "kg", MOVING),
    "root of a sum": ("sqrt(a**2 + b**2 + c**2)", "m", {f"{name} [m]": (-3, 5) for name in "abc"}),
    "degrees": ("F*r*sin(pi*a/180)", "J", {"F [N]": (1, 5), "r [m]": (1, 5), "a [degree]": (5, 300)}),
    "arc": ("asin(n*sin(a))", "", {"n": (0.1, 0.9), "a": (0.2, 3)}),
    "decay": (
        "U*(1 - exp(-t/(R*C)))",
        "V",
        {"U [V]": (1, 9), "t [ms]": (1, 50), "R [kohm]": (1, 5), "C [uF]": (2, 9)},
    ),
    "logarithm": ("(a - b)/log(a/b)", "K", {"a [K]": (30, 90), "b [K]": (5, 25)}),
}


@pytest.mark.parametrize(("text", "unit", "ranges"), PURE_LAWS.values(), ids=PURE_LAWS)
def test_a_law_of_pure_numbers_comes_back_exactly(text, unit, ranges):
    table = draw(ranges)
    true, target = readings(text, table)
    (law,) = laws_of(table, target, unit)
    found = expression(law)
    assert not found.atoms(sympy.Float)
    for row in draw(ranges, rows=3, seed=1).to_numpy():
        point = {sympy.Symbol(h.split(" [")[0]): sympy.Rational(v) for h, v in zip(ranges, row, strict=True)}
        assert abs((found - true).subs(point).evalf(40)) < 1e-30


def test_a_constant_that_the_table_lacks_is_fitted_with_its_unit():
    table = draw({"A [1/s]": (1e8, 1e9), "E [kJ/mol]": (40, 80), "T [degC]": (10, 150)})
    _, rate = readings("A*exp(-1000*E/(8.314*(T + 273.15)))", table)
    (law,) = laws_of(table, rate, "1/s")
    far = {"A": np.array([1.0]), "E": np.array([5.0]), "T": np.array([900.0])}
    assert law.models.predict(far) == pytest.approx(np.exp(-5000 / (8.314 * 1173.15)), rel=1e-7)
    assert law.models.exact == {0: 1}


def test_a_series_that_starts_at_zero_gives_a_law_that_holds_there():
    table = pd.DataFrame({"S [mmol/L]": np.linspace(0, 20, 41)})
    _, speed = readings("7.3*S/(2.6 + S)", table)
    (law,) = laws_of(table, speed, "umol/s")
    assert law.models.predict({"S": np.array([0, 1e6])}) == pytest.approx([0, 7.3], rel=1e-4)


def test_the_form_survives_noise_and_the_contest_with_sums():
    table = draw(MOVING | {"v [m/s]": (0.5, 2.8)}, rows=250)
    true, mass = readings("m/sqrt(1 - v**2/c**2)", table)
    noisy = mass + 0.02 * np.random.default_rng(1).normal(size=len(mass))
    found = FormulaRegressor().fit(table, pd.Series(noisy, name="y [kg]")).formula_.expr
    point = {"m": 1, "v": 0.999, "c": 1}
    assert float(found.subs(point)) == pytest.approx(float(true.subs(point)), rel=0.01)


def test_a_table_rounded_to_six_digits_gives_the_exact_law():
    table = draw(MOVING)
    true, mass = readings("m/sqrt(1 - v**2/c**2)", table)
    six_digits = np.vectorize(lambda value: float(f"{value:.6g}"))
    (law,) = laws_of(table.map(six_digits).astype(float), six_digits(mass), "kg")
    assert expression(law) == true


@pytest.mark.parametrize("loss", ["absolute", "relative"])
def test_keplers_planets_give_three_halves(loss):
    # Kepler, Harmonices Mundi (1619).
    table = pd.DataFrame({"a [au]": [0.389, 0.724, 1, 1.524, 5.2, 9.51]})
    periods = pd.Series([87.77, 224.7, 365.25, 686.95, 4332.62, 10759.2], name="P [day]")
    found = FormulaRegressor(loss=loss).fit(table, periods).formula_.expr
    assert found.as_coeff_Mul()[1] == sympy.Symbol("a") ** sympy.Rational(3, 2)


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_no_law_and_ends_soon(seed):
    table, polls = draw({f"x{at} [m]": (1, 2) for at in range(5)}, rows=120, seed=seed), []
    target = np.random.default_rng(100 + seed).normal(5, 1, 120)
    assert laws_of(table, target, "m", pauses=polls) == []
    assert len(polls) < 60


@pytest.mark.parametrize("settings", [{"bar": ("sqrt",)}, {"depth": 1}, {"max_terms": 0}])
def test_a_law_that_the_settings_forbid_is_withheld(settings):
    table = draw(MOVING)
    assert laws_of(table, readings("m/sqrt(1 - v**2/c**2)", table)[1], "kg", **settings) == []


def test_the_order_of_rows_and_columns_changes_nothing():
    table = draw(MOVING, rows=400)
    target = readings("m*v/c", table)[1] * np.random.default_rng(2).normal(1, 0.01, 400)
    (first,), (second,) = laws_of(table, target, "kg"), laws_of(table.iloc[::-1, ::-1], target[::-1], "kg")
    assert expression(first) == expression(second)


def test_rows_of_little_weight_do_not_move_the_constant():
    table = draw({"x [m]": (1, 5)}, rows=100)
    target = 3.7 * table["x [m]"] ** 2 * np.random.default_rng(3).normal(1, 1e-3, 100)
    target[:20] *= 1.05
    data = from_arrays(table, target.rename("y [s]"), sample_weight=np.where(np.arange(100) < 20, 1e-6, 1))
    (law,) = laws_in(data)
    assert law.models.predict({"x": np.array([1.0])}) == pytest.approx(3.7, rel=1e-3)
