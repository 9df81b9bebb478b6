import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from formulab import Formula, FormulaClassifier
from formulab.fitting.logistic import Logistic
from formulab.table.prepare import from_arrays


@pytest.mark.parametrize("classes", [2, 3])
def test_the_logistic_fit_agrees_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(400, 2)) * [1, 50], random.uniform(1, 2, 400)
    y = (X @ (random.normal(size=(2, classes)) / [[1], [50]]) + random.gumbel(size=(400, classes))).argmax(1)
    data = from_arrays(X, y, sample_weight=weights, classify=True)
    ours = Logistic(data, np.vstack([np.ones(400), X.T])).coefficients
    theirs = LogisticRegression(C=1e6, tol=1e-10, max_iter=1000).fit(X, y, sample_weight=weights)
    assert ours == pytest.approx(np.column_stack([theirs.intercept_, theirs.coef_]), rel=0.01, abs=1e-3)


def test_a_planted_boundary_is_found_and_saved(table, tmp_path):
    ratio = table["a [eV]"] * table["n"] / table["b [eV]"]
    labels = np.array(["low", "middle", "high"])[np.digitize(ratio, np.quantile(ratio, [0.3, 0.7]))]
    model = FormulaClassifier(max_terms=2).fit(table, labels)
    assert {column.name for column in model.formula_.inputs} == {"a", "b", "n"}
    model.formula_.save(tmp_path / "formula.json")
    assert (Formula.load(tmp_path / "formula.json").predict(table) == model.predict(table)).all()
    assert model.score(table, labels) > 0.95
    assert model.predict_proba(table).sum(axis=1) == pytest.approx(1)


def test_a_rare_class_in_a_large_table_is_seen():
    random = np.random.default_rng(0)
    X = random.uniform(1, 2, (20_000, 3))
    y = X[:, 0] * X[:, 1] + 0.05 * random.normal(size=len(X)) > 3.8
    plain = FormulaClassifier(max_terms=1, depth=1).fit(X, y)
    balanced = FormulaClassifier(max_terms=1, depth=1, class_weight="balanced").fit(X, y)
    assert plain.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.05)
    assert balanced.predict(X)[y].mean() > 0.95 > plain.predict(X)[y].mean() > 0.5


def test_many_classes_get_the_fit_of_scikit_learn():
    random = np.random.default_rng(0)
    labels = np.arange(480) % 60
    X = random.uniform(1, 5, (60, 3))[labels] + random.normal(0, 0.3, (480, 3))
    data, _ = FormulaClassifier().job(X, labels.astype(str))
    logits = Logistic(data, np.vstack([np.ones(480), X.T])).logits
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = LogisticRegression(C=100, fit_intercept=False, max_iter=5000, tol=1e-8)
    peer.fit(np.c_[np.ones(480), standard], data.target.values)
    assert (
        pytest.approx(peer.predict_proba(np.c_[np.ones(480), standard]), abs=0.02)
        == softmax(logits, axis=0).T
    )
