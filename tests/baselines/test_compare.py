from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from formulab.baselines.compare import baseline_predictions
from formulab.fitting.loss import LOSSES
from formulab.table.prepare import from_arrays, prepare

ABSOLUTE, RELATIVE = LOSSES["absolute"], LOSSES["relative"]
X = np.random.default_rng(0).uniform(1, 3, (60, 3))
FOLDS = np.arange(60) % 3


def test_linear_baseline_is_weighted_least_squares():
    y, weights = X[:, 0] ** 2 / X[:, 1], X[:, 2] ** 3
    found = baseline_predictions(from_arrays(X, y, sample_weight=weights), FOLDS, ABSOLUTE)
    params = {"sample_weight": weights}
    expected = cross_val_predict(LinearRegression(), X, y, cv=PredefinedSplit(FOLDS), params=params)
    assert found["linear"] == pytest.approx(expected)
    assert found["mean"][0] == pytest.approx(np.average(y[FOLDS > 0], weights=weights[FOLDS > 0]))
    assert np.abs(found["gpr"] - y).mean() < np.abs(expected - y).mean() / 10


def test_a_fold_does_not_see_its_own_target():
    y = np.sin(X).sum(axis=1)
    before, after = (
        baseline_predictions(from_arrays(X, each), FOLDS, ABSOLUTE) for each in (y, y + (FOLDS == 0))
    )
    for name in ("mean", "linear", "gpr"):
        assert (before[name][FOLDS == 0] == after[name][FOLDS == 0]).all()


def test_relative_loss_fits_a_power_law_in_kelvin():
    celsius = 100 * X[:, 0] ** 2 / X[:, 1] - 273.15
    data = prepare(pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "T [degC]": celsius}), "T")
    assert baseline_predictions(data, FOLDS, RELATIVE)["linear"] == pytest.approx(celsius)


@pytest.mark.parametrize("edges", [[2.0], [1.6, 2.4]])
def test_classes(edges):
    data = from_arrays(X, np.digitize(X[:, 0], edges), classify=True)
    found = baseline_predictions(data, FOLDS, ABSOLUTE)
    assert np.mean(found["gpr"] == data.target.values) > 0.85 > np.mean(found["mean"] == data.target.values)


def test_gaps_in_the_target_are_predicted():
    data = from_arrays(X, X.sum(axis=1))
    gappy = replace(data.target, values=np.where(np.arange(60) < 5, np.nan, data.target.values))
    found = baseline_predictions(replace(data, targets=(gappy,)), FOLDS, ABSOLUTE)
    assert found["linear"] == pytest.approx(data.target.values)
