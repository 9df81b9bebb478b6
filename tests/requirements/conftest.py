import pandas as pd
import pytest

from formulab.selection import select
from formulab.settings import Settings
from formulab.table.prepare import prepare


@pytest.fixture(scope="session")
def table():
    """A Dataset whose last column is the target."""
    return lambda columns: prepare(pd.DataFrame(columns), list(columns)[-1], group=False)


@pytest.fixture(scope="session")
def found(table):
    """The selection for such a table, and its formula as printed."""

    def run(columns, **options):
        data = table(columns)
        selection = select(data, Settings.for_data(data, n_jobs=1, **options))
        return selection, selection.formula(selection.best)

    return run
