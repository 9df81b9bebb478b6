import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from formulab import DimensionError, FormulaRegressor, TableWarning, discover, validate
from formulab.validation.calibration import representatives

QUICK = {"depth": 1, "max_terms": 2, "n_jobs": 1}


def points(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 5, (rows, 4)), columns=list("abcd"))


def materials(count, seed):
    """k is random for each material."""
    random, table = np.random.default_rng(seed), points(count, seed + 1)
    table = table.assign(material=[f"M{n}" for n in range(count)], k=random.uniform(5, 25, count))
    table = table.merge(pd.DataFrame({"T": np.linspace(280, 370, 10)}), how="cross")
    return table.assign(k=table["k"] + random.normal(0, 0.1, len(table)))


def test_new_materials_are_as_far_off_as_the_heldout_error_says():
    found, new = discover(materials(10, 0), "k", **QUICK), materials(200, 5)
    assert found.roles["material"] == "group"
    assert found.heldout_error >= 0.95 * found.baselines["mean"]
    assert found.heldout_error >= 0.7 * np.sqrt(np.mean((found.formula.predict(new) - new["k"]) ** 2))
    low, high = found.formula.predict_interval(new)
    assert np.mean((low <= new["k"]) & (new["k"] <= high)) >= 0.8
    assert "held out together" in repr(found)


@pytest.mark.filterwarnings("ignore::formulab.TableWarning")
def test_the_estimators_find_the_groups_unless_told_not_to():
    table, model = materials(10, 0), FormulaRegressor(depth=0, max_terms=1, n_jobs=1)
    X, y = table.drop(columns="k"), table["k"]
    assert model.fit(X, y).roles_["material"] == "group"
    assert validate(model, X, y, groups=False, cv=0).data.groups is None
    assert model.set_params(group=False, per=False).fit(X, y).roles_["material"] == "unused"


def test_copies_of_the_rows_change_neither_the_error_nor_the_interval():
    table = points(15)
    table["y"] = 2 * table["a"] + table["b"] + np.random.default_rng(1).normal(size=15)
    once, thrice = (discover(pd.concat([table] * copies), "y", **QUICK) for copies in (1, 3))
    assert thrice.heldout_error == pytest.approx(once.heldout_error, rel=1e-3)
    assert thrice.baselines == pytest.approx(once.baselines, rel=1e-3)
    (one,), (three,) = once.formula.calibrations, thrice.formula.calibrations
    assert three.errors == pytest.approx(one.errors, abs=0.01)


def test_nothing_predicts_noise_from_its_replicates():
    random = np.random.default_rng(0)
    table = pd.concat([points(12).assign(y=random.normal(10, 1, 12))] * 3)
    found = discover(table.assign(y=table["y"] + random.normal(0, 0.02, 36)), "y", **QUICK)
    assert min(found.heldout_error, *found.baselines.values()) >= 0.9 * found.baselines["mean"]


def test_blocks_count_once_only_as_far_as_their_rows_miss_alike():
    random, blocks = np.random.default_rng(0), np.arange(600) // 50
    assert len(representatives(random.random(12)[blocks] + 1e-3 * random.random(600), blocks)) == 12
    assert len(representatives(random.random(600), blocks)) > 300


def test_a_sparse_column_stays_if_the_prototype_reads_it():
    table = points(30).assign(y=lambda t: 3 * t["a"] ** 2, a=lambda t: t["a"].where(t.index < 10))
    with pytest.warns(TableWarning, match="left out 20 of 30 rows"):
        found = discover(table, "y", prototype="k*a^2", max_terms=0, cv=0)
    assert found.formula.predict({"a": 2.0}) == pytest.approx(12)


def test_a_relative_error_of_celsius_says_that_it_is_of_kelvin():
    table = points(20).assign(**{"T [°C]": lambda t: 10 * t["a"] + t["b"] ** 2})
    found = discover(table, "T", loss="relative", depth=0, max_terms=1, cv=2, n_jobs=1)
    assert "kelvin" in found.to_dict()["metric"]
    assert "(in kelvin)" in repr(found)


def test_score_converts_y():
    X = points(20)
    y = (10 * X["a"] + X["b"] ** 2).rename("T [°C]")
    model = FormulaRegressor(depth=0, max_terms=1).fit(X, y)
    for same in (y, y.to_numpy(), (y + 273.15).rename("T [K]"), (y * 1.8 + 32).to_frame("outlet [°F]")):
        assert model.score(X, same) == pytest.approx(r2_score(y, model.predict(X)))
    with pytest.raises(DimensionError):
        model.score(X, y.rename("T [s]"))
