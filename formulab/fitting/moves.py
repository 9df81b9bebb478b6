"""The compiled loops of the screens. `projection` has the maths."""

from __future__ import annotations

import numpy as np

from descriptors.arrays import Array

from .compiled import cached

# Candidates that are worked on at once, so that they stay in the processor's cache.
_BLOCK = 512


@cached
def shares_left(
    dots: Array, norms: Array, directions: Array, freed: Array, limits: Array, left: Array
) -> None:
    """Fills `left` with what each move leaves of the squares, by (move, candidate).

    The `limits` are the least share, 1, and an undefined share.
    All arrays are of one precision, and so is the arithmetic.
    """
    least, one, undefined = limits[0], limits[1], limits[2]
    outside, overlap = np.empty(_BLOCK, dots.dtype), np.empty(_BLOCK, dots.dtype)
    # The margin keeps rounding from passing off a candidate within the span as a good one.
    margin = one + least + least + least + least + least
    for first in range(0, len(norms), _BLOCK):
        own, towards = norms[first : first + _BLOCK], dots[len(dots) - 1, first : first + _BLOCK]
        for i in range(len(own)):
            outside[i] = own[i] * margin
        for k in range(len(dots) - 1):
            inside = dots[k, first : first + _BLOCK]
            for i in range(len(own)):
                outside[i] -= inside[i] * inside[i]
        for move in range(len(left)):
            along, shares = freed[move - 1] if move else one - one, left[move, first : first + _BLOCK]
            overlap.fill(0)
            for k in range(len(dots) - 1 if move else 0):
                inside, direction = dots[k, first : first + _BLOCK], directions[move - 1, k]
                for i in range(len(own)):
                    overlap[i] += direction * inside[i]
            for i in range(len(own)):
                pull = towards[i] + along * overlap[i]
                share = one + along * along - pull * pull / (outside[i] + overlap[i] * overlap[i])
                shares[i] = share if share > least else least if share <= least else undefined


@cached
def add_distance_products(
    left: Array, right: Array, vectors: Array, weights: Array, dots: Array, norms: Array
) -> None:
    """Adds each |f - g| times the `vectors` to `dots`, and its square times the `weights` to `norms`.

    The members f are the rows of `left`, and g the columns of `right`. No matrix product gives these.
    """
    for f in range(len(left)):
        for row in range(len(right)):
            own = left[f, row]
            for k in range(len(vectors)):
                size = vectors[k, row]
                for g in range(right.shape[1]):
                    dots[k, f, g] += size * abs(own - right[row, g])
            for k in range(len(weights)):
                size = weights[k, row]
                for g in range(right.shape[1]):
                    gap = own - right[row, g]
                    norms[k, f, g] += size * gap * gap
