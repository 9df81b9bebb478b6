import numpy as np
import pandas as pd
import pint
import pytest

from descriptors import DimensionError, Unit
from formulab import Formula, FormulaClassifier, FormulaRegressor
from formulab.table.notices import TableWarning
from formulab.table.prepare import from_arrays
from formulab.table.quantities import without_quantities

PINT = pint.UnitRegistry()
Q = PINT.Quantity
A, B = np.random.default_rng(0).uniform(1, 2, (2, 30))


def doubling(unit):
    return Formula.from_text("y = 2*a", {"a": unit}, empirical=True)


@pytest.mark.parametrize(
    ("given", "unit", "reading"),
    [
        (Q(200, "cm"), "m", 2),
        (Q(25, "degC"), "K", 298.15),
        (Q(9, "delta_degF"), "K", 5),
        (Q(3, "delta_degC/min"), "K/s", 0.05),
        (Q(60, "rpm"), "rad/s", 2 * np.pi),
        (Q(60, "rpm"), "Hz", 1),
        (Q(1, "turn"), "deg", 360),
        (Q(1, "kilogauss"), "T", 0.1),
        (Q(1, "ton"), "lb", 2000),
        (Q(1, "picohenry"), "nH", 1e-3),
        (Q(3, "dB"), "dB", 3),
        (Q(50, "percent"), "-", 0.5),
        (Q(4, "cm**0.5"), "m^0.5", 0.4),
        (pint.UnitRegistry(system="cgs").Quantity(1, "dyn"), "N", 1e-5),
        ([Q(200, "cm"), None, Q(3, "m")], "m", [2, np.nan, 3]),
    ],
)
def test_a_quantity_is_converted_by_its_unit(given, unit, reading):
    assert doubling(unit).predict({"a": given}) == pytest.approx(2 * np.array(reading), nan_ok=True)


def test_a_registry_may_have_units_of_its_own():
    own = pint.UnitRegistry(on_redefinition="ignore")
    for line in ("smoot = 1.7018 * m", "sheep = [flock]", "decafurlong = 3 * m"):
        own.define(line)
    assert doubling("cm").predict({"a": own.Quantity(1, "smoot")}) == pytest.approx(340.36)
    assert doubling("own_sheep/km").predict({"a": own.Quantity(1, "sheep/m")}) == pytest.approx(2000)
    assert doubling("m").predict({"a": own.Quantity(1, "decafurlong")}) == pytest.approx(6)


@pytest.mark.parametrize(
    "X",
    [
        Q([200.0, 300], "cm"),
        Q([[200.0], [300]], "cm"),
        [[Q(200, "cm")], [Q(3, "m")]],
        {"a [km]": Q([200.0, 300], "cm")},
        pd.DataFrame({"a": [Q(200, "cm"), Q(3, "m")]}),
    ],
)
def test_every_container_keeps_the_unit(X):
    assert doubling("m").predict(X) == pytest.approx([4, 6])


@pytest.mark.parametrize("given", [Q(1, "s"), Q(1, ""), [Q(1, "m"), 2.0], [Q(1, "m"), Q(1, "s")]])
def test_a_quantity_of_another_kind_is_refused(given):
    with pytest.raises(DimensionError, match="'a'"):
        doubling("m").predict({"a": given})


def test_fit_takes_the_units_of_quantities():
    model = FormulaRegressor(depth=1).fit({"a": Q(A, "cm"), "b [ms]": Q(B, "s")}, Q(A / B, "cm/s"))
    assert model.formula_.unit == Unit.parse("cm/s")
    assert model.predict({"a": Q([2.0], "m"), "b": Q([1.0], "min")}) == pytest.approx([200 / 60])


def test_an_array_of_quantities_gives_its_unit_to_each_column():
    data = from_arrays(Q(np.c_[A, B], "cm"), Q(np.c_[A + B, A - B], "mm"))
    assert data.units == dict.fromkeys(("x0", "x1"), Unit.parse("cm"))
    assert [target.unit for target in data.targets] == [Unit.parse("mm")] * 2


def test_the_units_of_cells_move_to_the_header():
    table = without_quantities(pd.DataFrame({"a": [Q(200, "cm"), Q(3, "m")], "b": ["p", "q"]}, index=[7, 5]))
    assert table.to_dict() == {"a [cm]": {7: 200, 5: 300}, "b": {7: "p", 5: "q"}}


def test_pint_pandas_columns_keep_their_unit():
    pytest.importorskip("pint_pandas")
    table = pd.DataFrame({"a": pd.Series([200.0, None], dtype="pint[cm]")})
    assert doubling("m").predict(table) == pytest.approx([4, np.nan], nan_ok=True)
    table = pd.DataFrame({"a": pd.Series(A, dtype="pint[cm]")})
    data = from_arrays(table, pd.Series(B, dtype="pint[s]", name="t"))
    assert (data.units["a"], data.target.unit) == (Unit.parse("cm"), Unit.parse("s"))


def hidden(values, row):
    return np.ma.masked_equal(np.where(np.arange(len(values)) == row, -999, values.T).T, -999)


def test_masked_values_predict_nothing():
    for X in ({"a": hidden(A, 3)}, hidden(A, 3), {"a": Q(hidden(A, 3), "m")}, hidden(np.arange(30), 3)):
        assert np.flatnonzero(np.isnan(doubling("m").predict(X))).tolist() == [3]


@pytest.mark.parametrize("X", [hidden(np.c_[A, B], 1), {"a": hidden(A, 1), "b": B}])
def test_masked_values_are_not_fitted(X):
    groups, weights = hidden(np.arange(30) // 3, 3), hidden(np.ones(30), 4)
    with pytest.warns(TableWarning, match="4 of 30 rows"):
        data = from_arrays(X, hidden(A + B, 2), groups=groups, sample_weight=weights)
    assert data.target.values == pytest.approx(np.delete(A + B, [1, 2, 3, 4]))


def test_a_masked_label_is_a_gap():
    labels = np.ma.array(np.where(A > 1.5, "high", "low"), mask=np.arange(30) == 0)
    with pytest.warns(TableWarning, match="1 of 30 rows"):
        assert len(from_arrays(A[:, None], labels, classify=True)) == 29


@pytest.mark.filterwarnings("ignore:.*looks like a copy")
def test_an_estimator_converts_an_array_of_quantities():
    model = FormulaRegressor(depth=1).fit(pd.DataFrame({"a": [Q(a, "cm") for a in A]}), Q(3 * A, "s"))
    for X in (Q([[0.02]], "m"), [[Q(20, "mm")]], [[2.0]]):
        assert model.predict(X) == pytest.approx([6])
    assert model.score({"a": Q(A, "cm")}, Q(A / 20, "min")) == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "y"), [(FormulaClassifier(), (A > 1.5).astype(int)), (FormulaRegressor(method="lasso"), B)]
)
def test_every_estimator_leaves_out_a_masked_target(model, y):
    with pytest.warns(TableWarning, match="1 of 30 rows"):
        assert len(model.job(A[:, None], hidden(y, 2))[0]) == 29
