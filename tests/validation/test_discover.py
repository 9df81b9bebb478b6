import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from formulab import FormulabError, FormulaRegressor, TableWarning, discover, validate
from formulab.discovery import study
from formulab.validation import heldout

QUICK = {"depth": 1, "max_terms": 2, "n_jobs": 1}


def falls(rows, seed=0):
    random = np.random.default_rng(seed)
    d, t, k = random.uniform(1, 5, (3, rows))
    return pd.DataFrame({"d [m]": d, "t [s]": t, "k": k, "v [m/s]": 3 * d / t + random.normal(0, 0.1, rows)})


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


@pytest.fixture(scope="module")
def found():
    return discover(falls(150), "v", compare=["3*d/t", "c*d"], **QUICK)


def test_the_heldout_error_is_that_of_scikit_learns_cross_validation():
    table, model = falls(40), FormulaRegressor(**QUICK)
    X, y = table.iloc[:, :-1], table["v [m/s]"]
    split = PredefinedSplit(np.random.RandomState(0).permutation(40) % 3)
    result = validate(model, X, y, cv=3)
    assert result.heldout_error == pytest.approx(rms(cross_val_predict(model, X, y, cv=split) - y))
    assert result.formula.text() == model.fit(X, y).formula_.text()


def test_the_training_error_is_that_of_the_printed_formula(found):
    table = falls(150)
    assert found.train_error == pytest.approx(rms(found.formula.predict(table) - table["v [m/s]"]))


def test_intervals_cover_new_rows(found):
    new = falls(4000, seed=1)
    low, high = found.formula.predict_interval(new)
    assert 0.85 <= np.mean((low <= new["v [m/s]"]) & (new["v [m/s]"] <= high)) <= 0.95


def test_a_true_term_is_stable_and_beats_the_baselines(found):
    assert max(found.terms, key=lambda term: term.importance).stability == 1
    assert found.heldout_error < found.baselines["linear"] < found.baselines["mean"]
    assert found.sizes[0].heldout.error == pytest.approx(found.baselines["mean"], rel=0.01)


def test_own_formulas_are_never_called_held_out(found):
    table, folds = falls(150), found.validation.folds
    d, t, v = (table[name].to_numpy() for name in ("d [m]", "t [s]", "v [m/s]"))
    fixed, free = found.comparisons
    slopes = np.array([(d * v)[folds != k].sum() / (d * d)[folds != k].sum() for k in range(5)])
    assert fixed.error == pytest.approx(rms(3 * d / t - v))
    assert free.error == pytest.approx(rms(slopes[folds] * d - v), rel=1e-4)
    assert "not held out" in fixed.kind
    assert "not held out" in free.kind


def test_the_result_is_the_same_with_worker_processes(found):
    assert discover(falls(150), "v", **QUICK | {"n_jobs": 3}).to_dict()["sizes"] == found.to_dict()["sizes"]


def test_an_undefined_heldout_row_is_counted_and_named(monkeypatch):
    real = heldout.predictions

    def with_hole(formula, data):
        return np.where(data.row_labels == "row 7", np.nan, real(formula, data))

    monkeypatch.setattr(heldout, "predictions", with_hole)
    table = falls(30)
    result = discover(table, "v", cv=2, **QUICK)
    true, validation = table["v [m/s]"].to_numpy(), result.validation
    filled = np.nan_to_num(
        validation.score.predicted[0], nan=true[validation.folds != validation.folds[6]].mean()
    )
    assert result.heldout_error == pytest.approx(rms(filled - true))
    assert result.to_dict()["heldout_undefined"] == 1
    assert any("undefined: row 7" in note for note in result.notes)


@pytest.mark.parametrize("module", [study, heldout])
def test_ctrl_c_keeps_the_formula_and_claims_no_heldout_error(monkeypatch, module):
    real = module.select

    def pressed(*arguments):
        selection = real(*arguments)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return replace(selection, interrupted=True)

    monkeypatch.setattr(module, "select", pressed)
    result = discover(falls(30), "v", **QUICK)
    assert result.interrupted
    assert result.train_error < 0.2
    assert (result.heldout_error, result.baselines, result.formula.calibrations) == (None, {}, ())
    assert any("Ctrl-C cut the validation short" in note for note in result.notes)


def test_no_time_leaves_a_formula_without_validation():
    result = discover(falls(30), "v", max_seconds=0, **QUICK)
    assert result.heldout_error is None
    assert np.isfinite(result.train_error)
    assert any("time limit cut the validation short" in note for note in result.notes)


def test_a_fold_that_fails_costs_only_the_validation(monkeypatch):
    def refuse(*_):
        raise FormulabError("too few groups")

    monkeypatch.setattr(heldout, "select", refuse)
    result = discover(falls(30), "v", **QUICK)
    assert result.heldout_error is None
    assert any("too few groups" in note for note in result.notes)


def test_another_size_comes_with_its_own_errors_and_left_out_rows_are_noted():
    table = falls(30)
    table.loc[4, "k"] = np.nan
    with pytest.warns(TableWarning, match="left out 1 of 30"):
        result = discover(table, "v", size=0, cv=2, **QUICK)
    assert (result.size, result.formula.terms, result.terms) == (0, 0, [])
    assert result.heldout_error == result.sizes[0].heldout.error
    assert any("Left out 1 of 30" in note for note in result.notes)


def test_a_formula_worse_than_those_of_the_folds_does_not_borrow_their_interval(monkeypatch):
    select = study.select
    monkeypatch.setattr(study, "select", lambda data, job, *rest: select(data, replace(job, depth=0), *rest))
    table = falls(60)
    result = discover(table, "v", cv=2, **QUICK)
    low, high = result.formula.predict_interval(table)
    assert np.mean((low <= table["v [m/s]"]) & (table["v [m/s]"] <= high)) >= 0.9
    assert any("at least the training error" in note for note in result.notes)
