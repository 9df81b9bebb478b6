"""Guesses at a shape's constants from the values of its x alone. They follow any change of x's unit."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from descriptors.arrays import Array

from .catalogue import Shape

# How many features of each width fit into the range.
_FEATURES = (2, 5, 12, 28)


def places(x: Array, count: int) -> Array:
    """Between the distinct values, evenly by rank."""
    levels = np.unique(x)
    # Not quite the middle: a short number would be taken for a given one, and never rounded.
    gaps = levels[:-1] + np.diff(levels) * (0.5 + 1e-7 * math.pi)
    return gaps[np.unique(((np.arange(count) + 0.5) / count * len(gaps)).astype(int))]


def scales(x: Array, count: int) -> Array:
    """Evenly in the log, from the small values of x to beyond the largest."""
    sizes = np.sort(np.abs(x[x != 0]))
    return np.geomspace(min(sizes[len(sizes) // 20], sizes[-1] / 8), 2 * sizes[-1], count)


def widths(x: Array) -> Array:
    """From a quarter of the range down to a few rows."""
    return np.ptp(x) / 2 / np.array(_FEATURES)


def periods(x: Array) -> Array:
    """From twice the range down to four rows in a cycle, so that any wave is near one of them."""
    return np.ptp(x) / np.arange(0.5, max(1.0, min(len(np.unique(x)) / 4, 80)), 1 / 3)


def grid(shape: Shape, x: Array) -> Array:
    """Guesses with a row for each, and a column for each of the shape's constants."""
    low, high, span = x.min(), x.max(), np.ptp(x)
    if set(shape.constants) == {"x0", "w"}:
        # A narrow feature has more places to be in.
        pairs = [(at, w) for count, w in zip(_FEATURES, widths(x), strict=True) for at in places(x, count)]
        pairs += [(at, -w) for at, w in pairs[:7]]
        return np.array(pairs)
    kinds: dict[str, Callable[[], Any]] = {
        "x0": lambda: places(x, 200 if "step" in shape.text else 12),
        "w": lambda: widths(x)[2:],
        "xe": lambda: np.r_[low - span * np.array([0.03, 0.3, 2]), high + span * np.array([0.03, 0.3, 2])],
        "K": lambda: scales(x, 12 if "s" in shape.constants else 7),
        "K2": lambda: scales(x, 6) * 0.9,
        "tau": lambda: span * np.array([-1, -0.3, -0.1, 0.01, 0.03, 0.1, 0.3, 1]),
        "T": lambda: periods(x),
        "phi": lambda: [0.3, 0.3 + math.pi / 2],
        "n": lambda: [0.6, 1.5, 4.0],
        "p": lambda: [-1.5, -0.5, 0.5, 1.5],
        "s": lambda: [0.15, 0.7],
    }
    return np.array(list(itertools.product(*(kinds[name]() for name in shape.constants))))
