import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, zero_one_loss

from formulab import discover
from formulab.report import plots
from formulab.report.facts import confusion

QUICK = {"depth": 1, "max_terms": 2, "cv": 2, "n_jobs": 1}
A, B, C, NOISE = np.random.default_rng(0).uniform(1, 5, (4, 60))
INPUTS = pd.DataFrame({"a [m]": A, "b [s]": B, "c": C})


def test_labels_get_an_error_rate_a_confusion_table_and_a_map():
    labels = np.where(C + NOISE / 5 > 4.4, "_gas", np.where(A > B, "solid", "liquid"))
    found = discover(INPUTS.assign(phase=labels), "phase", **QUICK)
    held_out = np.array(found.data.target.classes)[found.validation.score.predicted[0].astype(int)]
    assert found.to_dict()["metric"] == "error rate"
    assert found.heldout_error == pytest.approx(zero_one_loss(labels, held_out))
    assert found.train_error == pytest.approx(zero_one_loss(labels, found.formula.predict(INPUTS)))
    assert (confusion(found) == confusion_matrix(labels, held_out)).all()
    *classes, wrong = plots.plot_classes(found).axes[0].lines
    assert [len(line.get_xdata()) for line in classes] == list(np.unique(labels, return_counts=True)[1])
    assert len(wrong.get_xdata()) == (labels != held_out).sum()
    right, astray, _ = plots.plot_scores(found).axes[0].lines
    assert (astray.get_xdata() <= 0).sum() == round(60 * found.train_error) == 60 - len(right.get_xdata())
    assert all(row["true"] != row["predicted"] for row in found.to_dict()["worst_rows"])
    assert "predicted _gas" in found.report()
    assert "liquid" in str(found)


def test_targets_with_gaps_each_get_their_errors_and_intervals():
    u, T = A / B + C + NOISE / 10, np.where(np.arange(60) < 15, np.nan, 500 * A / B - 100 * C + NOISE * 9)
    found = discover(INPUTS.assign(**{"u [m/s]": u, "T [K]": T}), ["u", "T"], **QUICK)
    errors = np.sqrt(np.nanmean((found.validation.score.predicted - [u, T]) ** 2, axis=1))
    assert [each["heldout_error"] for each in found.to_dict()["targets"].values()] == pytest.approx(errors)
    assert found.heldout_error == pytest.approx(np.mean(errors / np.nanstd([u, T], axis=1)))
    low, high = found.formula.predict_interval(INPUTS)
    assert ((high - low)[0] / errors).tolist() == pytest.approx([3.3, 3.3], rel=0.3)
    assert found.report().count('alt="Parity') == 2
