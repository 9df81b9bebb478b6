import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from formulab import Formula, FormulabError, FormulaRegressor, discover
from formulab.judging.rivals import Doubt
from formulab.validation.verdict import verdict_on

LINE = {"depth": 1, "max_terms": 1, "n_jobs": 1}
NOISES = {
    "additive": lambda f, random: f + random.normal(0, 0.2, len(f)),
    "proportional": lambda f, random: f * random.lognormal(0, 0.1, len(f)),
    "between additive and proportional": lambda f, random: (
        f + np.hypot(4, 0.1 * f) * random.normal(size=len(f))
    ),
    "additive, with heavy tails": lambda f, random: f + 0.1 * random.standard_t(2, len(f)),
}


def table(noise, rows=300, seed=0):
    random = np.random.default_rng(seed)
    x = np.exp(random.uniform(0, 6, rows))
    return pd.DataFrame({"x": x, "y": NOISES[noise](3 * x, random)})


@pytest.mark.parametrize("noise", NOISES)
def test_the_noise_is_found_and_the_intervals_follow_it(noise):
    found, fresh = discover(table(noise), "y", **LINE), table(noise, 4000, 1)
    assert found.noise.name == noise
    low, high = Formula.from_json(found.formula.to_json()).predict_interval(fresh)
    inside = (low <= fresh.y) & (fresh.y <= high)
    assert inside.groupby(pd.qcut(fresh.x, 3), observed=True).mean().between(0.8, 0.97).all()


def test_the_baselines_follow_the_noise():
    found, explicit = (
        discover(table("proportional", 60), "y", loss=loss, **LINE) for loss in ("auto", "relative")
    )
    assert found.metric == explicit.metric
    assert found.baselines == pytest.approx(explicit.baselines)


def test_a_misprint_is_named_and_bends_nothing():
    x = np.linspace(1, 10, 60)
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.1, 60)
    y[25] *= 10
    rows, clean = pd.DataFrame({"x": x, "y": y}), np.arange(60) != 25
    found = discover(rows, "y", **LINE)
    np.testing.assert_allclose(
        found.formula.predict(rows), np.polyval(np.polyfit(x[clean], y[clean], 1), x), atol=0.02
    )
    assert found.misprints.rows == (found.data.row_labels[25],)
    assert found.misprints.heldout_error < 0.15 < 10 < found.heldout_error
    assert "misprint" in str(found)
    plain = discover(rows, "y", loss="absolute", prototype="a + b*x", max_terms=0, cv=0)
    assert plain.misprints is None
    np.testing.assert_allclose(plain.formula.predict(rows), np.polyval(np.polyfit(x, y, 1), x), rtol=1e-3)


def test_the_robust_loss_fits_one_target():
    rows = table("additive", 30)
    with pytest.raises(FormulabError, match="one target"):
        FormulaRegressor(loss="robust").fit(rows[["x"]], rows.assign(x=2 * rows.y).add_prefix("t"))


def test_a_lines_interval_widens_as_the_textbooks_does():
    x, far = np.linspace(0, 1, 200), np.array([0.5, 5.0, 20.0])
    y = 1 + 2 * x + np.random.default_rng(0).normal(0, 0.1, 200)
    formula = discover(
        pd.DataFrame({"x": x, "y": y}), "y", prototype="a + b*x", max_terms=0, n_jobs=1
    ).formula
    low, high = formula.predict_interval({"x": far})
    spread = np.sqrt(1 + 1 / 200 + (far - x.mean()) ** 2 / (200 * x.var()))
    np.testing.assert_allclose((high - low) / 2, stats.t.ppf(0.95, 198) * 0.1 * spread, rtol=0.12)


def test_rivals_are_saved_and_widen_the_interval():
    x = np.linspace(1, 3, 30)
    y = 5 * x / (2 + x) + np.random.default_rng(0).normal(0, 0.05, 30)
    found = discover(pd.DataFrame({"x": x, "y": y}), "y", n_jobs=1)
    assert found.verdict.kind == "several"
    printed = json.loads(json.dumps(found.to_dict()))
    assert printed["weight"] + sum(rival["weight"] for rival in printed["rivals"]) == pytest.approx(
        1, abs=1e-3
    )
    saved = Formula.from_json(found.formula.to_json())
    assert saved.rivals == found.formula.rivals
    low, high = saved.predict_interval({"x": [2.0, 12.0]})
    assert low[1] < 5 * 12 / 14 < high[1]
    assert (high - low)[1] > 3 * (high - low)[0]


@pytest.mark.parametrize(
    ("curve", "noise", "kind"),
    [(lambda x: 2 / x, 0, "exact"), (lambda x: 2 / x, 0.01, "single"), (lambda x: 0 * x, 1, "none")],
)
def test_the_verdict(curve, noise, kind):
    x = np.linspace(1, 10, 60)
    y = curve(x) + np.random.default_rng(0).normal(0, noise, 60)
    assert discover(pd.DataFrame({"x": x, "y": y}), "y", cv=0).verdict.kind == kind


def test_a_fit_of_the_largest_rows_alone_is_no_exact_law():
    x = np.geomspace(1e-30, 1e30, 30)
    y = x ** (2 / 3) * np.random.default_rng(0).lognormal(0, 0.1, 30)
    found = discover(pd.DataFrame({"x": x, "y": y}), "y", cv=0)
    assert found.noise.name == "proportional"
    np.testing.assert_allclose(found.formula.predict({"x": x}), y, rtol=0.5)


def test_a_formula_that_leaves_misfit_is_called_an_approximation():
    x = np.linspace(1, 10, 100)
    found = discover(pd.DataFrame({"x": x, "y": x + np.sin(2 * x)}), "y", cv=0, **LINE)
    assert found.verdict.kind == "none"
    assert "approximation" in found.verdict.text


def test_no_form_is_singled_out_where_the_linear_fit_predicts_better():
    x = np.linspace(1, 5, 40)
    table = pd.DataFrame({"x": x, "y": 2 / x + np.random.default_rng(0).normal(0, 0.01, 40)})
    found = discover(table, "y")
    validation = found.validation

    def kind(linear):
        rival = replace(validation, baselines=validation.baselines | {"linear": linear})
        return verdict_on(found.formula, Doubt(), rival, found.terms, is_own=False).kind

    assert kind(validation.baselines["linear"]) == "single"
    assert kind(SimpleNamespace(error=0.9 * validation.score.error)) == "several"
