"""Fitted exponents become the simplest fractions that the data cannot tell from them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from descriptors.arrays import Array

from ..tuning import TUNING
from .solver import Fit

_DENOMINATORS = (1, 2, 3, 4, 5, 6, 7, 10, 100, 1000, 10**4, 10**6)
# Beyond this move of an exponent, the other numbers no longer follow in a straight line.
_SMALL_MOVE = 0.12


@lru_cache(maxsize=4096)
def _fraction(number: float) -> Fraction:
    return Fraction(number).limit_denominator(10**6)


@dataclass(frozen=True)
class Snapper:
    """Fixes the best-known exponent first, and moves the other numbers to make up for it.

    Attributes:
        evidence: The number of observations that the rows amount to.
        price: What an exponent costs, in nats. A factor whose exponent is 0 is gone.
        floor: The cost of a fit that is exact but for rounding.
        constrain: Gives the numbers and their covariance once what else is known has been used.
    """

    evidence: float
    price: Callable[[Fraction], float]
    floor: float
    constrain: Callable[[Array, Array], tuple[Array, Array]] | None = None

    def snap(self, fit: Fit, free: Array, is_exponent: Array, sizes: Array | float = 1.0) -> bool:
        """Leaves the result in `fit`; False if there is none. `sizes` are the numbers' natural scales."""
        free, rows = free.copy(), fit.table.shape[1]
        while (cost := fit.minimise(free, 15, 0.1 / self.evidence)) < math.inf and (free & is_exponent).any():
            noise = (cost + self.floor) / max(1, rows - free.sum() - fit.own.size)
            numbers, covariance = fit.values, fit.covariance(free, noise, TUNING.prior_width * sizes)
            if self.constrain:
                numbers, covariance = self.constrain(numbers, covariance)
            numbers = self._along_a_line(numbers, covariance, free, is_exponent, rows)
            # The straight line may have led astray.
            starts = np.array([numbers, np.where(free, fit.values, numbers)])
            fit.values = starts[fit.from_each(starts, free, 0, 0)[1].argmin()]
        return cost < math.inf

    def _along_a_line(
        self, numbers: Array, covariance: Array, free: Array, exponents: Array, rows: int
    ) -> Array:
        """Fixes exponents, which leave `free`, for as long as no refit is needed."""
        before = free.sum()
        while len(waiting := np.flatnonzero(free & exponents)):
            at = waiting[np.round(np.log(covariance[waiting, waiting].clip(1e-300)), 6).argmin()]
            variance = max(covariance[at, at], 0) + 1e-20
            if variance > _SMALL_MOVE**2 and free.sum() < before:
                break
            fraction = self._fraction_near(numbers[at], variance, rows)
            move, pull = fraction - numbers[at], covariance[at] / variance * free * (variance > 1e-19)
            numbers, covariance = numbers + move * pull, covariance - np.outer(pull, covariance[at])
            numbers[at], free[at] = fraction, False
            if np.abs(move * pull[exponents]).max() > _SMALL_MOVE:
                break
        return numbers

    def _fraction_near(self, value: float, variance: float, rows: int) -> float:
        def cost(number: float) -> float:
            misfit = self.evidence / 2 * math.log1p((number - value) ** 2 / variance / rows)
            return misfit + self.price(_fraction(number))

        value = (
            0.0
            if math.isnan(value)
            else max(-TUNING.largest_exponent, min(float(value), TUNING.largest_exponent))
        )
        return min(
            sorted({-1.0, 0.0, 1.0, *(round(value * base) / base for base in _DENOMINATORS)}), key=cost
        )
