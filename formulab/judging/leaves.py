"""What a search builds on: the inputs, the user's descriptors, and dimensionless groups from the units."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array, Columns
from descriptors.factors import product_of_powers
from descriptors.tree import Descriptor
from descriptors.units import Unit

from ..settings import Settings
from .bars import is_permitted
from .prices import Prices

# Where the units allow more groups than this, they single none out.
_MOST_GROUPS = 8
_MOST_INPUTS, _LARGEST_GROUP, _HIGHEST_POWER = 12, 5, 4


class Leaves(NamedTuple):
    """`positive` are those that have a logarithm, with each group in one form."""

    every: list[Descriptor]
    positive: list[Descriptor]
    prices: Prices

    @staticmethod
    def of(inputs: Sequence[Descriptor], columns: Columns, settings: Settings) -> Leaves:
        # An input that is always negative enters with its sign turned, so that it has roots and a log.
        leaves = [-leaf if leaf.evaluate(columns).max() <= 0 else leaf for leaf in inputs]
        positive = [leaf for leaf in leaves if leaf.evaluate(columns).min() > 0]
        # A dimensionless group costs what an input does, so that formulas in pure numbers are preferred.
        groups = dimensionless_groups(positive) if settings.depth is None else []
        groups = [group for group in groups if is_permitted(group, settings)]
        leaves += [*settings.descriptors, *groups]
        rank = int(np.linalg.matrix_rank(dimensions([leaf.unit for leaf in inputs]))) if inputs else 0
        left_open = (len(inputs) - rank + 0.5) / (len(inputs) + 0.5)
        prices = Prices(frozenset([*leaves, *inputs]), len(leaves) - len(groups) // 2, left_open)
        return Leaves(leaves, [*positive, *groups[::2]], prices)


def dimensions(units: Sequence[Unit]) -> Array:
    """The exponents of the base dimensions, with a row for each unit."""
    bases = sorted({base for unit in units for base, _ in unit.dimension}) or [""]
    return np.array([[float(dict(unit.dimension).get(base, 0)) for base in bases] for unit in units])


def dimensionless_groups(inputs: Sequence[Descriptor]) -> list[Descriptor]:
    """Each product of whole powers that is dimensionless only with all its factors, and its reciprocal."""
    inputs = [member for member in inputs if member.unit.dimension]
    if len(inputs) > _MOST_INPUTS:
        return []
    exponents = dimensions([member.unit for member in inputs])
    groups: list[Descriptor] = []
    for size in range(2, _LARGEST_GROUP + 1):
        for chosen in map(list, itertools.combinations(range(len(inputs)), size)):
            left, strengths, _ = np.linalg.svd(exponents[chosen])
            null = left[:, -1]
            if np.count_nonzero(strengths > 1e-9) != size - 1 or np.abs(null).min() < 1e-9:
                continue
            ratios = null / null[np.abs(null).argmin()]
            powers = next((k * ratios for k in (1, 2) if np.allclose(k * ratios, np.round(k * ratios))), None)
            if powers is not None and np.abs(powers).max() < _HIGHEST_POWER + 0.5:
                whole = {inputs[at]: Fraction(round(power)) for at, power in zip(chosen, powers, strict=True)}
                groups += [
                    product_of_powers(whole),
                    product_of_powers({base: -power for base, power in whole.items()}),
                ]
            if len(groups) > 2 * _MOST_GROUPS:
                return []
    return groups
