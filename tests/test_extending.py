"""A new function is one record, and a new loss is one class."""

import numpy as np
import pandas as pd
import pytest
import sympy

from descriptors import Operator, Unit
from descriptors.operators import FUNCTIONS
from descriptors.tree import Number, call
from formulab import Formula, FormulabError, FormulaRegressor, discover
from formulab.fitting.loss import LOSSES, Loss

a, b, c = sympy.symbols("a b c")
SOFTPLUS = Operator("softplus", lambda x: sympy.log(1 + sympy.exp(x)), lambda _: Unit(), "dimensionless")
ERF = Operator("erf", sympy.erf, lambda _: Unit(), "dimensionless")
X = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 3, (80, 3)), columns=["a [N]", "b [m]", "c [m]"])


def target(expr):
    return pd.Series(sympy.lambdify([a, b, c], expr, ["scipy", "numpy"])(*X.to_numpy().T), name="y [N]")


@pytest.mark.parametrize(
    ("law", "operators"),
    [
        (a * sympy.erf(b / c), [ERF]),
        (a * sympy.erf(b / c), []),
        (a * sympy.atan(b / c), []),
        (a * SOFTPLUS.form(b / c), [SOFTPLUS]),
    ],
    ids=str,
)
def test_a_law_in_any_function_comes_back_exactly(law, operators):
    assert FormulaRegressor(operators=operators).fit(X, target(law)).formula_.expr == law


@pytest.mark.parametrize(
    "options",
    [
        {"depth": 2},
        {"force": ["softplus(b/c)"], "max_terms": 1},
        {"prototype": "p + q*softplus(k*b/c)", "max_terms": 0},
        {"method": "lasso", "descriptors": ["softplus(b/c)"]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_the_parser_and_every_proposer_know_it(options):
    y = target(2 + 3 * SOFTPLUS.form(b / c))
    assert FormulaRegressor(operators=[SOFTPLUS], **options).fit(X, y).predict(X) == pytest.approx(
        y, rel=1e-6
    )


def test_the_exports_and_the_file_know_it():
    formula = Formula.from_text("y = 2*softplus(x)", operators=[SOFTPLUS])
    scope = {}
    exec(formula.python("f"), scope)
    assert scope["f"](0) == Formula.from_json(formula.to_json()).predict({"x": 0}) == pytest.approx(np.log(4))
    assert formula.excel() == "=2*LN(1 + EXP(A2))"
    assert "log(1.0 + exp(x))" in formula.c()
    assert r"\ln" in formula.latex()


@pytest.mark.parametrize(("name", "operators"), [("erf", [ERF]), ("erf", []), ("cosh", []), ("atan", [])])
def test_bar_knows_it(name, operators):
    function = getattr(sympy, name)
    model = FormulaRegressor(operators=operators, bar=[name], max_terms=2, max_seconds=1)
    assert not any(f.expr.has(function) for f in model.fit(X, target(a * function(b / c))).formulas_.values())


def test_a_built_in_name_is_not_given_another_meaning():
    with pytest.raises(FormulabError, match="another function"):
        FormulaRegressor(operators=[Operator("erf", sympy.sin, ERF.unit, "dimensionless")]).fit(X, target(a))


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.arity], ids=lambda f: f.name)
def test_each_spelling_in_numpy_is_the_sympy_form(function):
    point = [1.3 if function.name == "acosh" else 0.6, 0.4][: function.arity]
    assert function.evaluate(*point) == pytest.approx(float(function.form(*map(sympy.Float, point))))


def test_a_new_loss_is_one_class():
    class Roots(Loss):
        """For counts, whose variance is their mean."""

        name = "roots"

        def residual(self, predicted, true):
            roots = (call("sqrt", call("max", side, Number(1e-9))) for side in (predicted, true))
            return call("+", next(roots), call("neg", next(roots)))

    try:
        counts = np.random.default_rng(1).poisson(target(200 * b**2))
        found = discover(X.assign(n=counts), "n", loss="roots", depth=1, max_terms=2, cv=2, n_jobs=1)
    finally:
        del LOSSES["roots"]
    assert found.formula.predict(X) == pytest.approx(target(200 * b**2), rel=0.1)
