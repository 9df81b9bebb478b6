"""Blocks: the candidates of a series as rectangles of operands, which can be counted without being built."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .operators import Operator

# The dimension class of pure numbers.
PURE = 0


@dataclass(frozen=True)
class Block:
    """An operator on every combination of `operands`, which are positions in a pool.

    In a `triangular` block both sides are the same, and each unordered pair counts once. A `listed`
    block pairs its sides entry by entry.
    """

    operator: Operator
    operands: tuple[Array, ...]
    triangular: bool = False
    listed: bool = False

    @property
    def is_rectangle(self) -> bool:
        return len(self.operands) == 2 and not self.listed

    @property
    def size(self) -> int:
        sides = [len(side) for side in self.operands]
        if self.listed:
            return sides[0]
        return sides[0] * (sides[0] + 1) // 2 if self.triangular else math.prod(sides)

    def combinations(self) -> Array:
        """The operands of each candidate, with shape (arguments, candidates)."""
        if not self.is_rectangle:
            return np.array(self.operands)
        if self.triangular:
            return self.operands[0][np.array(np.triu_indices(len(self.operands[0])))]
        return np.array([grid.ravel() for grid in np.meshgrid(*self.operands, indexing="ij")])

    def tiles(self, height: int, width: int) -> Iterator[Block]:
        """The same candidates in blocks of at most height x width."""
        if not self.is_rectangle:
            for start in range(0, self.size, height * width):
                sides = tuple(side[start : start + height * width] for side in self.operands)
                yield Block(self.operator, sides, listed=True)
            return
        left, right = self.operands
        for top in range(0, len(left), height):
            rows = left[top : top + height]
            if self.triangular:
                yield Block(self.operator, (rows, rows), triangular=True)
            for start in range(top + height if self.triangular else 0, len(right), width):
                yield Block(self.operator, (rows, right[start : start + width]))


def lawful_blocks(operator: Operator, operands: list[Array], dimension: Array) -> Iterator[Block]:
    """The combinations of `operands` that the operator takes, given each member's dimension class."""
    if operator.takes == "any":
        classes = [operands]
    else:
        shared = [PURE] if operator.takes == "dimensionless" else np.unique(dimension[operands[0]])
        classes = [[side[dimension[side] == kind] for side in operands] for kind in shared]
    for sides in classes:
        blocks = _unordered(operator, *sides) if operator.symmetric else [Block(operator, tuple(sides))]
        yield from (block for block in blocks if block.size)


def _unordered(operator: Operator, left: Array, right: Array) -> list[Block]:
    shared = np.isin(left, right)
    both = left[shared]
    return [
        Block(operator, (both, both), triangular=True),
        Block(operator, (both, right[~np.isin(right, both)])),
        Block(operator, (left[~shared], right)),
    ]


def gathered(blocks: Sequence[Block], smallest: int = 200) -> list[Block]:
    """The same candidates, with each operator's small blocks joined into one, which spares their overhead."""
    small: dict[Operator, list[Array]] = {}
    for block in blocks:
        if block.size < smallest:
            small.setdefault(block.operator, []).append(block.combinations())
    joined = [Block(operator, tuple(np.hstack(parts)), listed=True) for operator, parts in small.items()]
    return [block for block in blocks if block.size >= smallest] + joined


def by_complexity(block: Block, complexity: Array) -> Iterator[tuple[int, Block]]:
    """Splits a block into parts whose candidates all have one number of operators, and gives that number."""
    for levels in itertools.product(*(np.unique(complexity[side]) for side in block.operands)):
        if block.triangular and levels[0] > levels[1]:
            continue
        sides = tuple(
            side[complexity[side] == level] for side, level in zip(block.operands, levels, strict=True)
        )
        yield 1 + int(sum(levels)), Block(block.operator, sides, block.triangular and levels[0] == levels[1])
