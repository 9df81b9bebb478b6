from itertools import product

import numpy as np
import pandas as pd
import pytest

from formulab.table.prepare import from_arrays, prepare

pytestmark = pytest.mark.filterwarnings("ignore::formulab.TableWarning")


def curves(materials=8, points=6):
    """Shuffled, since groups must not depend on the order of the rows."""
    random = np.random.default_rng(0)
    which, point = np.divmod(random.permutation(materials * points), points)
    rho, gap = random.uniform(1, 5, (2, materials))[:, which]
    return pd.DataFrame(
        {"material": [f"M{n}" for n in which], "rho": rho, "gap": gap, "T": 280.0 + 10 * point}
    )


def prepared(table, **options):
    return prepare(table.assign(y=np.random.default_rng(1).normal(size=len(table))), "y", **options)


def is_split_by(data, labels):
    return list(data.blocks) == list(pd.factorize(labels)[0])


@pytest.mark.parametrize("dropped", [[], ["gap"], ["material"]])
def test_the_curve_of_a_material_is_a_group(dropped):
    table = curves()
    data = prepared(table.drop(columns=dropped))
    assert is_split_by(data, table["material"])
    assert len(set(data.group_labels)) == 8
    assert "material" in dropped or data.roles["material"].name == "group"


def test_ties_do_not_hide_unlabelled_groups():
    table = curves(12)
    table.loc[table["material"].isin(["M0", "M1"]), "gap"] = 0
    table.loc[table["material"].isin(["M2", "M3"]), "rho"] = 2.7
    assert is_split_by(prepared(table.drop(columns="material")), table["material"])


def test_a_specimens_number_is_a_label():
    table = curves().drop(columns="gap")
    data = prepared(table.assign(material=table["material"].str[1:].astype(int)))
    assert is_split_by(data, table["material"])
    assert data.inputs == ("rho", "T")


def test_the_coarser_of_nested_labels_is_the_group():
    table = curves()
    table["run"] = table["material"] + np.where(table["T"] > 300, "hot", "cold")
    assert is_split_by(prepared(table.assign(oven=1.0 * (table["T"] > 300))), table["material"])


def test_labels_with_identical_inputs_are_one_group():
    table = curves()
    twin = table[table["material"] == "M0"].assign(material="twin")
    data = prepared(pd.concat([table, twin]))
    assert len(data.group_labels) == 8
    assert "M0, twin" in data.group_labels


def test_a_missing_label_costs_no_row():
    table = curves()
    table.loc[0, "material"] = None
    data = prepared(table.drop(columns="gap"))
    assert (len(data), data.roles["material"].name) == (48, "group")


def test_arrays_follow_the_same_rule():
    table = curves()
    for X in (table.drop(columns="gap"), table.iloc[:, 1:].to_numpy()):
        assert is_split_by(from_arrays(X, np.cos(np.arange(48))), table["material"])


def test_no_group_takes_every_row_alone():
    data = prepared(pd.concat([curves()] * 2), group=False)
    assert (list(data.blocks), data.roles["material"].name) == (list(range(96)), "category")


def test_too_few_groups_are_not_held_out_and_it_is_said():
    data = prepared(curves(3))
    assert (data.groups, data.roles["material"].name) == (None, "category")
    assert "known experiments" in data.grouping
    assert "only 3 groups" in prepared(curves(3), per=False).grouping


def grid(*levels):
    return pd.DataFrame(product(*(np.arange(1.0, count + 1) for count in levels))).add_prefix("x")


def compounds():
    properties, table = np.random.default_rng(0).uniform(1, 5, (4, 9)), grid(8, 6).astype(int)
    a, b = table["x0"], table["x1"]
    numbers = dict(zip(["rA", "qA", "rB", "qB"], map(np.take, properties, [a, a, b, b]), strict=True))
    return pd.DataFrame({"A": "a" + a.astype(str), "B": "b" + b.astype(str), **numbers})


@pytest.mark.parametrize(
    "table",
    [
        grid(8, 8),
        grid(5, 5, 3, 2),
        grid(8, 8).assign(inverse=lambda t: (1 / t["x0"]).round(4), kelvin=lambda t: t["x0"] + 273.15),
        grid(5, 6, 7).assign(derived=lambda t: t["x0"] * np.sqrt(t["x1"] + 0.1)),
        grid(6, 7).assign(batch=lambda t: list("pqrstu") * 7),
        compounds(),
        compounds().drop(columns=["A", "B"]),
        compounds().assign(rB=np.sin(np.arange(48)), qB=np.cos(np.arange(48)), qA=np.tan(np.arange(48))),
    ],
)
def test_designs_are_not_grouped(table):
    data = prepared(table)
    assert (data.groups, data.replicates) == (None, None)


def test_replicates_share_a_fold_but_are_no_curves():
    table = pd.concat([grid(6)] * 3).assign(sample=list("abcdef") * 3)
    for data in map(prepared, (table, table[["x0"]], table[["x0"]].assign(replicate=np.arange(18) // 6))):
        assert data.groups is None
        assert is_split_by(data, table["x0"])


@pytest.mark.parametrize("settings", [grid(3), grid(2, 2)])
def test_too_few_settings_are_not_held_out_and_it_is_said(settings):
    data = prepared(pd.concat([settings] * 5))
    assert data.replicates is None
    assert "same settings" in data.grouping
