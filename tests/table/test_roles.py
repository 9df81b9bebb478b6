import numpy as np
import pandas as pd
import pytest

from formulab import TableError, TableWarning
from formulab.table.prepare import from_arrays, prepare

pytestmark = pytest.mark.filterwarnings("ignore::formulab.TableWarning")
ROWS = 40


@pytest.fixture
def table():
    a, b = np.random.default_rng(0).uniform(1, 5, (2, ROWS))
    return pd.DataFrame({"a [m]": a, "b [s]": b, "y [m/s]": 3 * a / b})


def roles(data):
    return {name: role.name for name, role in data.roles.items()}


def with_column(table, header, size=0.1):
    return table.assign(**{header: size * np.random.default_rng(1).uniform(1, 2, ROWS)})


@pytest.mark.parametrize(
    "name",
    [
        *("y_err", "yerr", "yErr", "err_y", "y error", "Y_ERR", "u(y)", "±", "+/-", "y ±", "σ(y)", "σy"),
        *("sigma_y", "y_sd", "y SEM", "y_std", "std dev", "dy", "Δy", "e_y", "error", "Uncertainty of y"),
        *("standard error", "y_unc"),
    ],
)
def test_the_targets_errors_are_no_input(table, name):
    table = with_column(table, f"{name} [cm/s]", 10)
    with pytest.warns(TableWarning, match="the errors of 'y'"):
        data = prepare(table, "y")
    assert (data.inputs, roles(data)[name]) == (("a", "b"), "sigma")
    np.testing.assert_allclose(data.target.sigma, table.iloc[:, -1] / 100)


@pytest.mark.parametrize(
    "header", ["a_err [mm]", "u(a) [m]", "sigma_b [s]", "y_err_lo [m/s]", "y_ci95", "y_err [kg]"]
)
def test_other_errors_are_unused(table, header):
    data = prepare(with_column(table, header), "y")
    assert (data.inputs, data.target.sigma, [*roles(data).values()][-1]) == (("a", "b"), None, "unused")


@pytest.mark.parametrize(
    ("header", "size"),
    [
        *((header, 0.1) for header in ["σ", "sigma_y [MPa]", "u(a) [m/s]", "da [m]", "a_Se"]),
        *(
            (header, 0.1)
            for header in ["dy [m]", "terrain", "y_max [m/s]", "tracking error [m]", "SE [J/kg]"]
        ),
        ("dy [m/s]", 5),
        ("sigma [m/s]", 5),
        ("y_std [m/s]", -1),
    ],
)
def test_what_only_resembles_an_error_is_an_input(table, header, size):
    assert len(prepare(with_column(table, header, size), "y").inputs) == 3


def test_errors_as_shares_and_of_celsius(table):
    data = prepare(table.assign(**{"y_err [%]": 5.0}), "y")
    np.testing.assert_allclose(data.target.sigma, 0.05 * data.target.values)
    hot = table.rename(columns={"y [m/s]": "T [°C]"}).assign(**{"u(T) [°F]": [np.nan, *[1.8] * (ROWS - 1)]})
    np.testing.assert_allclose(prepare(hot, "T").take([0, 1]).target.sigma, [np.nan, 1])


def test_options_override_the_roles(table):
    table = with_column(with_column(table, "y_err [m/s]"), "sigma [m/s]", 0.2)
    data = prepare(table, "y", sigma="sigma", inputs="y_err", ignore="b")
    assert roles(data) == {"a": "input", "b": "unused", "y": "target", "y_err": "input", "sigma": "sigma"}
    np.testing.assert_array_equal(data.target.sigma, table["sigma [m/s]"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "spread"}, "have the unit of the target"),
        ({"weight": "y_err"}, "named like the errors"),
        ({"sigma": "a"}, "does not convert"),
        ({"sigma": "kind"}, "must both be numbers"),
        ({"sigma": "shift"}, "data row 1: an error is negative"),
        ({"sigma": ["spread", "y_err"]}, "one column of errors for each target"),
        ({"inputs": ["kind"]}, "holds labels"),
        ({"inputs": ["y"]}, "different columns"),
        ({"inputs": ["a"], "ignore": ["a"]}, "also to be ignored"),
        ({"target": None}, "name the column to predict"),
    ],
)
def test_roles_that_cannot_be_are_refused(table, options, message):
    table = with_column(with_column(table, "spread [km/h]"), "y_err").assign(kind="k", shift=-1.0)
    with pytest.raises(TableError, match=message):
        prepare(table, **{"target": "y", **options})


def test_a_sparse_column_goes_and_the_rows_stay(table):
    table["pH"] = [*range(5), *[np.nan] * (ROWS - 5)]
    with pytest.warns(TableWarning, match=r"'pH' \(35 of 40 rows lack it\)"):
        assert len(prepare(table, "y")) == ROWS
    assert len(prepare(table, "y", inputs=["pH"])) == len(prepare(table, "y", mentions="c*pH")) == 5


def test_columns_that_cost_most_rows_only_together(table):
    for position, name in enumerate("pqr"):
        table[name] = np.where(np.arange(ROWS) // 12 == position, np.nan, table["a [m]"] ** (position + 2))
    data = prepare(table, "y")
    assert (len(data), len(data.inputs)) == (28, 3)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([f"{n % 3}.5+2.0j" for n in range(ROWS)], "complex numbers"),
        ([f"sample {n}" for n in range(ROWS)], "40 different labels in 40 rows"),
    ],
)
def test_what_is_no_class_is_refused(table, labels, message):
    with pytest.raises(TableError, match=message):
        prepare(table.assign(z=labels), "z")


def test_arrays_drop_nothing_unannounced(table):
    X = table.iloc[:, :2].assign(name=[f"n{n}" for n in range(ROWS)], kind=list("pq" * 19 + "rs"))
    sigma = pd.Series(np.full(ROWS, 50), name="s [cm/s]")
    with pytest.warns(TableWarning) as caught:
        data = from_arrays(X, table["y [m/s]"], sample_weight=np.arange(ROWS), sigma=sigma)
    said = " ".join(str(warning.message) for warning in caught)
    assert all(words in said for words in ("'name'", "'kind'", "a weight of zero: data row 1 (n0)"))
    assert list(data.target.sigma) == [0.5] * (ROWS - 1)


def test_a_file_may_name_its_targets(table):
    table.attrs["targets"] = {"property": ["a", "y"]}
    for named in (None, "property"):
        assert [target.name for target in prepare(table, named).targets] == ["a", "y"]
    assert prepare(table, "b").target.name == "b"


def test_error_bars_in_a_frame_are_kept():
    x = np.arange(1.0, 9)
    cells = pd.DataFrame({"x": x * x, "y [m]": [f"{value} ± 0.1" for value in x]})
    beside = pd.DataFrame({"x": x * x, "y [m]": x, "sigma [cm]": 10.0})
    for frame in (cells, beside):
        np.testing.assert_allclose(prepare(frame, "y").target.sigma, 0.1)
