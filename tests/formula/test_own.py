import numpy as np
import pandas as pd
import pytest
import sympy

from descriptors import DimensionError, FormulabError, Operator, Unit, constant, variable
from descriptors.grammar import DEFAULT_OPERATORS, SQUARE_SUM
from descriptors.operators import LOG
from formulab import Formula, FormulaRegressor
from formulab.formula.parser import parse_descriptor
from formulab.formula.soundness import check_own

UNITS = {name: Unit.parse(unit) for name, unit in {"a": "nm", "b": "Å", "x": "%", "T": "degC"}.items()}
a, b, x, T = (variable(*column) for column in UNITS.items())
LARGER = Operator("larger", lambda u, v: sympy.Max(u, v), lambda unit, _: unit, "alike", symmetric=True)
ERF = Operator("erf", sympy.erf, lambda _: "", "dimensionless")
OWN_RULE = Operator("own", lambda u, v: u**2 / v**3, lambda u, v: u**2 / v**3, domain=lambda u, v: v > 0)


def test_sound_operators_and_descriptors_pass():
    parsed = parse_descriptor("max(a, b)*atan(x)/T^0.3", [a, b, x, T])
    terms = [parsed, (1 - x) * T, LOG(a / constant(2, "pm")), LARGER(a, b)]
    assert check_own([*DEFAULT_OPERATORS, SQUARE_SUM, LARGER, ERF, OWN_RULE], terms, UNITS) is None


@pytest.mark.parametrize(
    "form", [lambda u: sympy.besselj(0, u), lambda u: sympy.Piecewise((u, u > 1), (1, True))]
)
def test_a_function_that_no_formula_holds_is_refused(form):
    operator = Operator("mine", form, lambda _: Unit(), "dimensionless")
    for given in (([operator], []), ([], [a * operator(x)])):
        with pytest.raises(FormulabError, match="'mine' cannot be printed or saved"):
            check_own(*given, UNITS)


@pytest.mark.parametrize("form", [lambda u: u + u**2, lambda u: u**2, lambda u: sympy.exp(u)])
def test_a_wrong_unit_rule_is_refused(form):
    with pytest.raises(DimensionError, match=r"'mine' says that .* is in \[nm\]"):
        check_own([Operator("mine", form, lambda unit: unit)], [], UNITS)


def test_a_sum_that_converts_nothing_is_refused():
    lengths = {name: UNITS[name] for name in "ab"}
    with pytest.raises(DimensionError, match="mend its `unit` or `takes`"):
        check_own([Operator("mine", lambda u, v: u + v, lambda unit, _: unit)], [], lengths)


def test_a_descriptor_in_other_units_than_the_table_is_refused():
    with pytest.raises(DimensionError, match=r"takes 'b' in \[nm\], but the table has it in \[Å\]"):
        check_own([], [a + variable("b", "nm")], UNITS)


@pytest.mark.parametrize("method", ["subset", "lasso"])
@pytest.mark.parametrize("term", [LARGER(a, b), ERF(x), OWN_RULE(a, b)], ids=str)
def test_an_operator_goes_from_the_search_to_a_file(term, method, tmp_path):
    values = np.random.default_rng(0).uniform(1, 3, (30, 3)) * [1, 10, 50]
    X = pd.DataFrame(values, columns=["a [nm]", "b [Å]", "x [%]"])
    y = 2 + 3 * term.evaluate(dict(zip("abx", values.T, strict=True)))
    model = FormulaRegressor(method=method, depth=1, operators=[term.operator], n_jobs=1).fit(X, y)
    model.formula_.save(tmp_path / "formula.json")
    assert model.formula_.terms == 1
    assert Formula.load(tmp_path / "formula.json").predict(X) == pytest.approx(y)
