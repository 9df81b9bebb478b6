import numpy as np
import pytest

from formulab import discover
from formulab.imfp import BUILT_IN, example

TARGET = "imfp [nm]"


def search(table):
    options = {"group": example.GROUP, "prototype": example.PROTOTYPE, **example.DEFAULTS}
    return discover(table, example.TARGET, ignore=["Ei", "R"], cv=0, **options).formula


@pytest.fixture(scope="module")
def found():
    return search(example.table())


def test_the_default_search_fits_as_well_as_the_built_in_formula(found):
    table = example.table()
    ours, shipped = (np.std(f.predict(table) / table[TARGET]) for f in (found, BUILT_IN["formulab"]()))
    assert ours < 1.05 * shipped


@pytest.mark.parametrize("change", [3e-15, -7e-14])
def test_the_last_bits_of_the_table_do_not_choose_the_formula(found, change):
    """Processors differ by as much in their sums."""
    table = example.table()
    table[TARGET] *= 1 + change
    assert search(table).text() == found.text()
