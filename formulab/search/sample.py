"""The rows that a search sees. A large table is searched on a sample, and its formulas refitted on all."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset

# More rows than this no longer change which short formula is best.
SEARCH_ROWS = 2000
_SEARCH_GROUPS = 1000


def sample(data: Dataset, whole_groups: bool = False) -> Dataset:
    """A seeded sample, weighted to stand for all rows. `whole_groups` is for slots fitted in each group."""
    random, data = np.random.default_rng(0), distinct(data)
    if whole_groups and data.groups is not None and len(data.targets) == 1:
        blocks = data.blocks
        if blocks.max() < _SEARCH_GROUPS:
            return data
        return data.take(np.isin(blocks, random.choice(blocks.max() + 1, _SEARCH_GROUPS, replace=False)))
    if len(data) <= SEARCH_ROWS:
        return data
    # Priority sampling: a row heavier than its bar is always drawn; a lighter one, if drawn, weighs the bar.
    priorities = data.weights / (1 - random.random(len(data)))
    bars = _bars(data, priorities)
    drawn = priorities > bars
    rows, weights = data.take(drawn), np.maximum(data.weights, bars)[drawn]
    # Each class keeps its mean weight, so a rare one counts for more in the search than in the final fit.
    for whole, part in zip(_classes(data), _classes(rows), strict=True):
        if part.any():
            weights[part] *= data.weights[whole].mean() / weights[part].mean()
    return replace(rows, weights=weights)


def _bars(data: Dataset, priorities: Array) -> Array:
    """The priority that each row must pass. Every class and every target gets its share, however rare."""
    strata = [np.isfinite(target.values) & rows for target in data.targets for rows in _classes(data)]
    share, bars = SEARCH_ROWS // len(strata), np.full(len(data), np.inf)
    for rows in strata:
        bar = np.sort(priorities[rows])[-share - 1] if rows.sum() > share else 0.0
        bars[rows] = np.minimum(bars[rows], bar)
    # With each column's extremes, a term that is defined on the sample is so over the whole range.
    for column in (*(data.columns[name] for name in data.inputs), *(t.values for t in data.targets)):
        bars[[np.nanargmin(column), np.nanargmax(column)]] = 0
    return bars


def _classes(data: Dataset) -> list[Array]:
    """Which rows are in each class. Numbers are all of one."""
    first = data.targets[0]
    return [first.values == code for code in range(len(first.classes))] or [np.ones(len(data), bool)]


def distinct(data: Dataset) -> Dataset:
    """Each row once, with the weight of its copies, which are no further evidence; in an order of its own."""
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
