import numpy as np
import pandas as pd
import pytest

from formulab import FormulaRegressor
from formulab.fitting.sampling import sample
from formulab.selection import select
from formulab.settings import Settings
from formulab.table.prepare import from_arrays

ROWS = 30_000

SEARCH_ROWS = 2000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_coefficients_are_those_of_all_rows(random):
    X = random.uniform(1, 5, (ROWS, 2))
    y = 1.7 + 2.3 * X[:, 0] * X[:, 1] + random.normal(size=ROWS)
    model = select(from_arrays(X, y), Settings(max_terms=1, depth=1)).best
    np.testing.assert_allclose(model.coefficients[::-1], np.polyfit(X[:, 0] * X[:, 1], y, 1))


def test_a_sample_spans_each_column_and_stands_for_all_rows(random):
    X = random.uniform(1, 5, (ROWS, 3))
    y, weights = X.sum(axis=1), X[:, 0] ** 4
    y[0] = 1000
    rows = sample(from_arrays(X, y, sample_weight=weights), SEARCH_ROWS)
    assert SEARCH_ROWS <= len(rows) <= SEARCH_ROWS + 8
    assert [np.ptp(rows.columns[f"x{k}"]) for k in range(3)] == np.ptp(X, axis=0).tolist()
    mean = np.average(rows.target.values, weights=rows.weights)
    assert mean == pytest.approx(np.average(y, weights=weights), rel=0.01)


def test_a_sample_holds_the_few_rows_that_matter(random):
    X, y = random.uniform(1, 5, (ROWS, 2)), random.normal(size=ROWS)
    few = np.arange(ROWS) < 40
    for data in (
        from_arrays(X, y, sample_weight=np.where(few, 1e4, 1)),
        from_arrays(X, np.where(few, "rare", "common"), classify=True),
        from_arrays(X, np.c_[y, np.where(few, y, np.nan)]),
    ):
        rows = sample(data, SEARCH_ROWS)
        assert len(rows) <= SEARCH_ROWS + 8
        assert np.isin(X[few, 0], rows.columns["x0"]).all()


def test_a_sample_does_not_depend_on_the_order_of_rows(random):
    X, order = random.uniform(1, 5, (ROWS, 3)), random.permutation(ROWS)
    first, second = (sample(from_arrays(table[:, :2], table[:, 2]), SEARCH_ROWS) for table in (X, X[order]))
    np.testing.assert_array_equal(first.target.values, second.target.values)
    np.testing.assert_array_equal(first.weights, second.weights)


def test_a_long_formula_is_found_among_100_inputs(random):
    def law(x):
        return x[8] * x[9] * x[24] / (x[60] * x[61]) + np.log(x[90]) * x[91]

    headers = [f"x{k} [{('m', 's', 'kg', 'eV', 'K')[k % 5]}]" for k in range(100)]
    seen, unseen = random.uniform(1, 5, (2, 100, 500))
    model = FormulaRegressor().fit(
        pd.DataFrame(seen.T, columns=headers), law(seen) + random.normal(0, 0.03, 500)
    )
    assert np.std(model.predict(pd.DataFrame(unseen.T, columns=headers)) - law(unseen)) < 0.015
