"""Screening the top layer of a pool without building it.

For all products f·g of two sets of members, the dot products with a vector v are the one matrix product
(F·v) Gᵀ, and the norms are F² G²ᵀ. A ratio is a product with 1/g, and sums follow from F Gᵀ.
Other operators are evaluated a cache-sized piece at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from descriptors.arrays import Array
from descriptors.blocks import Block
from descriptors.operators import ADD, DISTANCE, DIVIDE, MULTIPLY, SUBTRACT, Operator
from descriptors.pool import Pool

from ...fitting.moves import add_distance_products
from ...fitting.projection import Projection
from ...judging.criterion import untied
from ...judging.probes import POLE
from ..features import barred
from .space import Region

_CACHED_VALUES = 2**16
_TILE_WIDTH, _WIDE_TILE = 512, 768
# Single precision is twice as fast, but blind to what a candidate adds below 1e-5 of its squared length.
_SINGLE_PRECISION_FROM = 3e8


class Survivor(NamedTuple):
    operator: Operator
    operands: tuple[int, ...]
    slot: int


# Applies a screen to tiles, anywhere, and gives the results in order.
Mapper: TypeAlias = Callable[[Callable[[Block], Array], Sequence[Block]], Iterable[Array]]


@dataclass(frozen=True)
class Sweep:
    """Scores candidates as an addition to `fit`, and as a swap for each of its terms after the first `held`.

    Attributes:
        evidence: Converts a change of misfit to the scale of the prices.
        penalty: Scales the prices.
        keep: How many candidates survive for each move.
    """

    region: Region
    fit: Projection
    held: int
    evidence: float
    penalty: float
    keep: int

    @property
    def pool(self) -> Pool:
        return self.region.pool

    @property
    def moves(self) -> int:
        return 1 + self.fit.basis.shape[1] - self.held

    @cached_property
    def prices(self) -> list[Array]:
        """Of each member of the pool as an operand, and as a divisor."""
        region = self.region
        return [
            untied(self.penalty * (region.member_prices + POLE * self.evidence * has)) for has in region.poles
        ]

    @cached_property
    def barriers(self) -> list[Array] | None:
        """For each slot, an infinite price on the members that it may not read. None if all may read all."""
        prototype = self.region.space.settings.prototype
        if prototype is None or not (prototype.reads or prototype.bounded):
            return None
        return [
            np.where(barred(self.pool, prototype, slot), np.inf, 0.0) for slot in range(len(prototype.slots))
        ]

    @cached_property
    def tiles(self) -> list[Block]:
        return [tile for block in self.region.blocks for tile in self._tiles(block)]

    @cached_property
    def is_large(self) -> bool:
        return self.region.size * self.pool.rows > _SINGLE_PRECISION_FROM

    def survivors(self, mapper: Mapper = map) -> list[Survivor]:
        """The best candidates of the region. The result does not depend on how `mapper` shares them out."""
        tiles = self.tiles
        best: list[Array] = []
        for position, finds in enumerate(
            mapper(Screen(self, np.float32 if self.is_large else np.float64), tiles)
        ):
            best.append(np.concatenate([finds, np.full_like(finds[:1], position)]))
            if len(best) == 64:
                best = [lowest(np.concatenate(best, axis=-1), self.keep)]
        if not best:
            return []
        operators, found = [tile.operator for tile in tiles], dict[object, Survivor]()
        for slot, finds in enumerate(lowest(np.concatenate(best, axis=-1), self.keep).swapaxes(0, 1)):
            rows = finds[1:].reshape(3, -1).T[np.isfinite(finds[0].ravel())].astype(int).tolist()
            # Most candidates are found for several moves.
            for left, right, position in dict.fromkeys(map(tuple, rows)):
                operator = operators[position]
                operands = (left, right)[: operator.arity]
                found[id(operator), operands, slot] = Survivor(operator, operands, slot)
        return list(found.values())

    def _tiles(self, block: Block) -> Iterator[Block]:
        if not block.is_rectangle:
            return block.tiles(1, max(1, _CACHED_VALUES // self.pool.rows))
        # Tiles hold alike many candidates, also where one side is short, since each has its overhead.
        left, right = (len(side) for side in block.operands)
        height = max(32, 512 // (1 + self.fit.basis.shape[1]))
        # Threads take turns at a tile's Python, so a large sweep has fewer and wider ones.
        width = _WIDE_TILE if self.is_large else _TILE_WIDTH
        height *= min(4, max(1, width // right))
        tasks = len(self.fit.problem.target)
        return block.tiles(max(1, min(height, 4 * height // tasks)), width * max(1, min(16, height // left)))


def lowest(finds: Array, keep: int) -> Array:
    _, slots, moves, count = finds.shape
    order = np.argsort(finds[0], axis=-1, kind="stable")[..., :keep]
    order += count * np.arange(slots * moves).reshape(slots, moves, 1)
    return finds.reshape(len(finds), -1).take(order, axis=1)


@dataclass(frozen=True)
class Screen:
    """The work on one tile."""

    sweep: Sweep
    precision: type

    def __call__(self, tile: Block) -> Array:
        """The score, left operand and right operand of the best candidates, each by (slot, move, rank)."""
        sweep, (left, right) = self.sweep, (tile.operands[0], tile.operands[-1])
        identities = {MULTIPLY: self._products, DIVIDE: self._products, ADD: self._sums, SUBTRACT: self._sums}
        identities[DISTANCE] = self._distances
        measure = identities.get(tile.operator, self._direct) if tile.is_rectangle else self._direct
        finds = np.empty((3, sweep.fit.problem.weights.shape[1], sweep.moves, len(left)))
        with np.errstate(all="ignore"):
            for slot, (dots, norms) in enumerate(zip(*measure(tile), strict=True)):
                shares = self._shares(dots, norms)
                left_prices, right_prices = (
                    sweep.prices[0][left],
                    sweep.prices[tile.operator is DIVIDE][right],
                )
                if barriers := sweep.barriers:
                    left_prices, right_prices = (
                        left_prices + barriers[slot][left],
                        right_prices + barriers[slot][right],
                    )
                if tile.is_rectangle:
                    # Only the best partner of each left operand goes on, which keeps the survivors varied.
                    # With the prices as factors, only the winners need a logarithm.
                    shares, offset = (
                        shares.reshape(len(shares), len(left), len(right)),
                        min(right_prices.min(), 1e300),
                    )
                    shares *= np.exp((right_prices - offset) * 2 / sweep.evidence).astype(self.precision)
                    partners: Array = shares.argmin(axis=-1)
                    shares = shares.take(
                        partners + len(right) * np.arange(partners.size).reshape(partners.shape)
                    )
                else:
                    partners, offset = np.arange(len(left)), right_prices if tile.operator.arity > 1 else 0.0
                prices = offset + left_prices + sweep.penalty * tile.operator.price
                finds[0, slot] = sweep.evidence / 2 * np.log(shares, dtype=float) + prices
                finds[1, slot], finds[2, slot] = left, right[partners]
        return lowest(finds, sweep.keep)

    @cached_property
    def _tests(self) -> tuple[Array, Array]:
        """By slot and task: the vectors to dot a candidate with, and the weights of its squares."""
        tasks, slots, _ = self.sweep.fit.problem.weights.shape
        tests = [[self.sweep.fit.test_vectors(task, slot) for task in range(tasks)] for slot in range(slots)]
        vectors: Array
        weights: Array
        vectors, weights = (
            np.array([[t[part] for t in row] for row in tests], self.precision) for part in (0, 1)
        )
        return vectors, weights

    @cached_property
    def _scales(self) -> Array:
        return self.sweep.pool.scales

    def _shares(self, dots: Array, norms: Array) -> Array:
        """What each move leaves of the squares, as a geometric mean over the tasks."""
        fit, swappable = self.sweep.fit, slice(self.sweep.held, None)
        if len(dots) == 1:
            return fit.shares_after_moves(0, dots[0], norms[0], swappable)
        logs = 0.0
        for task, weight in enumerate(fit.problem.shares.tolist()):
            logs = logs + weight * fit.after_moves(task, dots[task], norms[task], swappable)
        return np.exp(logs)

    def _products(self, tile: Block) -> tuple[Array, Array]:
        vectors, weights = self._tests
        left, right = (self.sweep.region.normalised(self.precision)[side] for side in tile.operands)
        if tile.operator is DIVIDE:
            right = self._scaled(np.reciprocal(right, out=right))
        rows = left.shape[1]
        dots = (vectors[..., None, :] * left).reshape(-1, rows) @ right.T
        norms = (weights[..., None, :] * (left * left)).reshape(-1, rows) @ np.square(right, out=right).T
        return dots.reshape(*vectors.shape[:3], -1), norms.reshape(*vectors.shape[:2], -1)

    def _sums(self, tile: Block) -> tuple[Array, Array]:
        vectors, weights = self._tests
        left, right = self._operands(tile)
        size = np.sqrt(np.median(np.einsum("ij,ij->i", left, left)))
        left, right = left / size, right / (size if tile.operator is ADD else -size)
        dots = (vectors @ left.T)[..., None] + (vectors @ right.T)[..., None, :]
        # The margin covers what cancellation loses, so that rounding cannot pass for a good candidate.
        margin = (1 + 1e-12) * weights
        apart = (margin @ np.square(left).T)[..., None] + (margin @ np.square(right).T)[..., None, :]
        norms = (weights[..., None, :] * (2 * left)) @ right.T
        norms += apart
        dots, norms = dots.astype(self.precision, copy=False), norms.astype(self.precision, copy=False)
        return dots.reshape(*vectors.shape[:3], -1), norms.reshape(*vectors.shape[:2], -1)

    def _distances(self, tile: Block) -> tuple[Array, Array]:
        (left, right), (vectors, weights) = self._alike(tile), self._tests
        # The loop is fast along the longer side.
        is_turned = len(left) > len(right)
        short, long = (right, left) if is_turned else (left, right)
        tests = [each.reshape(-1, left.shape[1]) for each in (vectors, weights)]
        sums = [np.zeros((len(each), len(short), len(long)), left.dtype) for each in tests]
        add_distance_products(short, np.ascontiguousarray(long.T), *tests, *sums)
        dots, norms = [each.mT if is_turned else each for each in sums]
        return dots.reshape(*vectors.shape[:3], -1), norms.reshape(*vectors.shape[:2], -1)

    def _alike(self, tile: Block) -> list[Array]:
        """The operands of a homogeneous operator, over a common factor that keeps them in range."""
        sides = self._operands(tile)
        size = np.sqrt(np.median(np.einsum("ij,ij->i", sides[0], sides[0])))
        return [(side / size).astype(self.precision) for side in sides]

    def _scaled(self, values: Array) -> Array:
        factors = 1 / np.sqrt(np.einsum("ij,ij->i", values, values))
        return np.multiply(values, factors[:, None], out=values).astype(self.precision, copy=False)

    def _direct(self, tile: Block) -> tuple[Array, Array]:
        vectors, weights = self._tests
        rows = self.sweep.pool.rows
        dots, norms = [], []
        for values in self._pieces(tile):
            # A product for each vector spares BLAS its copy of the values.
            dots.append((vectors.reshape(-1, 1, rows) @ values.T)[:, 0])
            norms.append(weights.reshape(-1, rows) @ np.square(values, out=values).T)
        return np.hstack(dots).reshape(*vectors.shape[:3], -1), np.hstack(norms).reshape(
            *vectors.shape[:2], -1
        )

    def _operands(self, tile: Block) -> list[Array]:
        """The operands' values, converted as the operator needs them."""
        sides = [self.sweep.pool.values[side] for side in tile.operands]
        if tile.operator.takes != "any":
            first = self._scales[tile.operands[0][0] if tile.is_rectangle else tile.operands[0]]
            for values, side in zip(sides, tile.operands, strict=True):
                values *= (self._scales[side] / (first if tile.operator.takes == "alike" else 1))[:, None]
        return sides

    def _pieces(self, tile: Block) -> Iterator[Array]:
        """The candidates' values, each up to a factor."""
        # Powers and operators on like quantities are homogeneous: a common factor only scales the result.
        if (operator := tile.operator).exponent is not None:
            yield self._scaled(
                operator.evaluate(self.sweep.region.normalised(self.precision)[tile.operands[0]])
            )
            return
        if not tile.is_rectangle:
            yield self._scaled(operator.evaluate(*self._operands(tile)))
        elif operator.takes == "alike":
            left, right = self._alike(tile)
            yield from (operator.evaluate(row, right) for row in left)
        else:
            left, right = self._operands(tile)
            yield from (self._scaled(operator.evaluate(row, right)) for row in left)
