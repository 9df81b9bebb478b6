import numpy as np
import pandas as pd
import pytest

from descriptors import Unit
from formulab.errors import DimensionError, TableError, UnitError
from formulab.table.match import match_columns
from formulab.table.notices import TableWarning
from formulab.table.prepare import describe_columns, from_arrays, prepare

pytestmark = pytest.mark.filterwarnings("error", "ignore:not used as inputs. .(kind|planet)")


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "planet": ["Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn"],
            "kind": ["rock"] * 4 + ["gas"] * 2,
            "a [au]": [0.389, 0.724, 1, 1.524, 5.2, 9.51],
            "T (°C)": [167, 464, 15, -65, -110, -140],
            "P [day]": [87.77, 224.7, 365.25, 686.95, 4332.62, 10759.2],
        }
    )


def test_roles(table):
    data = prepare(table.assign(w=[1, 2, 1, 1, 3, 1]), "P", group="kind", ignore=["T"], weight="w")
    assert (data.inputs, data.target.unit, data.units["T"]) == (("a",), Unit.of(day=1), Unit.parse("°C"))
    assert (list(data.groups), data.group_labels) == ([0, 0, 0, 0, 1, 1], ("rock", "gas"))
    assert (list(data.weights), data.row_labels[2]) == ([1, 2, 1, 1, 3, 1], "Earth")


def test_rows_with_gaps_are_counted_and_named(table):
    table.loc[1, "a [au]"], table.loc[3, "P [day]"] = np.nan, np.inf
    with pytest.warns(TableWarning, match=r"2 of 6 rows.*a \(1\), P \(1\).*2 \(Venus\), 4 \(Mars\)"):
        assert list(prepare(table, "P").row_labels) == ["Mercury", "Earth", "Jupiter", "Saturn"]


def test_gaps_that_cost_no_row(table):
    table.loc[1, "a [au]"] = np.nan
    assert len(prepare(table, "P", ignore=["a"])) == 6
    assert np.isnan(prepare(table, ["P", "a"]).targets[1].values[1])
    with pytest.warns(TableWarning, match=r"'note' \(no values\)"):
        assert len(prepare(table.assign(note=np.nan), "P", ignore=["a"])) == 6


def test_classes(table):
    target = prepare(table, "kind").target
    assert (target.classes, list(target.values)) == (("gas", "rock"), [1, 1, 1, 1, 0, 0])
    flagged = table.assign(moons=[0, 0, 1, 1, 1, 1])
    assert prepare(flagged, "moons").target.classes == (0, 1)
    assert prepare(flagged, "moons", classify=False).target.classes == ()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table, {"target": "p"}, "no target column 'p'. Did you mean 'P'"),
        (lambda table: table, {"ignore": ["planets"]}, "Did you mean 'planet'"),
        (lambda table: table, {"ignore": ["a", "T"]}, "no column of numbers"),
        (lambda table: table, {"group": "P"}, "different columns"),
        (lambda table: table, {"weight": "T"}, "'T', data row 4: a weight is negative"),
        (lambda table: table, {"classify": True}, "continuous"),
        (lambda table: table, {"target": "kind", "classify": False}, "holds labels"),
        (lambda table: table[:4], {"target": "kind"}, "one class"),
        (lambda table: table[:3], {}, "too few rows to predict 'P': 3"),
        (lambda table: table[:0], {}, "too few rows"),
        (lambda table: table.assign(e=[1, 2, "x", 4, 5, 6]), {}, "column 'e', data row 3: 'x'"),
        (lambda table: table.assign(**{"m [stones throw]": 1.0}), {}, "column 'm': unknown unit"),
    ],
)
def test_faults_are_named(table, change, options, message):
    with pytest.raises((TableError, UnitError), match=message):
        prepare(change(table), **{"target": "P", **options})


def test_suspicious_inputs(table):
    with pytest.warns(TableWarning, match="'n' looks like a row number"):
        prepare(table.assign(n=range(1, 7)), "P")
    with pytest.warns(TableWarning, match="'years' looks like a copy of the target 'P'"):
        prepare(table.assign(years=(table["P [day]"] / 365.25).round(3)), "P")


def test_how_columns_were_read(table):
    meanings = {reading.name: reading.meaning for reading in describe_columns(table)}
    assert (meanings["kind"], meanings["P"], meanings["T"]) == ("labels", "86400 s", "1 K, zero at 273.15 K")


def test_arrays(table):
    X = np.random.default_rng(0).random((6, 2))
    with pytest.warns(TableWarning, match="a weight of zero"):
        data = from_arrays(X, X[::-1] ** 2, groups=list("aabbcc"), sample_weight=[1, 0, 2, 1, 1, 1])
    assert (data.inputs, [target.name for target in data.targets]) == (("x0", "x1"), ["y0", "y1"])
    assert (list(data.weights), list(data.groups)) == ([1, 2, 1, 1, 1], [0, 1, 1, 2, 2])
    assert from_arrays(X, ["1", "2"] * 3, classify=True).target.classes == ("1", "2")
    assert from_arrays(table[["a [au]"]], table["P [day]"]).target.unit == Unit.of(day=1)
    for arguments, message in (
        ((X, None), "y is None"),
        ((X, X[:5, 0]), "shape"),
        ((X[:, 0], X[:, 0]), "2D array"),
        ((X[:1], [1.0]), "1 sample"),
        ((table, table["P [day]"]), "also a column of X"),
    ):
        with pytest.raises(TableError, match=message):
            from_arrays(*arguments)


def test_columns_match_by_name_in_any_compatible_unit():
    wanted = {"T": Unit.parse("°C"), "r": Unit.parse("nm")}
    new = pd.DataFrame({"other [foo]": [1, 2], "r (Å)": ["20", "n/a"], "T [K]": [273.15, 300]})
    matched = match_columns(new, wanted)
    np.testing.assert_allclose([matched["T"], matched["r"]], [[0, 26.85], [2, np.nan]], atol=1e-12)
    values = np.arange(3.0)
    matched = match_columns({"T": values, "r [pm]": 500}, wanted)
    assert np.shares_memory(matched["T"], values)
    assert list(matched["r"]) == [0.5] * 3


def test_arrays_match_by_position():
    X = np.array([[1.0, 2, 3]])
    assert match_columns(X, {"x2": Unit(), "x0": Unit()}) == {"x2": 3, "x0": 1}
    assert match_columns(X, dict.fromkeys("cab", Unit())) == {"c": 1, "a": 2, "b": 3}
    with pytest.raises(TableError, match="shape"):
        match_columns(X, dict.fromkeys("ab", Unit()))


@pytest.mark.parametrize(
    ("header", "unit"), [("x", "m"), ("x [s]", "m"), ("x [at%]", "wt%"), ("x [Hz]", "rad/s")]
)
def test_columns_that_do_not_convert_are_refused(header, unit):
    with pytest.raises(DimensionError, match="column 'x'"):
        match_columns(pd.DataFrame({header: [1.0]}), {"x": Unit.parse(unit)})
