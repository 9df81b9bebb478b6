"""Which candidates a search leaves out: the unreadable, the repeated, and those past its budget."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from descriptors.blocks import Block, by_complexity, gathered
from descriptors.fingerprints import fingerprints, first_alike
from descriptors.grammar import Series
from descriptors.operators import ADD, DIVIDE, MULTIPLY, SUBTRACT, Operator
from descriptors.pool import Pool
from descriptors.tree import Call, Descriptor, walk

# What evaluating a candidate directly costs, against screening it by matrix products.
_DIRECT_WORK = 3
_NESTED_OPERATORS = 3
_GROWN_OPERATORS = 5


def _is_function(operator: Operator) -> bool:
    return operator.exponent is None and operator not in (MULTIPLY, DIVIDE, ADD, SUBTRACT)


def _functions_in(descriptor: Descriptor) -> int:
    return sum(isinstance(part, Call) and _is_function(part.operator) for part in walk(descriptor))


def may_nest(part: Descriptor) -> bool:
    return part.complexity <= _NESTED_OPERATORS and not _functions_in(part)


def readable(pool: Pool, blocks: list[Block]) -> list[Block]:
    """Keeps functions and sums to short arguments without functions, and terms to a length that fits a line.

    What this leaves out is hard to read, and fits by accident far more often than by law.
    """
    nests = (pool.total(_functions_in, _is_function) == 0) & (pool.complexity <= _NESTED_OPERATORS)
    grows = pool.complexity <= _GROWN_OPERATORS
    kept = []
    for block in blocks:
        allowed = grows if block.operator in (MULTIPLY, DIVIDE) or block.operator.exponent else nests
        kept.append(replace(block, operands=tuple(side[allowed[side]] for side in block.operands)))
    return [block for block in kept if block.size]


def storable(pool: Pool, series: Series, budget: float) -> Series | None:
    """The series, cut to the most operators at which it fits in memory."""
    sizes = np.zeros(2 * int(pool.complexity.max(initial=0)) + 2)
    for block in pool.blocks(series):
        for complexity, part in by_complexity(block, pool.complexity):
            sizes[complexity] += part.size
    fits = np.flatnonzero(np.cumsum(sizes) * pool.probed.shape[1] <= budget)[-1]
    return (
        None if fits == 0 else replace(series, max_complexity=None if fits == len(sizes) - 1 else int(fits))
    )


def without_inverses(pool: Pool, blocks: list[Block]) -> list[Block]:
    """Leaves out f/g where the pool has 1/g and it is no more complex, since f·(1/g) is screened too."""
    if not any(block.operator is MULTIPLY for block in blocks):
        return blocks
    with np.errstate(all="ignore"):
        chunks = np.array_split(pool.values, 1 + len(pool) // 4096)
        prints = [fingerprints(chunk) for chunk in chunks] + [fingerprints(1 / chunk) for chunk in chunks]
    inverse = np.minimum(first_alike(np.vstack(prints))[len(pool) :], len(pool))
    needed = np.r_[pool.complexity, np.inf][inverse] > pool.complexity
    kept = (
        Block(DIVIDE, (block.operands[0], block.operands[1][needed[block.operands[1]]]))
        if block.operator is DIVIDE
        else block
        for block in blocks
    )
    return [block for block in kept if block.size]


def affordable(pool: Pool, blocks: list[Block], budget: float) -> list[Block]:
    """As many of the candidates as the budget allows, simplest first."""

    def work(block: Block) -> float:
        return (
            block.size
            * pool.rows
            * (1 if block.operator in (MULTIPLY, DIVIDE, ADD, SUBTRACT) else _DIRECT_WORK)
        )

    if sum(map(work, blocks)) <= budget:
        return gathered(blocks)
    levels: dict[int, list[Block]] = defaultdict(list)
    for block in blocks:
        for complexity, part in by_complexity(block, pool.complexity):
            levels[complexity].append(part)
    kept: list[Block] = []
    for _, level in sorted(levels.items()):
        level.sort(key=lambda block: work(block) / block.size)
        costs = np.cumsum([work(block) for block in level])
        # A small part of a level would be an arbitrary one.
        if costs[-1] > 4 * budget:
            break
        kept += level[: np.searchsorted(costs, budget, "right")]
        budget -= costs[-1]
    return gathered(kept)
