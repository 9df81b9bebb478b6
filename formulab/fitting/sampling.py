"""The rows that a search sees. A large table is searched on a sample, and its formulas refitted on all."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset


def sample(data: Dataset, limit: int, stands_for_all: bool = True) -> Dataset:
    """A seeded sample of about `limit` distinct rows, weighted to stand for all.

    Else the rows keep their own weights, which still tell the size of their noise.
    """
    if len(data := distinct(data)) <= limit:
        return data
    # Priority sampling: a row heavier than its bar is always drawn; a lighter one, if drawn, weighs the bar.
    priorities = data.weights / (1 - np.random.default_rng(0).random(len(data)))
    bars = _bars(data, priorities, limit)
    drawn = priorities > bars
    rows, weights = data.take(drawn), np.maximum(data.weights, bars)[drawn]
    if not stands_for_all:
        return rows
    # Each class keeps its mean weight, so a rare one counts for more in the search than in the final fit.
    for whole, part in zip(_classes(data), _classes(rows), strict=True):
        if part.any():
            weights[part] *= data.weights[whole].mean() / weights[part].mean()
    return replace(rows, weights=weights)


def sample_groups(data: Dataset, limit: int) -> Dataset:
    """The distinct rows of at most `limit` whole groups."""
    blocks = (data := distinct(data)).blocks
    if blocks.max() < limit:
        return data
    return data.take(np.isin(blocks, np.random.default_rng(0).choice(blocks.max() + 1, limit, replace=False)))


def _bars(data: Dataset, priorities: Array, limit: int) -> Array:
    """The priority that each row must pass. Every class and every target gets its share, however rare."""
    strata = [np.isfinite(target.values) & rows for target in data.targets for rows in _classes(data)]
    share, bars = limit // len(strata), np.full(len(data), np.inf)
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
    elif data.replicates is None:
        # Such rows are held out one by one, as on a small grid of levels, where copies arise by themselves.
        return data.take(np.argsort(key, kind="stable"))
    _, first, copies = np.unique(key, return_index=True, return_inverse=True)
    return replace(data.take(first), weights=np.bincount(copies, data.weights))
