import numpy as np
import pandas as pd
import pytest
import sklearn
import sympy
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.utils.estimator_checks import check_estimator

from descriptors import Operator, variable
from formulab import FormulabError, FormulaClassifier, FormulaRegressor
from formulab.proposers.sums.sharing import Sharing


def noisy(values, size=0.01, seed=0):
    return values + size * np.std(values) * np.random.default_rng(seed).normal(size=len(values))


def law(table):
    a, b, r, s, n = table.to_numpy().T
    return 2 * a / (r + s / 10) - 0.5 * b * n + 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [FormulaRegressor, FormulaClassifier])
def test_scikit_learn_conventions(estimator):
    results = check_estimator(estimator(max_terms=2, depth=1), on_fail=None)
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}
    assert len(results) > 50


def test_a_planted_sum_holds_on_new_rows(table):
    model = FormulaRegressor().fit(table, noisy(law(table)))
    fresh = table.iloc[::-1].set_axis(table.index) * np.random.default_rng(2).uniform(0.9, 1.1, table.shape)
    assert model.formula_.terms == 2
    assert np.std(model.predict(fresh) - law(fresh)) < 0.01 * np.std(law(fresh))
    assert {0, 1, 2, 3} <= set(model.formulas_)


def test_a_planted_descriptor_of_three_layers_is_found_exactly(table):
    a, b, r, n = (table[header] for header in ("a [eV]", "b [eV]", "r [nm]", "n"))
    X, y = table.drop(columns="s [angstrom]"), 3 * n * np.sqrt(r) / (a * n + b)
    assert FormulaRegressor(max_terms=1, depth=3).fit(X[:25], y[:25]).predict(X) == pytest.approx(y)


def test_noise_gives_a_constant():
    randoms = map(np.random.default_rng, range(10))
    models = [FormulaRegressor().fit(r.uniform(1, 5, (50, 7)), r.normal(size=50)) for r in randoms]
    assert sum(model.formula_.terms == 0 for model in models) >= 9


def test_noise_that_follows_the_groups_gives_a_constant():
    groups, terms = np.repeat(np.arange(15), 12), []
    for random in map(np.random.default_rng, range(8)):
        X = np.column_stack([random.uniform(1, 5, (15, 4))[groups], random.uniform(1, 5, len(groups))])
        y = random.normal(size=15)[groups] + 0.1 * random.normal(size=len(groups))
        terms.append(FormulaRegressor(depth=2).fit(X, y, groups=groups).formula_.terms)
    # With 15 groups a chance trend passes now and then, but their levels are never learnt by heart.
    assert sum(terms) <= 2, terms


def test_one_wild_row_earns_no_term(table):
    y = noisy(table["a [eV]"].to_numpy(), 0.2)
    y[7] += 6
    assert FormulaRegressor().fit(table, y).formula_.expr.free_symbols == {sympy.Symbol("a")}


def test_a_target_of_many_decades_gets_an_exponential(table):
    true = np.exp(6 * table["n"] - 20 / table["a [eV]"])
    y = true * np.exp(0.02 * np.random.default_rng(0).normal(size=len(true)))
    model = FormulaRegressor(loss="relative", depth=1).fit(table, y)
    assert model.predict(table) == pytest.approx(true, rel=0.03)


def test_units_order_and_cores_change_nothing(table):
    y = noisy(law(table), 0.2)
    first = FormulaRegressor(max_terms=3, depth=2, n_jobs=1).fit(table, y)
    assert FormulaRegressor(max_terms=3, depth=2, n_jobs=2).fit(table, y).formula_ == first.formula_
    other = table.assign(**{"a [eV]": table["a [eV]"] * 1.602176634e-19, "r [nm]": table["r [nm]"] * 1e-9})
    other = other.rename(columns={"a [eV]": "a [J]", "r [nm]": "r [m]"}).iloc[::-1, ::-1]
    second = FormulaRegressor(max_terms=3, depth=2).fit(other, 1e-20 * y[::-1])
    assert 1e20 * second.predict(table) == pytest.approx(first.predict(table), abs=0.02 * y.std())


def test_forced_terms_stay_and_barred_operators_go(table):
    model = FormulaRegressor(max_terms=3, force=["s^2"], bar=["/", "exp", "log"]).fit(
        table, noisy(law(table))
    )
    expr = model.formula_.expr
    assert expr.has(sympy.Symbol("s") ** 2)
    assert not expr.has(sympy.exp, sympy.log)
    assert all(power.exp > 0 for power in expr.atoms(sympy.Pow))


def test_own_operators_and_descriptors_join_the_search(table):
    hypot = Operator(
        "hypot", lambda p, q: sympy.sqrt(p**2 + q**2), lambda unit, _: unit, "alike", symmetric=True
    )
    own = variable("r", "nm") ** 3 / variable("n")
    y = np.hypot(table["a [eV]"], table["b [eV]"]) + 0.1 * table["r [nm]"] ** 3 / table["n"]
    model = FormulaRegressor(max_terms=2, depth=1, operators=[hypot], descriptors=[own]).fit(table, y)
    assert model.predict(table) == pytest.approx(y)


def test_several_slots_are_filled_without_groups(table):
    a, _, r, _, n = table.to_numpy().T
    true = (1 + 2 * a) / (1 + 0.7 * r * n)
    model = FormulaRegressor(prototype="top/(1 + rate*n)", depth=1).fit(table, noisy(true, 0.002))
    assert model.predict(table) == pytest.approx(true, rel=0.01)


def test_ctrl_c_and_a_time_limit_keep_the_best_so_far(table, monkeypatch):
    y = noisy(law(table))
    assert FormulaRegressor(max_seconds=0).fit(table, y).formula_.terms == 0
    sweeps, whole = iter([False, True]), Sharing.__call__

    def interrupted(self, screen, tiles):
        if next(sweeps):
            raise KeyboardInterrupt
        return whole(self, screen, tiles)

    monkeypatch.setattr(Sharing, "__call__", interrupted)
    assert FormulaRegressor(depth=2).fit(table, y - y.mean()).score(table, y - y.mean()) > 0.5


def test_groups_reach_fit_under_metadata_routing(table):
    seen = []

    class Spy(FormulaRegressor):
        def job(self, X, y, groups=None, sample_weight=None, sigma=None):
            seen.append(groups)
            return super().job(X, y, groups, sample_weight, sigma)

    with sklearn.config_context(enable_metadata_routing=True):
        groups = np.arange(60) // 5
        cross_validate(
            Spy(max_terms=1, depth=0), table, law(table), cv=GroupKFold(3), params={"groups": groups}
        )
    assert [len(set(groups)) for groups in seen] == [8, 8, 8]


def test_tasks_share_descriptors_that_each_alone_would_miss():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 3, (14, 6)), columns=list("abcdef"))
    planted = np.array([X.a * X.b / X.c, X.d / X.e])
    planted = (planted.T - planted.mean(axis=1)) / planted.std(axis=1)
    Y = planted @ random.choice([-1, 1], (2, 10)) + 0.8 * random.normal(size=(14, 10))
    Y[random.integers(14, size=10), np.arange(10)] = np.nan

    def finds_both(formula):
        return {column.name for column in formula.inputs} == set("abcde")

    assert finds_both(FormulaRegressor(max_terms=2, depth=2).fit(X, Y).formula_)
    with pytest.warns(UserWarning):
        alone = [finds_both(FormulaRegressor(max_terms=2, depth=2).fit(X, y).formula_) for y in Y.T]
    assert sum(alone) <= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_terms": -1}, "number of terms"),
        ({"depth": 9}, "past the limit of 3"),
        ({"method": "ridge"}, "subset or lasso"),
        ({"bar": ["bessel"]}, "no operator 'bessel'"),
        ({"force": ["a", "b"], "max_terms": 1}, "2 terms are forced"),
        ({"force": [variable("z")]}, "'z'"),
        ({"loss": "relative"}, "positive target"),
    ],
)
def test_bad_settings_name_their_cause(table, options, message):
    with pytest.raises(FormulabError, match=message):
        FormulaRegressor(**options).fit(table, law(table) - 2)


def test_an_exact_sum_keeps_no_idle_terms():
    X = np.random.default_rng(3).uniform(1, 3, (100, 10))
    y = X[:, 0] * X[:, 1] / X[:, 2] + np.sqrt(X[:, 3]) - X[:, 7] / (X[:, 8] + X[:, 9])
    model = FormulaRegressor(depth=2).fit(X, y)
    assert model.formula_.terms == 3
    assert model.predict(X) == pytest.approx(y)


def test_a_noisy_power_law_of_many_inputs_extrapolates():
    random = np.random.default_rng(0)
    X, exponents = random.uniform(1, 4, (120, 6)), np.array([0.8, -0.6, 0.45, 0.7, -0.9, 0.55])
    y = np.prod(X**exponents, axis=1) * np.exp(0.15 * random.normal(size=120))
    far = 10 * X[:5]
    model = FormulaRegressor(loss="relative", depth=2).fit(X, y)
    assert model.predict(far) == pytest.approx(np.prod(far**exponents, axis=1), rel=0.5)
