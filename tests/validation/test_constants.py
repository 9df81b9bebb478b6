import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markupsafe import escape
from scipy.optimize import curve_fit
from scipy.special import expit, softmax

from descriptors import Unit, constant, variable
from descriptors.operators import EXP
from descriptors.tree import ONE, Number
from formulab import Formula, FormulaRegressor, discover, validate
from formulab.errors import FormulabError, TableError
from formulab.fitting.finish import to_formula
from formulab.fitting.fit import fit, refit
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Term, each
from formulab.fitting.prototype import EXPONENTIAL, PLAIN
from formulab.fitting.uncertainty import with_errors
from formulab.formula.parts import Equation, Experiments, OwnConstant
from formulab.job import with_settings
from formulab.judging.classes import logit_models
from formulab.report.constants import shortened
from formulab.table.notices import TableWarning
from formulab.table.prepare import prepare
from formulab.validation.constants import Estimates, goodness_of_fit
from formulab.validation.derived import check_derivations, derived

pytestmark = pytest.mark.filterwarnings("ignore:not used as inputs")

ABSOLUTE = LOSSES["absolute"]
T = np.linspace(0.2, 6, 40)
SIGMA = 0.01 * (1 + T)
NOISE = np.random.default_rng(0).normal(size=40)
Y = 5 * np.exp(-T / 2.5) + 1.2 * SIGMA * NOISE
DECAY = {"prototype": "A*exp(-t/tau)", "max_terms": 0, "n_jobs": 1}
t = variable("t", "s")


def decay(t, height, tau):
    return height * np.exp(-t / tau)


def measured(sigma=SIGMA, **more):
    return pd.DataFrame({"t [s]": T, "y [V]": Y, "y_err [mV]": 1000 * sigma, **more})


def agrees(constants, values, covariance):
    errors = np.diag(covariance) ** 0.5
    assert [one.error for one in constants] == pytest.approx(errors, rel=0.02)
    assert (np.abs([one.value for one in constants] - values) <= 0.55 * errors).all()


def estimated(table, *descriptors, prototype=PLAIN):
    data, _ = with_settings(prepare(pd.DataFrame(table), "y"), {}, ())
    model = refit(data, fit(data, prototype, list(map(Term, descriptors)), ABSOLUTE), ABSOLUTE)
    formula = to_formula(model, data, ABSOLUTE)
    assert Formula.from_json(formula.to_json()) == formula
    return Estimates.of(formula, [model], data, ABSOLUTE)


@pytest.fixture(scope="module")
def found():
    texts = ["half [ms] = ln(2)*tau", "area = A*tau", "rate = 1/half", "lost = 2*tua", "odd = A + tau"]
    return discover(measured(), "y", cv=0, derive=texts, **DECAY)


def test_error_bars_weigh_the_fit_and_set_the_errors(found):
    values, covariance = curve_fit(decay, T, Y, [5, 2], SIGMA, absolute_sigma=True)
    agrees(found.constants, values, covariance)
    result = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert [(one["name"], one["unit"]) for one in result["constants"]] == [("A", "V"), ("tau", "s")]
    assert result["chi2"] == pytest.approx(np.square((decay(T, *values) - Y) / SIGMA).sum(), rel=1e-3)
    assert result["dof"] == 38
    for text in (repr(found), found.report()):
        assert all(part in text for part in ("on 38 degrees of freedom", f"± {found.constants[1].error:.2g}"))


def test_digits_follow_the_error(found):
    values, _ = curve_fit(decay, T, Y, [5, 2], SIGMA)
    for one, value in zip(found.constants, values, strict=True):
        assert one.value == round(value, 1 - int(np.floor(np.log10(one.error))))


def test_without_error_bars_the_residuals_set_the_errors():
    plain = discover(measured().iloc[:, :2], "y", cv=0, **DECAY)
    agrees(plain.constants, *curve_fit(decay, T, Y, [5, 2]))
    assert (plain.to_dict()["chi2"], plain.to_dict()["dof"]) == (None, None)


def test_the_relative_loss_and_row_weights():
    weights = 1.0 + np.arange(40) % 3
    both = discover(measured(w=weights), "y", weight="w", loss="relative", cv=0, **DECAY)
    sigma = SIGMA / Y / np.sqrt(weights / weights.mean())
    agrees(both.constants, *curve_fit(lambda *all: np.log(decay(*all)), T, np.log(Y), [5, 2], sigma, True))


def test_estimators_are_weighed_too(found):
    X, y = measured()[["t [s]"]], measured()["y [V]"]
    assert FormulaRegressor(**DECAY).fit(X, y, sigma=SIGMA).formula_.text() == found.formula.text()
    assert validate(FormulaRegressor(**DECAY), X, y, sigma=SIGMA, cv=0).chi2 == pytest.approx(found.chi2)


def test_each_of_several_targets_has_its_own_error_bars():
    other = np.where(np.arange(40) % 5, 2 * np.exp(-T / 4) + SIGMA[::-1] * NOISE[::-1], np.nan)
    table = measured(**{"z [kg]": other, "z_err [kg]": SIGMA[::-1]})
    both, known = discover(table, ["y", "z"], cv=0, **DECAY), np.isfinite(other)
    agrees(both.constants[:2], *curve_fit(decay, T, Y, [5, 2], SIGMA, True))
    agrees(both.constants[2:], *curve_fit(decay, T[known], other[known], [2, 4], SIGMA[::-1][known], True))
    assert both.dof == 38 + 30


def test_a_missing_error_bar_is_the_largest():
    with pytest.warns(TableWarning, match="no error bar in .*row 3"):
        gappy = discover(measured(np.where(np.arange(40) == 2, np.nan, SIGMA)), "y", cv=0, **DECAY)
    filled = np.where(np.arange(40) == 2, SIGMA.max(), SIGMA)
    agrees(gappy.constants, *curve_fit(decay, T, Y, [5, 2], filled, True))


@pytest.mark.parametrize("bad", [0, -0.1, 1e-200])
def test_an_impossible_error_bar_is_refused_by_its_row(bad):
    with pytest.raises(TableError, match="row 3"):
        discover(measured(np.where(np.arange(40) == 2, bad, SIGMA)), "y", sigma="y_err", cv=0, **DECAY)


def test_error_bars_that_the_residuals_belie_get_a_note(found):
    assert "too small" in " ".join(discover(measured(SIGMA / 3), "y", cv=0, **DECAY).notes)
    assert "error bars" not in " ".join(found.notes)


@pytest.mark.parametrize(("unit", "zero"), [("s", 0), ("°C", 273.15)])
def test_a_shapes_constants_take_its_names_and_signs(unit, zero):
    def peak(x, height, x0, w):
        return height * np.exp(-((x - x0) ** 2) / (2 * w**2))

    x, y = variable("x", unit), peak(T, 4, 3.21, 0.8) + 0.05 * NOISE
    shape = EXP(-((x - constant(3 + zero, x.unit)) ** 2) / (2 * constant(0.9, x.unit) ** 2))
    constants = estimated({f"x [{unit}]": T, "y": y}, shape).listed()
    assert [one.name for one in constants] == ["c1", "x0", "w"]
    assert constants[1].unit == Unit.parse(unit)
    agrees(constants, *curve_fit(peak, T, y, [4, 3, 1]))


def test_a_fitted_exponent_has_an_error_and_widens_the_others():
    y = 2 * T**0.43 + 0.02 * NOISE
    values, covariance = curve_fit(lambda x, a, n: a * x**n, T, y)
    agrees(estimated({"t [s]": T, "y": y}, t ** round(values[1], 3)).listed(), values, covariance)
    assert len(estimated({"t [s]": T, "y": y}, t**0.5).listed()) == 1


def test_errors_are_those_of_the_numbers_as_printed():
    constants = estimated({"t [s]": T, "y": Y}, ONE, t, prototype=EXPONENTIAL).listed()
    agrees(constants, *curve_fit(lambda x, a, k: a * np.exp(k * x), T, Y, [5, -0.4]))


def test_equal_numbers_are_still_two_constants():
    a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    constants = estimated({"a": a, "b": b, "y": 2 * a + 2 * b}, variable("a"), variable("b")).listed()
    assert [one[:2] for one in constants] == [("c1", 2), ("c2", 2)]


def test_constants_that_the_rows_cannot_part_have_no_error():
    loose = discover(measured(), "y", prototype="p*q*exp(-t/tau)", max_terms=0, cv=0, n_jobs=1)
    assert {one.name: one.error is None for one in loose.constants} == {"p": True, "q": True, "tau": False}
    assert loose.dof == 38


def test_replicates_that_miss_independently_are_independent():
    x = T[::2].repeat(2)
    y = 1 + 2 * x + 0.1 * NOISE
    agrees(estimated({"t [s]": x, "y": y}, ONE, t).listed(), *curve_fit(lambda x, a, b: a + b * x, x, y))


@pytest.mark.parametrize("has_bars", [True, False])
def test_standard_errors_cover_the_truth(has_bars):
    chance, hits = np.random.default_rng(1), []
    sigma = SIGMA if has_bars else 0.05 + 0 * T
    for _ in range(150):
        table = {"t [s]": T, "y": decay(T, 5, 2.5) + chance.normal(0, sigma)} | (
            {"y_err": sigma} if has_bars else {}
        )
        estimates = estimated(table, EXP(-t / constant(2.0, "s")))
        constants = (*estimates.listed(), *derived(["area = c1*tau"], estimates)[0])
        hits += [
            abs(one.value - true) <= one.error for one, true in zip(constants, (5, 2.5, 12.5), strict=True)
        ]
    print(f"coverage: {np.mean(hits):.1%}")
    assert 0.60 <= np.mean(hits) <= 0.76


@pytest.mark.parametrize("count", [2, 3])
def test_a_classifiers_errors_are_those_of_its_likelihood(count):
    chance = np.random.default_rng(0)
    x = chance.uniform(1, 5, 400)
    labels = (np.outer(x - 3, np.arange(count)) + chance.gumbel(size=(400, count))).argmax(axis=1)
    data = prepare(pd.DataFrame({"t [s]": x, "y": np.array(list("abc"))[labels]}), "y")
    models = each(logit_models(data, (Term(ONE), Term(t))))
    constants = Estimates.of(to_formula(models, data, ABSOLUTE), models, data, ABSOLUTE).listed()
    design, values = np.c_[np.ones(400), x], np.array([model.coefficients for model in models])
    if count == 2:
        chances = expit(design @ values[0])
        information = design.T * chances * (1 - chances) @ design
    else:
        rows = zip(softmax(design @ values.T, axis=1), design, strict=True)
        information = sum(np.kron(np.diag(p) - np.outer(p, p), np.outer(row, row)) for p, row in rows)
    agrees(constants, values.ravel(), np.linalg.pinv(information, 1e-10))


def test_derived_quantities_carry_the_covariance_and_units(found):
    (height, tau), covariance = curve_fit(decay, T, Y, [5, 2], SIGMA, True)
    slopes = np.array([[0, 1000 * np.log(2)], [tau, height], [0, -1 / (1000 * np.log(2) * tau**2)]])
    half = 1000 * np.log(2) * tau
    agrees(found.derived, np.array([half, height * tau, 1 / half]), slopes @ covariance @ slopes.T)
    assert [one.unit for one in found.derived] == list(map(Unit.parse, ["ms", "V s", "1/ms"]))
    assert [one["name"] for one in found.to_dict()["derived"]] == ["half", "area", "rate"]


def test_a_derivation_that_fails_costs_only_a_note(found):
    notes = " ".join(found.notes)
    assert "no constant 'tua'" in notes
    assert "'odd = A + tau': '+' needs one dimension" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [("k = 1/", "ends too early"), ("1/tau", "a name"), ("k = t/tau", "column 't'"), ("k = 2*k", "itself")],
)
def test_a_malformed_derivation_is_refused_before_the_search(text, message):
    def progress(*_):
        pytest.fail("the search began")

    with pytest.raises(FormulabError, match=message):
        discover(measured(), "y", derive=[text], progress=progress)


def test_fuzzed_derivations_raise_only_our_errors_and_only_before_the_search():
    estimates = estimated({"t [s]": T, "y [V]": Y}, EXP(-t / constant(2.0, "s")))
    chance, data, count = random.Random(0), prepare(measured(), "y"), 0
    atoms = [
        "c1",
        "tau",
        "tau",
        "k",
        "t",
        "e",
        "pi",
        "0",
        "9",
        "1e308",
        "1e-320",
        "2 [ms]",
        "5 [degF]",
        "`a b`",
    ]
    shapes = ["{}+{}", "{}*{}", "{}/{}", "({})^({})", "ln({})-{}", "max({}, {})", "{}; k = {}", "{} [{}]"]

    def expression(depth):
        return (
            chance.choice(shapes).format(expression(depth - 1), expression(0))
            if depth
            else chance.choice(atoms)
        )

    for _ in range(600):
        text = chance.choice(["q = ", "q = ", "q [s] = ", "q [degC] = ", "tau = ", ""]) + expression(
            chance.randrange(3)
        )
        try:
            check_derivations([text], data)
        except FormulabError:
            continue
        quantities, notes = derived([text], estimates)
        assert bool(quantities) != bool(notes), text
        count += bool(quantities)
    assert 50 < count < 500


def test_experiments_own_constants_share_the_full_covariance():
    runs = np.arange(40) % 4

    def family(x, tau, *heights):
        return decay(x, np.array(heights)[runs], tau)

    y = family(T, 2.5, 1, 2, 3, 5) + SIGMA * NOISE
    values, covariance = curve_fit(family, T, y, [2, 1, 2, 3, 5], SIGMA, True)
    data, _ = with_settings(prepare(pd.DataFrame({"t": T, "y": y, "y_err": SIGMA}), "y"), {}, ())
    data = replace(data, experiments=runs, experiment_labels=tuple("pqrs"), per="run")
    formula = replace(
        Formula.from_text("y = A*exp(-t/tau)"),
        definitions=(Equation("tau", Unit(), Number(values[0], Unit(), True, 0.0)),),
        experiments=Experiments(
            "run", tuple("pqrs"), (OwnConstant("A", Unit(), tuple(values[1:]), (None,) * 4),)
        ),
    )
    formula = with_errors(formula, data, ABSOLUTE)
    estimates = Estimates.of(formula, [], data, ABSOLUTE)
    agrees(estimates.listed(), values, covariance)
    assert [one.label for one in estimates.listed()] == [None, *"pqrs"]
    slopes = np.c_[values[1:], values[0] * np.eye(4)]
    agrees(derived(["area = A*tau"], estimates)[0], values[0] * values[1:], slopes @ covariance @ slopes.T)
    assert goodness_of_fit(formula, [], data, ABSOLUTE).dof == 35
    shown, remark = shortened(estimates.listed(), 2)
    assert ([one.label for one in shown], "Of 4 experiments" in remark) == ([None, "p", "q"], True)


def test_the_cosmic_background(reference):
    path = reference / "cases/knowledge/cmb_spectrum.csv"
    options = {"prototype": "A*nu^3/(exp(b*nu) - 1)", "max_terms": 0, "derive": ["T = 1.438777 [cm K]/b"]}
    result = discover(path, "I", sigma="sigma", cv=0, n_jobs=1, **options)
    nu, y, sigma = pd.read_csv(path).to_numpy().T
    agrees(
        result.constants,
        *curve_fit(lambda x, a, b: a * x**3 / np.expm1(b * x), nu, y, [40, 0.5], sigma, True),
    )
    assert (result.chi2, result.dof) == (pytest.approx(45.0, abs=0.1), 41)
    assert result.derived[0][1:4] == (
        pytest.approx(2.725, abs=1e-4),
        pytest.approx(3e-5, rel=0.05),
        Unit.parse("K"),
    )


def test_the_report_defines_the_properties_of_chemical_formulas():
    masses = {"H2O": 18.015, "NaCl": 58.44, "SiO2": 60.08, "CO2": 44.01, "CH4": 16.04, "Fe2O3": 159.69}
    masses |= {"KBr": 119.0, "MgO": 40.30, "CaCO3": 100.09, "NH3": 17.03, "ZnS": 97.44, "LiF": 25.94}
    table = pd.DataFrame({"compound": list(masses), "y": 2 * np.array(list(masses.values())) + NOISE[:12]})
    result = discover(table, "y", composition="compound", depth=0, max_terms=1, cv=0, n_jobs=1)
    (meaning,) = result.formula.meanings.values()
    assert meaning in repr(result)
    assert str(escape(meaning)) in result.report()


def test_cells_with_error_bars_weigh_the_fit(found, tmp_path):
    cells = [f"{value:.8f} ± {error:.8f}" for value, error in zip(Y, SIGMA, strict=True)]
    pd.DataFrame({"t [s]": T, "y [V]": cells}).to_csv(tmp_path / "cells.csv", index=False)
    assert discover(tmp_path / "cells.csv", "y", cv=0, **DECAY).constants == found.constants
