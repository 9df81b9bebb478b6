import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from typer.testing import CliRunner

from formulab import Formula, FormulabError, FormulaRegressor, discover, refit
from formulab.cli.commands import app

HEIGHTS = {"a": 1.0, "b": 2.3, "c": 3.1, "d": 5.2}
DECAY = {"prototype": "A*exp(-t/tau); A per run", "n_jobs": 1}


def decays(heights=HEIGHTS, seed=0):
    t, run = np.tile(np.linspace(0, 8, 20), len(heights)), np.repeat(list(heights), 20)
    y = np.array([heights[label] for label in run]) * np.exp(-t / 2.5)
    return pd.DataFrame(
        {"run": run, "t [s]": t, "y [V]": y + np.random.default_rng(seed).normal(0, 0.02, len(t))}
    )


def test_the_form_and_what_it_shares_are_found():
    found = discover(decays(), "y", cv=0, n_jobs=1)
    (own,), (shared,) = found.formula.experiments.constants, found.formula.coefficients
    assert found.roles["run"] == "category"
    assert own.values == pytest.approx(list(HEIGHTS.values()), abs=0.04)
    assert (shared.value, str(shared.unit)) == (pytest.approx(2.5, abs=0.03), "s")


def test_a_label_that_changes_nothing_gets_no_constants():
    found = discover(decays(dict.fromkeys("abcd", 2.0)), "y", per="run", cv=0, n_jobs=1)
    assert found.formula.experiments is None
    assert "No form does better" in str(found)


def test_constants_and_errors_agree_with_scipys():
    table = decays()
    found, codes = discover(table, "y", **DECAY), pd.factorize(table.run)[0]
    values, covariance = curve_fit(
        lambda t, tau, *A: np.array(A)[codes] * np.exp(-t / tau), table["t [s]"], table["y [V]"], [2] * 5
    )
    constants = found.to_dict()["constants"]
    assert [one.get("label") for one in constants] == [None, *HEIGHTS]
    assert [one["value"] for one in constants] == pytest.approx(values, rel=1e-4)
    assert [one["error"] for one in constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.01)
    assert found.heldout_error < 0.025
    fresh = decays(seed=1)
    low, high = Formula.from_json(found.formula.to_json()).predict_interval(fresh)
    assert 0.8 < np.mean((low < fresh["y [V]"]) & (fresh["y [V]"] < high)) < 0.99


def test_bounds_and_requirements_hold_for_each_experiment():
    bounded = discover(decays(), "y", cv=0, prototype="A*exp(-t/tau); A per run; 0 < A < 4").formula
    assert max(bounded.experiments.constants[0].values) == 4
    falling = discover(decays(), "y", cv=0, require=["y -> 0 as t -> inf", "y > 0"], n_jobs=1).formula
    assert all(0 < falling.predict({"run": label, "t": 40.0}) < 1e-3 for label in HEIGHTS)


def test_each_of_many_experiments_gets_its_value():
    heights = {f"run {at}": 1 + at / 50 for at in range(300)}
    table = decays(heights)
    model = FormulaRegressor(**DECAY).fit(table[["run", "t [s]"]], table["y [V]"])
    assert model.formula_.experiments.constants[0].values == pytest.approx(list(heights.values()), abs=0.05)


def test_refit_gives_a_new_experiment_its_constants(tmp_path):
    before = discover(decays(), "y", cv=0, **DECAY).formula
    before.save(tmp_path / "formula.json")
    new = decays({"e": 7.0})
    new.assign(**{"t [ms]": 1000 * new.pop("t [s]")}).to_csv(tmp_path / "new.csv", index=False)
    paths = [str(tmp_path / name) for name in ("formula.json", "new.csv", "after.json")]
    done = CliRunner().invoke(app, ["refit", *paths[:2], "--out", paths[2]])
    assert done.exit_code == 0, done.output
    after = Formula.load(paths[2])
    assert after.predict({"run": "e", "t": 0.0}) == pytest.approx(7, abs=0.04)
    np.testing.assert_array_equal(after.predict(decays()), before.predict(decays()))


def test_refit_moves_every_constant_of_a_plain_formula():
    x = np.linspace(0, 10, 60)

    def peak(height, centre):
        noise = np.random.default_rng(0).normal(0, 0.02, 60)
        return pd.DataFrame({"x [m]": x, "y": height * np.exp(-((x - centre) ** 2) / 2) + noise})

    formula, other = discover(peak(3, 4), "y", cv=0, n_jobs=1).formula, peak(5, 5.5)
    assert np.std(refit(formula, other).predict(other) - other.y) < 0.022
    with pytest.raises(FormulabError, match="no fitted constants"):
        refit(Formula.from_text("y = x/(1 [m])", {"x": "m"}), other)
