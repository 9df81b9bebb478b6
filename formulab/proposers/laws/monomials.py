"""Products of powers of the inputs: the simplest of all, and the simplest of a given dimension."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from descriptors.arrays import Array

from .lengths import FITTED, input_price, left_open, power_price
from .observations import Observations

_STEPS = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])
_HIGHEST_POWER = 8


@lru_cache(maxsize=64)
def _lattice(length: int, count: int) -> Array:
    """The `count` simplest vectors of whole numbers, and the halves of the simplest of those."""
    step_costs = np.where(_STEPS, 2 + np.abs(_STEPS), 0)
    vectors, costs = np.zeros((1, 0)), np.zeros(1)
    for _ in range(length):
        totals = (costs[:, None] + step_costs).ravel()
        kept = np.argsort(totals, kind="stable")[:count]
        vectors, costs = np.c_[vectors[kept // len(_STEPS)], _STEPS[kept % len(_STEPS)]], totals[kept]
    simplest = vectors[: count // 3]
    return np.vstack([vectors, simplest[(simplest % 2).any(axis=1)] / 2])


class Monomials:
    """Each method gives powers and their prices, the cheapest first."""

    def __init__(self, sample: Observations, count: int) -> None:
        self.sample, self.count = sample, count
        self._solved: list[int] = []
        for column in range(sample.inputs):
            if np.linalg.matrix_rank(sample.dimensions[[*self._solved, column]]) > len(self._solved):
                self._solved.append(column)
        self._inverse = np.linalg.pinv(sample.dimensions[self._solved])
        halves = range(1, 2 * _HIGHEST_POWER + 1)
        self._prices = np.array([0, *(input_price(sample) + power_price(half / 2) for half in halves)])
        self._known: dict[tuple[float, ...], tuple[Array, Array]] = {}
        powers, prices = self._priced(_lattice(sample.inputs, count))
        self.any = powers, prices + FITTED

    def of(self, dimension: Array) -> tuple[Array, Array]:
        """Those of this dimension. The units fix some powers once the others are chosen."""
        sample, key = self.sample, tuple(dimension.round(6))
        if key not in self._known:
            chosen = _lattice(sample.inputs - sample.rank, 4 * self.count)
            powers = np.zeros((len(chosen), sample.inputs))
            powers[:, np.setdiff1d(np.arange(sample.inputs), self._solved)] = chosen
            powers[:, self._solved] = (dimension - powers @ sample.dimensions) @ self._inverse
            powers = np.round(2 * powers) / 2 + 0.0
            powers, prices = self._priced(
                powers[np.abs(powers @ sample.dimensions - dimension).max(axis=1) < 1e-6]
            )
            self._known[key] = powers, prices * left_open(sample)
        return self._known[key]

    def _priced(self, powers: Array) -> tuple[Array, Array]:
        sample = self.sample
        defined = (powers[:, ~sample.positive] % 1 == 0).all(axis=1)
        defined &= (powers[:, (sample.values == 0).any(axis=1)] >= 0).all(axis=1)
        powers = powers[defined & (np.abs(powers).max(axis=1) <= _HIGHEST_POWER)]
        prices = self._prices[np.abs(2 * powers).astype(int)].sum(axis=1) + 0.01 * (powers < 0).sum(axis=1)
        order = np.argsort(prices, kind="stable")[: self.count]
        return powers[order], prices[order]
