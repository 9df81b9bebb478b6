"""The dimensionless groups that some quantities form."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from .arrays import Array
from .factors import product_of_powers
from .tree import Descriptor
from .units import Unit

# Where the units allow more groups than this, they single none out.
_MOST_GROUPS = 8
_MOST_INPUTS, _LARGEST_GROUP, _HIGHEST_POWER = 12, 5, 4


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
