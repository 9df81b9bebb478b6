import numpy as np
import pandas as pd
import pytest

from formulab.proposers.sums import sharing
from formulab.proposers.sums.space import Space
from formulab.proposers.sums.subset import SubsetSearch
from formulab.proposers.sums.sweep import Sweep


@pytest.fixture(scope="session")
def table():
    """At depth 2 its sweeps count as long, and take a fraction of a second each."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 3, (250, 12)), columns=list("abcdefghijkl"))
    return X.assign(y=X.a * X.b / (X.c + X.d) - np.sqrt(X.e) + random.normal(0, 0.02, len(X)))


@pytest.fixture(scope="session")
def fit(table):
    """The formula of each size, as saved."""
    from formulab import FormulaRegressor

    def run(**options):
        model = FormulaRegressor(max_terms=2, depth=2, **options).fit(table.drop(columns="y"), table.y)
        return {size: formula.to_json() for size, formula in model.formulas_.items()}

    return run


@pytest.fixture(scope="session")
def unbroken(fit):
    return fit(n_jobs=1)


@pytest.fixture
def tiles_here(monkeypatch):
    """The numbers of the tiles of long sweeps that this process screens."""
    numbers, screened = [], sharing.screened

    def counting(screen, span):
        numbers.extend(span)
        return screened(screen, span)

    monkeypatch.setattr(sharing, "screened", counting)
    return numbers


@pytest.fixture(scope="session")
def sweep(table):
    """A long sweep, for what to add to the term a*b or to swap for it."""
    from descriptors import variable
    from descriptors.tree import ONE
    from formulab.fitting.model import Term
    from formulab.fitting.problem import LinearProblem
    from formulab.judging.criterion import Criterion
    from formulab.settings import Settings

    columns = {name: table[name].to_numpy() for name in table.columns[:-1]}
    space = Space([variable(name) for name in columns], columns, Settings(depth=2))
    rows = len(table)
    problem = LinearProblem(columns, table.y.to_numpy()[None], np.ones((1, 1, rows)), np.arange(rows))
    fit = SubsetSearch(problem, space, [Term(ONE)], Criterion(200)).fit([Term(variable("a") * variable("b"))])
    # Yielded, since a region does not keep its space alive.
    yield Sweep(space.layers, fit, 1, 200.0, 0.8, 20)


@pytest.fixture(scope="session")
def survivors(sweep):
    """Screened tile by tile, with no spans, checkpoint or cluster."""
    return sweep.survivors(map)
