"""What the requirements tell a search to build on."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from descriptors.groups import dimensions
from descriptors.operators import ADD, DISTANCE, MULTIPLY
from descriptors.tree import ONE, Descriptor, variable
from descriptors.units import Unit

from .kinds import Symmetry
from .rules import Rules

_MOST_SUBSETS = 2000


def symmetric_leaves(rules: Rules) -> Iterator[Descriptor]:
    """The elementary symmetric functions of each set of inputs that may swap. They give any other."""
    data = rules.region.data
    for symmetry in rules.of_kind(Symmetry):
        if set(symmetry.columns) <= set(data.inputs):
            columns = [variable(name, data.units[name]) for name in sorted(symmetry.columns)]
            for count in range(1, len(columns) + 1):
                yield reduce(ADD, (reduce(MULTIPLY, some) for some in itertools.combinations(columns, count)))
            if len(columns) == 2:
                yield DISTANCE(*columns)


def has_dimension_of(leaves: Sequence[Descriptor], unit: Unit) -> bool:
    """Whether any product of their powers has the dimension of `unit`."""
    return _exponents(leaves, unit) is not None


def prefactor(leaves: Sequence[Descriptor], unit: Unit) -> Descriptor | None:
    """Such a product of the fewest leaves. A formula of pure constants is this times a function of groups."""
    subsets = (some for count in range(len(leaves) + 1) for some in itertools.combinations(leaves, count))
    for some in itertools.islice(subsets, _MOST_SUBSETS):
        if (exponents := _exponents(some, unit)) is not None:
            powers = [leaf ** float(exponent) for leaf, exponent in zip(some, exponents, strict=True)]
            return reduce(MULTIPLY, powers) if powers else ONE
    return None


def _exponents(leaves: Sequence[Descriptor], unit: Unit) -> list[float] | None:
    table = dimensions([*(leaf.unit for leaf in leaves), unit])
    exponents = np.linalg.lstsq(table[:-1].T, table[-1])[0] if leaves else np.zeros(0)
    return exponents.round(12).tolist() if np.allclose(exponents @ table[:-1], table[-1]) else None
