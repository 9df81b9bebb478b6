"""Descriptors that need a constant with a unit: scaled logs and exponentials, and shifts.

Each constant starts from the data, so that no choice of unit shows in the result. `tune` moves it later.
"""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.factors import factors, product_of_powers
from descriptors.operators import ADD, DECAY, DISTANCE, EXP, LOG, SUBTRACT
from descriptors.pool import Pool
from descriptors.tree import Call, Descriptor, Number

from ..fitting.prototype import Prototype


def logarithm(part: Descriptor, values: Array) -> Descriptor:
    return LOG(part / Number(float(np.sort(values)[len(values) // 2]), part.unit, True))


def without_shifts(descriptor: Descriptor, columns: Columns) -> Descriptor:
    """The term with x for each factor x + x0 whose shift is small beside most values of x."""
    powers: dict[Descriptor, Fraction] = defaultdict(Fraction)
    for base, exponent in factors(descriptor).items():
        if isinstance(base, Call) and base.operator in (ADD, SUBTRACT):
            part, shift = base.arguments
            if (
                isinstance(shift, Number)
                and shift.coefficient
                and abs(shift.value) < 0.3 * np.median(part.evaluate(columns))
            ):
                base = part
        powers[base] += exponent
    return product_of_powers(factors(product_of_powers(powers)))


def with_constants(part: Descriptor, values: Array) -> list[Descriptor]:
    """What `part`, which has these values, becomes with one constant of its unit."""
    low, middle, high = np.sort(values)[[0, len(values) // 2, -1]].tolist()
    if len(np.unique(values)) < 4:
        return []
    spread = Number((high - low) / 2, part.unit, True)
    made: list[Descriptor] = (
        [DECAY(part / spread)] if low > -20 * spread.value and low < 20 * spread.value else []
    )
    if abs(high) < 20 * spread.value:
        made.append(EXP(part / spread))
    if middle:
        centre = Number(middle, part.unit, True)
        made += [part - centre, DISTANCE(part, centre)]
        if low > 0:
            made += [logarithm(part, values), DECAY(centre / part)]
    if low >= 0:
        shift = Number(middle or spread.value, part.unit, True)
        made += [part + shift, LOG(1 + part / shift)]
    return made


def barred(pool: Pool, prototype: Prototype, slot: int) -> Array:
    """Marks the members that read a column which the slot may not."""
    return pool.total(lambda given: not prototype.may_read(slot, given.names), lambda _: 0.0) > 0
