import re

import pytest

from formulab import discover
from formulab.imfp import BUILT_IN, example, material_errors

TARGET = "imfp [nm]"


def search(table):
    return discover(table, example.TARGET, group=example.GROUP, cv=0, **example.FORMULA_JOB).formula


@pytest.fixture(scope="module")
def table():
    return example.training_table()


@pytest.fixture(scope="module")
def found(table):
    return search(table)


def error(formula, table):
    return material_errors(table, formula.predict(table))["plain"].mean()


def test_the_documented_search_fits_about_as_well_as_the_built_in_formula(found, table):
    assert error(found, table) < 1.15 * error(BUILT_IN["formulab"](), table)


@pytest.mark.parametrize("rival", ["jtp", "tpp-2m"])
def test_the_built_in_formula_beats_the_published_ones_in_both_ranges(rival, table):
    for _, part in table.groupby(table["E [eV]"] < 200):
        assert error(BUILT_IN["formulab"](), part) < error(BUILT_IN[rival](), part)


def test_the_last_bits_of_the_table_do_not_choose_the_formula(found, table):
    """Processors differ by as much in their sums."""
    assert search(table.assign(**{TARGET: table[TARGET] * (1 - 7e-14)})).text() == found.text()


def test_the_built_in_formula_has_no_more_constants_than_jtp():
    """Every number in its slots counts, exponents too."""
    slots = BUILT_IN["formulab"]().text().partition("beta =")[2].partition("alpha =")[0]
    assert 5 < len(re.findall(r"(?<![\w.])\d+(?:[./]\d+)?(?:e-?\d+)?", slots)) <= 12
