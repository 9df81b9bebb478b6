import numpy as np
import pandas as pd
import pytest

from descriptors import variable
from formulab import FormulabError, FormulaClassifier, FormulaRegressor, discover, restarts
from formulab.fitting.model import Model, Term
from formulab.fitting.prototype import PLAIN
from formulab.parallel import checkpoint
from formulab.validation import heldout
from formulab.views import View

A, B, NOISE = np.random.default_rng(0).uniform(1, 3, (3, 40))
X, Y = pd.DataFrame({"a [m]": A, "b [s]": B}), pd.Series(A / (A + B) + np.sin(3 * B) + NOISE / 20, name="y")
QUICK = {"depth": 1, "max_terms": 2, "n_jobs": 1}


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a module's function, and lets checkpoints be written at once."""
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)

    def watch(module, name):
        seen, function = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: seen.append(given) or function(*given))
        return seen

    return watch


def test_a_view_takes_a_part_as_an_input_and_writes_it_out_again():
    data, settings = FormulaRegressor(max_terms=1, n_jobs=1).job(X, Y)
    a, b = data.variables
    view = View.of(data, settings, [a**2 / b], number=0)
    (name,) = view.parts
    assert view.data.columns[name] == pytest.approx(view.data.columns["a"] ** 2 / view.data.columns["b"])
    model = Model(PLAIN, (Term(a / variable(name, "m^2/s")),), np.array([2.0]))
    assert view.restored(model).predict(data.columns) == pytest.approx(2 * B / A)


def test_the_formula_does_not_depend_on_the_cores():
    one, two = (FormulaRegressor(effort=5, **QUICK | {"n_jobs": jobs}).fit(X, Y) for jobs in (1, 2))
    assert one.formula_ == two.formula_
    assert one.n_candidates_ > 3 * FormulaRegressor(**QUICK).fit(X, Y).n_candidates_


def test_restarts_are_looked_up_and_serve_a_higher_effort(calls, tmp_path):
    runs, options = calls(restarts, "_run"), QUICK | {"loss": "absolute"}
    FormulaRegressor(effort=5, checkpoint=tmp_path, **options).fit(X, Y)
    assert len(runs) == 4
    resumed = FormulaRegressor(effort=7, checkpoint=tmp_path, **options).fit(X, Y)
    assert [given[-1] for given in runs[4:6]] == [4, 5]
    assert len(runs) <= 7
    assert resumed.formula_ == FormulaRegressor(effort=7, **options).fit(X, Y).formula_


def test_finished_folds_are_looked_up_but_not_for_another_table(calls, tmp_path):
    searches, table = calls(heldout, "select"), X.assign(y=Y)
    first, again = (discover(table, "y", cv=3, checkpoint=tmp_path, **QUICK) for _ in range(2))
    assert len(searches) == 3
    assert again.to_dict() == first.to_dict()
    discover(table.assign(y=Y + (Y.index == 7)), "y", cv=3, checkpoint=tmp_path, **QUICK)
    discover(table, "y", cv=3, checkpoint=tmp_path, bar=["/"], **QUICK)
    assert len(searches) == 9


def test_an_exact_law_needs_no_restart(calls):
    runs = calls(restarts, "_run")
    assert FormulaRegressor(effort=50, n_jobs=1).fit(X, 2 * A / B).formula_.terms == 1
    assert not runs


def test_classes_several_targets_and_requirements_take_it():
    labels = np.where(A / B > 1.1, "up", "down")
    assert FormulaClassifier(effort=3, max_terms=1, n_jobs=1).fit(X, labels).score(X, labels) > 0.9
    both = pd.DataFrame({"u": A / B + NOISE / 50, "v": 2 * A / B - NOISE / 50})
    assert FormulaRegressor(effort=3, max_terms=1, n_jobs=1).fit(X, both).score(X, both) > 0.99
    rising = FormulaRegressor(effort=3, require=["y increasing in a", "y uses a"], **QUICK).fit(X, Y).formula_
    assert (np.diff(rising.predict({"a": np.linspace(0.1, 5, 30), "b": 2})) >= 0).all()


@pytest.mark.parametrize(
    "options", [{"effort": 0}, {"effort": 1.5}, {"effort": 10**4}, {"effort": 2, "method": "lasso"}]
)
def test_a_bad_effort_is_refused(options):
    with pytest.raises(FormulabError, match="effort"):
        FormulaRegressor(**options).fit(X, Y)
