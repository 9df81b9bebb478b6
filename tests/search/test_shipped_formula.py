import pytest

from formulab import discover
from formulab.imfp import BUILT_IN, example


def test_the_default_search_gives_the_built_in_formula():
    table = example.table()
    options = {"group": example.GROUP, "prototype": example.PROTOTYPE, **example.DEFAULTS}
    found = discover(table, example.TARGET, ignore=["Ei", "R"], cv=0, **options)
    assert found.formula.predict(table) == pytest.approx(BUILT_IN["formulab"]().predict(table), rel=1e-9)
