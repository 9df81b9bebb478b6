"""Dimensionless groups, such as a Reynolds number or a reduced temperature, from the units' null space."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from descriptors.descriptor import Descriptor

from .factors import product

# Where the units allow more groups than this, they single none out.
_MOST_GROUPS = 8
_MOST_INPUTS, _LARGEST_GROUP, _HIGHEST_POWER = 12, 5, 4


def dimensionless_groups(inputs: Sequence[Descriptor]) -> list[Descriptor]:
    """Each product of whole powers that is dimensionless only with all its factors, and its reciprocal."""
    inputs = [member for member in inputs if member.unit.dimension]
    if len(inputs) > _MOST_INPUTS:
        return []
    bases = sorted({base for member in inputs for base, _ in member.unit.dimension})
    dimensions = np.array(
        [[float(dict(member.unit.dimension).get(b, 0)) for b in bases] for member in inputs]
    )
    groups: list[Descriptor] = []
    for size in range(2, _LARGEST_GROUP + 1):
        for chosen in map(list, itertools.combinations(range(len(inputs)), size)):
            left, strengths, _ = np.linalg.svd(dimensions[chosen])
            null = left[:, -1]
            if np.count_nonzero(strengths > 1e-9) != size - 1 or np.abs(null).min() < 1e-9:
                continue
            ratios = null / null[np.abs(null).argmin()]
            powers = next((k * ratios for k in (1, 2) if np.allclose(k * ratios, np.round(k * ratios))), None)
            if powers is not None and np.abs(powers).max() < _HIGHEST_POWER + 0.5:
                whole = {inputs[at]: Fraction(round(power)) for at, power in zip(chosen, powers, strict=True)}
                groups += [product(whole), product({base: -power for base, power in whole.items()})]
            if len(groups) > 2 * _MOST_GROUPS:
                return []
    return groups
