"""The rows that a search sees. A large table is searched on a sample, and its formulas refitted on all."""

from __future__ import annotations

import numpy as np

from ..dataset import Dataset

# More rows than this no longer change which short formula is best.
SEARCH_ROWS = 2000
_SEARCH_GROUPS = 1000


def sample(data: Dataset, whole_groups: bool = False) -> Dataset:
    """A seeded sample that holds each column's extremes, so that its terms are defined over the whole range."""
    random = np.random.default_rng(0)
    if whole_groups and data.groups is not None:
        blocks = data.blocks
        if blocks.max() < _SEARCH_GROUPS:
            return data
        return data.take(np.isin(blocks, random.choice(blocks.max() + 1, _SEARCH_GROUPS, replace=False)))
    if len(data) <= SEARCH_ROWS:
        return data
    columns = [*(data.columns[name] for name in data.inputs), *(target.values for target in data.targets)]
    extremes = [find(column) for column in columns for find in (np.nanargmin, np.nanargmax)]
    return data.take(np.union1d(extremes, random.choice(len(data), SEARCH_ROWS, replace=False)))
