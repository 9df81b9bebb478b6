import numpy as np
import pandas as pd
import pytest

from formulab import FormulabError, FormulaClassifier, FormulaRegressor, TableError, TableWarning
from formulab.baselines.compare import baseline_predictions
from formulab.fitting.loss import LOSSES
from formulab.table.prepare import prepare
from formulab.validation.folds import assign_folds

pytestmark = pytest.mark.filterwarnings("ignore::formulab.TableWarning")


def runs(count=4, points=10):
    random = np.random.default_rng(0)
    which, point = np.divmod(random.permutation(count * points), points)
    t, amplitude = 5 * point / points, random.uniform(1, 5, count)[which]
    y = amplitude * np.exp(-t / 2.5) + random.normal(0, 0.01, len(t))
    return pd.DataFrame({"run": [f"r{n}" for n in which], "t [s]": t, "y [V]": y})


def numbered(table):
    return table.assign(run=table["run"].str[1:].astype(float))


@pytest.mark.parametrize("table", [runs(), runs(12), numbered(runs())])
def test_a_few_repeated_labels_are_a_category(table):
    data = prepare(table, "y")
    assert (data.per, data.roles["run"].name, data.inputs) == ("run", "category", ("t",))
    labels = np.array(data.experiment_labels)[data.experiments]
    assert list(labels) == [str(label).removesuffix(".0") for label in table["run"]]
    assert data.replicates is None
    assert "new rows of known experiments" in data.grouping


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (runs(), {"per": False}),
        (runs(30), {}),
        (runs(4, 3), {}),
        (runs(1), {}),
        (runs().rename(columns={"run": "replicate"}), {}),
        (runs().assign(run=lambda table: [None, *table["run"][1:]]), {}),
        (runs().assign(z=np.cos(np.arange(40))), {"target": ["y", "z"]}),
        (runs().assign(z=np.arange(40) % 2), {"target": "z"}),
        (runs(8).assign(rho=lambda table: np.sqrt(numbered(table)["run"])), {}),
    ],
)
def test_other_labels_are_none(table, options):
    data = prepare(table, **{"target": "y", **options})
    assert (data.experiments, data.per, len(data)) == (None, "", len(table))


@pytest.mark.parametrize("per", [None, "run"])
@pytest.mark.parametrize("spelling", ["R1", "r1.", "ｒ1"])
def test_a_misspelt_label_is_pointed_out(per, spelling):
    with pytest.warns(TableWarning, match="spell them alike"):
        prepare(runs().assign(run=lambda table: [spelling, *table["run"][1:]]), "y", per=per)


def test_a_category_may_span_groups():
    table = runs(8).assign(rho=lambda table: np.sqrt(numbered(table)["run"]))
    data = prepare(table.assign(kind=np.where(table["rho"] < 2, "light", "heavy")), "y")
    assert (data.roles["run"].name, data.roles["kind"].name) == ("group", "category")
    folds = assign_folds(data, 4)
    assert pd.crosstab(folds, data.experiments).to_numpy().tolist() == [[10, 10]] * 4


def test_named_experiments_are_no_groups_and_hold_their_own_replicates():
    table = pd.concat([runs(8)] * 2).assign(rho=lambda table: np.sqrt(numbered(table)["run"]))
    table.iloc[0, 0] = None
    data = prepare(table, "y", per="run")
    assert (data.roles["run"].name, data.groups, data.inputs, len(data)) == ("per", None, ("t", "rho"), 159)
    assert data.blocks.max() + 1 == 80


def test_folds_spread_each_experiment():
    data = prepare(runs(30), "y", per="run")
    assert (pd.crosstab(assign_folds(data), data.experiments) == 2).all(axis=None)


def test_a_prototype_names_the_experiments():
    table, prototype = numbered(runs(30)).rename(columns={"run": "cell"}), "A*exp(-t/tau); A per cell"
    X, y = table.iloc[:, :2], table["y [V]"]
    data, _ = FormulaRegressor(prototype=prototype).job(X, y)
    assert (data.per, len(data.experiment_labels), data.inputs) == ("cell", 30, ("t",))
    for per, message in ((False, "--no-per"), ("t", "one column")):
        with pytest.raises(FormulabError, match=message):
            FormulaRegressor(prototype=prototype, per=per).job(X, y)


def test_experiments_need_one_number_to_predict():
    table = runs()
    with pytest.raises(TableError, match="one target"):
        FormulaClassifier(per="run").job(table.iloc[:, :2], table["y [V]"] > 1)
    with pytest.raises(TableError, match="different columns"):
        prepare(table, "y", per="run", group="run")


@pytest.mark.parametrize("count", [4, 40])
def test_the_baselines_know_the_experiment(count):
    errors = []
    for per in ("run", False):
        data = prepare(runs(count, 20), "y", per=per)
        found = baseline_predictions(data, assign_folds(data, 3), LOSSES["absolute"])
        errors.append({name: np.std(values - data.target.values) for name, values in found.items()})
    knowing, blind = errors
    assert knowing["gpr"] < 0.03
    assert knowing["linear"] < 0.5 * blind["linear"]
    assert knowing["mean"] < blind["mean"]
