from dataclasses import replace

import numpy as np
import pytest
import sympy
from scipy.optimize import curve_fit

from descriptors import Unit, constant, variable
from descriptors.operators import DECAY, LOG
from descriptors.tree import ONE
from formulab.dataset import Target
from formulab.fitting.finish import to_formula
from formulab.fitting.fit import fit
from formulab.fitting.loss import LOSSES
from formulab.fitting.model import Model, Term, intercepts
from formulab.fitting.prototype import EXPONENTIAL, PLAIN, Prototype
from formulab.formula.formula import Formula

LOSS = LOSSES["absolute"]
A, B = np.random.default_rng(0).uniform(1, 3, (2, 60))
NOISE = np.random.default_rng(1).normal(size=60)
a, b = variable("a", "m"), variable("b", "s")


def finished(data, prototype, *descriptors):
    model = fit(data, prototype, [Term(descriptor) for descriptor in descriptors], LOSS)
    formula = to_formula(model, data, LOSS)
    assert LOSS.error(data, formula.predict(data.columns)) <= 1.003 * model.error(data, LOSS) + 1e-9
    assert Formula.from_text(formula.text()).predict(data.columns) == pytest.approx(
        formula.predict(data.columns)
    )
    assert Formula.from_json(formula.to_json()) == formula
    return formula


def test_an_exact_fit_prints_as_an_author_would(table):
    data = table(a=(A, "m"), b=(B, "s"), y=(A / B - 2.5 * A**0.4 + 3 / B ** (1 / 3), "J"))
    formula = finished(data, PLAIN, ONE, a / b, a**0.4, b ** (-1 / 3))
    assert formula.text(legend=False) == "y = a/b - 2.5*a^0.4 + 3/b^(1/3)"
    assert [number.unit for number in formula.coefficients[:2]] == [
        Unit.parse("J s/m"),
        Unit.parse("J/m^0.4"),
    ]
    assert formula.terms == 3


def test_few_rows_give_no_digits_beyond_the_standard_error(table):
    lengths = np.array([20, 35, 50, 65, 80, 100, 120, 150.0])
    periods = np.array([0.899, 1.185, 1.421, 1.615, 1.797, 2.004, 2.201, 2.455])
    data = table(a=(lengths, "m"), y=(periods, "s"))
    formula = to_formula(fit(data, PLAIN, [Term(a**0.5)], LOSS), data, LOSS)
    assert "0.2006 ± 0.0001 " in formula.text()


def test_only_terms_that_nearly_cancel_get_many_digits(table):
    data = table(a=(A, "m"), b=(B, "s"), y=np.sqrt(A) * np.log(A) + B / 3 + 0.01 * NOISE)
    formula = finished(data, PLAIN, a**0.5, a**0.5001, b)
    lengths = [len(str(abs(number.value)).replace(".", "").strip("0")) for number in formula.coefficients]
    assert min(lengths[:2]) >= 6
    assert lengths[2] <= 4


@pytest.mark.parametrize("unit", ["degC", "degF", "K"])
@pytest.mark.parametrize("prototype", [PLAIN, EXPONENTIAL])
def test_temperatures_come_back_in_their_own_unit(table, unit, prototype):
    data = table(t=(A * 20, "degF"), y=(30 + 10 * A + 0.01 * NOISE, unit))
    formula = finished(data, prototype, ONE, variable("t", "degF") ** 2)
    assert formula.predict(data.columns) == pytest.approx(data.target.values, abs=1)


def test_exact_coefficients_merge_with_a_prefactor(table):
    data = table(a=(A, "m"), b=(B, "s"), y=(4 * np.pi * A**2 / B, "m^2/s"))
    prototype = Prototype.from_expr((a**2 / b).form * sympy.Symbol("s"), data.units)
    model = Model(prototype, (Term(ONE),), np.array([4 * np.pi]), {0: 4 * sympy.pi})
    assert to_formula(model, data, LOSS).text(legend=False) == "y = 4*pi*a^2/b"


def test_a_users_slots_and_named_constants_keep_their_names(table):
    data = table(a=(A, "m"), b=(B, "s"), y=((2 + np.log(A / 2)) * np.exp(-B / 1.2345678), "J"))
    prototype = Prototype.parse("h*exp(-u); u = b/tau", data.units)
    terms = (*intercepts(prototype), Term(LOG(a / constant(2, "m", "a0"))))
    formula = to_formula(fit(data, prototype, terms, LOSS), data, LOSS)
    assert sorted(formula.text(legend=False).splitlines()) == [
        "a0 = 2",
        "h = 2 + ln(a/a0)",
        "tau = 1.2345678",
        "u = b/tau",
        "y = h*exp(-u)",
    ]


def test_a_constant_is_a_formula(table):
    formula = finished(table(a=A, y=5 + NOISE), PLAIN, ONE)
    assert formula.predict(np.zeros((3, 1))) == pytest.approx([5 + NOISE.mean()] * 3, abs=0.01)


def test_several_targets_with_gaps(table):
    data = table(a=(A, "m"), y=A)
    gappy = np.where(B > 2, np.nan, 3 * A)
    data = replace(data, targets=(Target("p", Unit.parse("s"), 2 * A), Target("q", Unit.parse("J"), gappy)))
    models = [fit(replace(data, targets=(target,)), PLAIN, [Term(a)], LOSS) for target in data.targets]
    assert to_formula(models, data, LOSS).predict({"a": [1, 2]}).tolist() == [[2, 3], [4, 6]]


def test_logits_become_labels(table):
    data = replace(
        table(a=(A, "m"), y=A), targets=(Target("phase", Unit(), 1.0 * (A > 2), ("gas", "solid")),)
    )
    formula = to_formula(Model(PLAIN, (Term(ONE), Term(a)), np.array([-4.0, 2.0])), data, LOSS)
    assert formula.predict({"a": [1, 3]}).tolist() == ["gas", "solid"]
    assert formula.predict_proba({"a": [3]})[0, 1] == pytest.approx(1 / (1 + np.exp(-2)))


def test_a_term_can_be_outside_its_range_while_its_inputs_are_inside(table):
    data = table(a=(A, "m"), b=(A * (1 + B / 100), "s"), y=NOISE)
    formula = finished(data, PLAIN, a / b)
    assert formula.in_domain(data.columns).all()
    assert [problem[:3] for problem in formula.check({"a": [2.5], "b": [1.5]})] == [(0, "outside", "a/b")]


def test_logarithms_in_an_exponential_print_as_a_power_law(table):
    data = table(a=(A, "m"), x=B, n=-A * B, y=(3 * A**1.5 * B**-0.25 * np.exp(-0.5 * np.sqrt(A * B)), "J"))
    logs = LOG(a / constant(1.8371, "m")), LOG(variable("x") / 2.0117)
    formula = finished(data, EXPONENTIAL, ONE, *logs, (-variable("n")) ** 0.5)
    assert formula.text(legend=False) == "y = 3*(a/(1 [m]))^1.5*x^-0.25*exp(-0.5*sqrt(-n))"


def test_errors_come_from_the_full_covariance(table):
    y = 3 * np.exp(-A / 1.5) + 0.01 * NOISE
    values, covariance = curve_fit(lambda x, h, scale: h * np.exp(-x / scale), A, y, [3, 1.5])
    formula = finished(table(a=(A, "m"), y=y), PLAIN, DECAY(a / constant(values[1], "m")))
    assert [number.error for number in formula.coefficients] == pytest.approx(
        np.diag(covariance) ** 0.5, rel=0.01
    )
