import numpy as np
import pytest

from descriptors import Unit
from formulab.dataset import Dataset, Target


@pytest.fixture(scope="session")
def table():
    """Builds a Dataset from `name=(values, unit)` or `name=values`. The target is y."""

    def build(weights=None, groups=None, **given):
        given = {name: pair if isinstance(pair, tuple) else (pair, "") for name, pair in given.items()}
        columns = {name: np.asarray(values, dtype=float) for name, (values, _) in given.items()}
        units = {name: Unit.parse(unit) for name, (_, unit) in given.items()}
        target = Target("y", units.pop("y"), columns.pop("y"))
        rows = np.arange(len(target.values))
        weights = np.ones(len(rows)) if weights is None else weights
        labels = np.array([f"row {row + 1}" for row in rows])
        return Dataset(columns, units, tuple(columns), (target,), weights, labels, groups)

    return build
