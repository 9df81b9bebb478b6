"""What a search builds on: the inputs, the user's descriptors, and dimensionless groups from the units."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Columns
from descriptors.groups import dimensionless_groups, dimensions
from descriptors.operators import SUBTRACT
from descriptors.tree import Descriptor

from ..settings import Settings
from .bars import is_barred, is_permitted
from .origins import measured_from
from .prices import Prices

# The folds then share one object, by which prices are looked up faster than by an equal one.
_known_prices = lru_cache(maxsize=8)(Prices)


class Leaves(NamedTuple):
    """What is priced as one symbol.

    Attributes:
        inputs: The columns, each from its own origin, and the user's descriptors.
        groups: The dimensionless groups, each in one form.
        every: Both, with the groups' reciprocals, and with the sign turned of what is always negative.
        positive: Those of them that have a logarithm, with each group in one form.
    """

    inputs: list[Descriptor]
    groups: list[Descriptor]
    every: list[Descriptor]
    positive: list[Descriptor]
    prices: Prices

    @staticmethod
    def of(variables: Sequence[Descriptor], columns: Columns, settings: Settings) -> Leaves:
        forms = [form for column in variables for form in measured_from(column, column.evaluate(columns))]
        inputs = forms if settings.depth is None and not is_barred(SUBTRACT, settings) else list(variables)
        leaves = [-leaf if leaf.evaluate(columns).max() <= 0 else leaf for leaf in inputs]
        positive = [leaf for leaf in leaves if leaf.evaluate(columns).min() > 0]
        # A dimensionless group costs what an input does, so that formulas in pure numbers are preferred.
        groups = dimensionless_groups(positive) if settings.depth is None else []
        groups = [group for group in groups if is_permitted(group, settings)]
        leaves += [*settings.descriptors, *groups]
        rank = int(np.linalg.matrix_rank(dimensions([leaf.unit for leaf in variables]))) if variables else 0
        left_open = (len(variables) - rank + 0.5) / (len(variables) + 0.5)
        prices = _known_prices(frozenset([*leaves, *inputs]), len(leaves) - len(groups) // 2, left_open)
        return Leaves(
            [*inputs, *settings.descriptors], groups[::2], leaves, [*positive, *groups[::2]], prices
        )
