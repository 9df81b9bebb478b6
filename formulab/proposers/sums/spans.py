"""A long sweep in spans of tiles. A span's best candidates are all that has to travel, or to be saved.

Finds have the shape (4, slots, moves, rank), and hold the score, both operands and the tile's number. Ties
go to the earlier tile, so the best of a sweep do not depend on how it is cut into spans.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from descriptors.arrays import Array

from ...parallel.checkpoint import digest
from .sweep import Screen, Sweep, lowest

# In values, that is candidates times rows. Less than this is done before a cluster or a disk has answered.
_LONG = 1e8
# A span takes from about 0.03 to 0.3 s: long against a task's overhead, short against a user's patience.
_LEAST_SPAN, _MOST_SPAN = 3e7, 3e8
_SPANS_PER_CORE = 8


def is_long(sweep: Sweep) -> bool:
    return sweep.region.size * sweep.pool.rows >= _LONG


def cut(sweep: Sweep, first: int, cores: int) -> list[range]:
    """The tiles from number `first` on, in spans of like size."""
    values = np.array([tile.size * sweep.pool.rows for tile in sweep.tiles[first:]], dtype=float)
    size = np.clip(values.sum() / (_SPANS_PER_CORE * cores), _LEAST_SPAN, _MOST_SPAN)
    starts = first + np.unique(np.cumsum(values) // size, return_index=True)[1]
    return list(itertools.starmap(range, itertools.pairwise([*starts.tolist(), len(sweep.tiles)])))


def screened(screen: Screen, span: range) -> Array:
    """The finds of one span."""
    results = ((number, screen(screen.sweep.tiles[number])) for number in span)
    return merged(screen.sweep, [np.concatenate([r, np.full_like(r[:1], number)]) for number, r in results])


def merged(sweep: Sweep, finds: Iterable[Array]) -> Array:
    return lowest(np.concatenate(list(finds), axis=-1), sweep.keep)


def no_finds(sweep: Sweep) -> Array:
    return np.empty((4, sweep.fit.problem.weights.shape[1], sweep.moves, 0))


def by_tile(finds: Array, tiles: int) -> Iterator[Array]:
    """What a screen gives for each of the first `tiles`, less the candidates that others have beaten."""
    winners = set(finds[3].ravel().tolist())
    for number in range(tiles):
        yield np.where(finds[3] == number, finds[:3], np.inf) if number in winners else finds[:3, ..., :0]


def layout(sweep: Sweep) -> str:
    """Equal wherever the numbers of tiles and operands mean the same."""
    blocks = sweep.region.blocks
    return digest(
        sweep.pool.complexity,
        np.array([tile.size for tile in sweep.tiles]),
        [(block.operator.name, block.triangular, block.listed) for block in blocks],
        *(side for block in blocks for side in block.operands),
    )
