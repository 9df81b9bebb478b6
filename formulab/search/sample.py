"""The rows that a search sees. A large table is searched on a sample, and its formulas refitted on all."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..dataset import Dataset

# More rows than this no longer change which short formula is best.
SEARCH_ROWS = 2000
_SEARCH_GROUPS = 1000


def sample(data: Dataset, whole_groups: bool = False) -> Dataset:
    """A seeded sample that holds each column's extremes, so that its terms are defined over the whole range."""
    random, data = np.random.default_rng(0), _distinct(data)
    if whole_groups and data.groups is not None:
        blocks = data.blocks
        if blocks.max() < _SEARCH_GROUPS:
            return data
        return data.take(np.isin(blocks, random.choice(blocks.max() + 1, _SEARCH_GROUPS, replace=False)))
    if len(data) <= SEARCH_ROWS:
        return data
    columns = [*(data.columns[name] for name in data.inputs), *(target.values for target in data.targets)]
    extremes = [find(column) for column in columns for find in (np.nanargmin, np.nanargmax)]
    # Each class gets an equal share, or a rare one might not be seen at all.
    classes = data.targets[0].classes
    strata = data.target.values if classes else np.zeros(len(data))
    share = SEARCH_ROWS // max(1, len(classes))
    drawn = [random.permutation(np.flatnonzero(strata == stratum))[:share] for stratum in np.unique(strata)]
    return data.take(np.union1d(extremes, np.concatenate(drawn)))


def _distinct(data: Dataset) -> Dataset:
    """Each row once, with the weight of its copies, which are no further evidence; and in an order of its own."""
    columns = [
        *(data.columns[name] for name in sorted(data.columns)),
        *(target.values for target in data.targets),
    ]
    key = np.zeros(len(data))
    for column, share in zip(columns, np.random.default_rng(0).uniform(1, 2, len(columns)), strict=True):
        # Ranks, so that neither units nor sizes change the order.
        key += share * np.unique(column, return_inverse=True)[1]
    if data.groups is not None:
        key += np.pi * data.blocks
    _, first, copies = np.unique(key, return_index=True, return_inverse=True)
    return replace(data.take(first), weights=np.bincount(copies, data.weights))
