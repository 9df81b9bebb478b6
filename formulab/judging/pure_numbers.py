"""The pure numbers that theory gives, such as 2/3, 4π and ln 2, each with a price."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import sympy

from descriptors.arrays import Array

_LARGEST = 256
_HIGHEST_PRICE = 11.0


class Table(NamedTuple):
    """Sorted by value. Each is a fraction times one of `_irrationals`."""

    values: Array
    prices: Array
    recipes: Array


@cache
def _irrationals() -> list[tuple[sympy.Expr, float]]:
    pi, root, log = sympy.pi, sympy.sqrt, sympy.log
    both_ways = [
        (pi, 1.5),
        (pi**2, 3),
        (pi**3, 4.5),
        (root(2 * pi), 3),
        (root(pi), 3.5),
        (log(2), 3),
        (log(10), 3),
    ]
    inverses = [(1 / number, price) for number, price in both_ways]
    return [(sympy.S.One, 0), (root(2), 2.5), (root(3), 4), *both_ways, *inverses]


@cache
def _table() -> Table:
    above, below = np.mgrid[1 : _LARGEST + 1, 1 : _LARGEST + 1].reshape(2, -1)
    simple = np.flatnonzero(above * below < 5000)
    simple = simple[np.gcd(above[simple], below[simple]) == 1]
    sizes, surcharges = np.array([(float(number), price) for number, price in _irrationals()]).T
    prices = 0.3 + np.log(above * below)[simple, None] + surcharges
    fraction, kind = np.nonzero(prices < _HIGHEST_PRICE)
    above, below = above[simple][fraction], below[simple][fraction]
    values = above / below * sizes[kind]
    order = np.argsort(values)
    return Table(values[order], prices[fraction, kind][order], np.c_[above, below, kind][order])


def _find(value: float) -> int | None:
    values = _table().values
    at = int(values.searchsorted(abs(value) * (1 - 1e-14)))
    return at if at < len(values) and values[at] < abs(value) * (1 + 1e-14) else None


def number_price(value: float) -> float:
    """Infinite unless `value` is one of these numbers."""
    at = _find(value)
    return math.inf if at is None else float(_table().prices[at])


def exact_number(value: float) -> sympy.Expr | None:
    if (at := _find(value)) is None:
        return None
    above, below, kind = _table().recipes[at].tolist()
    return sympy.Rational(above if value > 0 else -above, below) * _irrationals()[kind][0]


def simplest_near(value: float, spread: float) -> float | None:
    """The number that `value` stands for, given its relative standard error, if one stands out.

    Numbers up to a price p lie about e^-p apart, so the sharper the value, the dearer a number may be.
    """
    table = _table()
    near = slice(*table.values.searchsorted(abs(value) * np.exp([-3.5 * spread, 3.5 * spread])))
    costs = table.prices[near] + np.square(np.log(table.values[near] / abs(value)) / spread) / 2
    if not len(costs) or costs.min() > max(3.0, -math.log(spread) - 2.5):
        return None
    return math.copysign(table.values[near][costs.argmin()], value)
