"""Screening the top layer of a pool without building it.

For all products f·g of two sets of members, the dot products with a vector v are the one matrix product
(F·v) Gᵀ, and the norms are F² G²ᵀ. A ratio is a product with 1/g. Other operators are evaluated a
cache-sized tile at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from descriptors.arrays import Array
from descriptors.blocks import Block
from descriptors.operators import DIVIDE, MULTIPLY, Operator
from descriptors.pool import Pool

from .beam import smallest
from .projection import Projection

_TILE_VALUES = 2**17
# Single precision is twice as fast, but blind to what a candidate adds below 1e-5 of its squared length.
_SINGLE_PRECISION_FROM = 3e8


class Finds(NamedTuple):
    """The best candidates of a tile: scores by (slot, move, find), and operands by (2, slot, move, find)."""

    scores: Array
    operands: Array


class Survivor(NamedTuple):
    operator: Operator
    operands: tuple[int, ...]
    slot: int


# Applies a function to tiles, anywhere, and gives the results in order.
Mapper: TypeAlias = Callable[[Callable[[Block], Finds], Sequence[Block]], Iterable[Finds]]


@dataclass(frozen=True)
class Sweep:
    """Scores candidates as an addition to `fit`, and as a swap for each of its terms after the first `held`.

    Attributes:
        evidence: Converts a change of misfit to the scale of the prices.
        prices: Of each member of the pool as an operand; `divisor_prices` when it divides.
        keep: How many candidates survive for each move.
    """

    pool: Pool
    fit: Projection
    held: int
    evidence: float
    prices: Array
    divisor_prices: Array
    operator_price: Callable[[Operator], float]
    keep: int

    def survivors(self, blocks: Sequence[Block], mapper: Mapper = map) -> list[Survivor]:
        """The best candidates of the blocks. The result does not depend on how `mapper` shares them out."""
        tiles = [tile for block in blocks for tile in self._tiles(block)]
        single = sum(block.size for block in blocks) * self.pool.rows > _SINGLE_PRECISION_FROM
        screen = _Screen(self, np.float32 if single else np.float64)
        best: list[Array] = []
        for position, finds in enumerate(mapper(screen, tiles)):
            found = np.stack([finds.scores, *finds.operands, np.full_like(finds.scores, position)])
            best.append(found)
            if len(best) == 64:
                best = [_lowest(best, self.keep)]
        if not best:
            return []
        survivors: dict[Survivor, None] = {}
        for slot, found in enumerate(_lowest(best, self.keep).swapaxes(0, 1)):
            for _, left, right, position in found.reshape(4, -1).T[np.isfinite(found[0].ravel())].tolist():
                operator = tiles[int(position)].operator
                survivors[Survivor(operator, (int(left), int(right))[: operator.arity], slot)] = None
        return list(survivors)

    def _tiles(self, block: Block) -> Iterator[Block]:
        if block.operator in (MULTIPLY, DIVIDE):
            height = min(256, max(16, 512 // (1 + self.fit.basis.shape[1])))
            return block.tiles(height, 1024 * 256 // max(height, min(len(block.operands[0]), 256)))
        if block.operator.arity == 1:
            return block.tiles(1, max(1, _TILE_VALUES // self.pool.rows))
        return block.tiles(64, 512)


def _lowest(found: list[Array], keep: int) -> Array:
    joined = np.concatenate(found, axis=-1)
    order = np.argsort(joined[0], axis=-1, kind="stable")[..., :keep]
    return np.take_along_axis(joined, order[None], axis=-1)


class _Screen:
    """The work on one tile."""

    def __init__(self, sweep: Sweep, precision: type) -> None:
        self.sweep, self.precision, self.scales = sweep, precision, sweep.pool.scales
        tasks, slots, _ = sweep.fit.problem.weights.shape
        tests = [[sweep.fit.test_vectors(task, slot) for task in range(tasks)] for slot in range(slots)]
        self.vectors = np.array([[vectors for vectors, _ in row] for row in tests], precision)
        self.squared_weights = np.array([[weight for _, weight in row] for row in tests], precision)

    def __call__(self, tile: Block) -> Finds:
        sweep = self.sweep
        with np.errstate(all="ignore"):
            dots, norms = self._products(tile) if tile.operator in (MULTIPLY, DIVIDE) else self._direct(tile)
            scores = [self._scores(*of_slot) for of_slot in zip(dots, norms, strict=True)]
        change = scores[0][None] if len(scores) == 1 else np.array(scores)
        left, right = tile.operands[0], tile.operands[-1]
        if len(tile.operands) == 1:
            partners = np.broadcast_to(np.arange(len(left)), change.shape)
        else:
            # Only the best partner of each left operand goes on, which also keeps the survivors varied.
            change = change.reshape(*change.shape[:2], len(left), len(right))
            change += (sweep.divisor_prices if tile.operator is DIVIDE else sweep.prices)[right].astype(
                change.dtype
            )
            partners = change.argmin(axis=-1)
            change = np.take_along_axis(change, partners[..., None], axis=-1)[..., 0]
        total = change + sweep.prices[left] + sweep.operator_price(tile.operator)
        best = np.apply_along_axis(smallest, -1, total, sweep.keep) if len(left) > sweep.keep else None
        finds = np.stack([total, np.broadcast_to(left, total.shape), right[partners]])
        finds = finds if best is None else np.take_along_axis(finds, best[None], axis=-1)
        return Finds(finds[0], finds[1:])

    def _scores(self, dots: Array, norms: Array) -> Array:
        sweep, total = self.sweep, None
        # Undefined candidates would pass for perfect ones, since the clip in `after_moves` ignores NaN.
        undefined = np.flatnonzero(~np.isfinite(norms.sum(axis=0))) if not np.isfinite(norms.sum()) else []
        for task, share in enumerate(sweep.fit.problem.shares):
            change = sweep.fit.after_moves(task, dots[task], norms[task], slice(sweep.held, None))
            change *= self.precision(sweep.evidence * share / 2)
            total = change if total is None else total + change
        assert total is not None
        total[:, undefined] = np.inf
        return total

    def _products(self, tile: Block) -> tuple[Array, Array]:
        left, right = (self.sweep.pool.values[side] for side in tile.operands)
        left, right = self._scaled(left), self._scaled(1 / right if tile.operator is DIVIDE else right)
        rows = left.shape[1]
        dots = (self.vectors[..., None, :] * left).reshape(-1, rows) @ right.T
        norms = (self.squared_weights[..., None, :] * (left * left)).reshape(-1, rows) @ (right * right).T
        return dots.reshape(*self.vectors.shape[:3], -1), norms.reshape(*self.vectors.shape[:2], -1)

    def _scaled(self, values: Array) -> Array:
        return (values * (1 / np.sqrt(np.einsum("ij,ij->i", values, values)))[:, None]).astype(self.precision)

    def _direct(self, tile: Block) -> tuple[Array, Array]:
        operator, rows = tile.operator, self.sweep.pool.rows
        sides = [self.sweep.pool.values[side] for side in tile.operands]
        if operator.takes != "any":
            common = self.scales[tile.operands[0][0]] if operator.takes == "alike" else 1
            sides = [
                v * (self.scales[side] / common)[:, None]
                for v, side in zip(sides, tile.operands, strict=True)
            ]
        if len(sides) == 1:
            chunks: Iterable[Array] = [self._scaled(operator.evaluate(*sides))]
        elif operator.takes == "alike":
            # Such an operator is homogeneous, so a factor common to its arguments only scales the result.
            size = np.sqrt(np.median(np.einsum("ij,ij->i", sides[0], sides[0])))
            left, right = ((side / size).astype(self.precision) for side in sides)
            step = max(1, _TILE_VALUES // right.size)
            chunks = (
                operator.evaluate(left[top : top + step, None], right) for top in range(0, len(left), step)
            )
        else:
            chunks = (self._scaled(operator.evaluate(row, sides[1])) for row in sides[0])
        vectors, weights = self.vectors.reshape(-1, rows), self.squared_weights.reshape(-1, rows)
        dots, norms = [], []
        for chunk in chunks:
            values = chunk.reshape(-1, rows)
            dots.append(values @ vectors.T)
            norms.append(np.square(values, out=values) @ weights.T)
        shape = self.vectors.shape
        return np.vstack(dots).T.reshape(*shape[:3], -1), np.vstack(norms).T.reshape(*shape[:2], -1)
