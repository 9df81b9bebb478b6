import numpy as np
import pandas as pd
import pytest

from formulab import Formula, FormulaRegressor, discover
from formulab.shapes.catalogue import SHAPES
from formulab.shapes.guesses import grid


def noisy(true, share=0.01, seed=0):
    return true + share * np.ptp(true) * np.random.default_rng(seed).normal(size=len(true))


@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("Gaussian peak", lambda x: 3 * np.exp(-((x - 5.6) ** 2) / 0.98)),
        ("Lorentzian peak", lambda x: 1 + 4 / (1 + ((x - 3) / 0.5) ** 2)),
        ("Hill curve", lambda x: x**2.7 / (x**2.7 + 3.1**2.7)),
        ("saturation", lambda x: 7 * x / (0.9 + x)),
        ("threshold", lambda x: 2 * np.maximum(x - 6, 0)),
        ("sinusoid", lambda x: 5 + np.sin(4.1 * x + 1)),
    ],
)
def test_a_shape_is_named_and_holds_beyond_the_data(name, curve):
    x, far = np.linspace(0.1, 10, 90), np.linspace(10, 20, 50)
    found = discover(pd.DataFrame({"x [s]": x, "y [V]": noisy(curve(x))}), "y", cv=0)
    (shape,) = found.to_dict()["shapes"]
    assert shape.startswith(name)
    assert np.abs(found.formula.predict({"x": far}) - curve(far)).max() < 0.05 * np.ptp(curve(x))


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_guesses_follow_the_unit_of_x(shape):
    x = np.random.default_rng(0).uniform(0.5, 7, 40)

    def profiles(x):
        constants = dict(zip(shape.constants, grid(shape, x).T[:, :, None], strict=True))
        values = shape.tree.evaluate(constants | {"x": x})
        with np.errstate(all="ignore"):
            return values / np.abs(values).max(axis=1, keepdims=True)

    assert np.isfinite(profiles(x)).all(axis=1).any()
    np.testing.assert_allclose(profiles(1024 * x), profiles(x), atol=1e-9)


@pytest.mark.parametrize(("start", "step"), [(1985, 1), (1.7e9, 3600)])
def test_a_clock_is_counted_from_its_start(start, step):
    steps = np.arange(40)
    y = noisy(5 + 2 * np.exp(-steps / 10), 0.005)
    late, early = (FormulaRegressor().fit(pd.DataFrame({"t": at + step * steps}), y) for at in (start, 0))
    later = step * np.arange(80)
    expected = early.predict(pd.DataFrame({"t": later}))
    np.testing.assert_allclose(late.predict(pd.DataFrame({"t": start + later})), expected, atol=2e-3)
    assert expected[-1] == pytest.approx(5, abs=0.02)


def test_an_inputs_unit_leaves_no_factor_behind():
    conc = np.geomspace(1, 500, 50)
    table = pd.DataFrame({"conc [ppm]": conc, "y": noisy(4 * conc / (30 + conc))})
    assert "e-6" not in discover(table, "y", cv=0).formula.text()


@pytest.mark.parametrize(
    ("law", "length"),
    [(lambda a, b, c: np.where(a > 2, 3 * b, b + 1), 18), (lambda a, b, c: a / (a * b + b + c), 11)],
)
def test_a_law_is_short_though_the_table_is_rounded(law, length):
    X = np.random.default_rng(1).uniform(0.2, 4, (150, 3))
    table = pd.DataFrame(np.c_[X, law(*X.T)], columns=list("abcy")).map(lambda value: float(f"{value:.8g}"))
    found = discover(table, "y", cv=0)
    assert found.verdict.kind == "exact"
    assert found.formula.length <= length


def test_a_dimensionless_group_is_defined_once():
    D, rho, U, mu = np.random.default_rng(0).lognormal(0, 1, (4, 80))
    Re = D * rho * U / mu
    table = pd.DataFrame({"D [m]": D, "rho [kg/m3]": rho, "U [m/s]": U, "mu [Pa s]": mu, "f": 0.3 / Re**0.2})
    formula = discover(table, "f", cv=0).formula
    assert formula.text(legend=False).splitlines() == ["f = 0.3/Pi^0.2", "Pi = D*U*rho/mu"]
    np.testing.assert_allclose(Formula.from_json(formula.to_json()).predict(table), table.f, rtol=1e-9)


def test_prototypes_need_no_start_values_for_places_and_periods():
    x = np.linspace(796, 808, 200)
    y = sum(a * np.exp(-((x - m) ** 2) / 0.2) for a, m in ((4, 800.5), (5, 802), (1.5, 805)))
    peaks = " + ".join(f"A{k}*exp(-(x - m{k})^2/w{k}^2)" for k in range(3))
    fitted = FormulaRegressor(prototype=peaks, max_terms=0).fit(pd.DataFrame({"x": x}), noisy(y)).formula_
    assert sorted(fitted.defined[f"m{k}"].value for k in range(3)) == pytest.approx(
        [800.5, 802, 805], abs=0.02
    )
    wave = FormulaRegressor(prototype="sin(a*x)", max_terms=0).fit(
        pd.DataFrame({"x": 5 * (x - 796)}), np.sin(7.15 * (x - 796))
    )
    assert wave.formula_.defined["a"].value == pytest.approx(1.43)
