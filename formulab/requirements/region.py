"""Where the requirements hold, and the points at which they are checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset

# The points along a line, and the lines, for a search's grid. A single input has one line, with more points.
_STEPS, _LINES, _ALONE = 40, 20, 4
# What stands for an infinite end, and for the first step from zero, in multiples of the data's size.
_FAR, _NEAR = 1e9, 1e-6


def default_range(values: Array) -> tuple[float, float]:
    """From 0 to twice the largest value of a positive input, and three times the span of any other."""
    low, high = float(values.min()), float(values.max())
    span = high - low or abs(low) or 1.0
    return (0.0, 2 * high) if low >= 0 < high else (low - span, high + span)


@dataclass(frozen=True, eq=False)
class Region:
    """A range for each column, in its own unit.

    Attributes:
        fineness: Multiplies both the lines of a grid and the points on each.
    """

    data: Dataset
    ranges: dict[str, tuple[float, float]]
    fineness: int = 1

    @staticmethod
    def of(data: Dataset, given: Mapping[str, tuple[float, float]]) -> Region:
        return Region(
            data, {name: default_range(values) for name, values in data.columns.items()} | {**given}
        )

    def axis(self, name: str) -> Array:
        """Rising values: even over the range, even over the data, and ever closer towards zero."""
        (low, high), values = self.ranges[name], self.data.columns[name]
        count = _STEPS * self.fineness * (1 if len(self.ranges) > 1 else _ALONE * self.fineness) // 4
        sizes = np.abs(values[values != 0]) if values.any() else np.ones(1)
        low, high = np.nan_to_num([low, high], posinf=_FAR * sizes.max(), neginf=-_FAR * sizes.max())
        ladder = np.geomspace(min(_NEAR * sizes.max(), sizes.min() / 100), max(-low, high), count)
        parts = np.linspace(low, high, 2 * count), np.linspace(values.min(), values.max(), count), ladder
        return np.unique(np.concatenate([*parts, -ladder]).clip(low, high))

    def lines(self, along: Mapping[str, Array | float], at_rows: bool = False) -> dict[str, Array]:
        """A grid of shape (lines, steps). The other columns are fixed on each line."""
        count = _LINES * self.fineness if len(self.ranges) > len(along) else 1
        steps = max(map(np.size, along.values()))
        # Short lines are cheap, so there are more of them.
        starts = self.cloud(count * (_ALONE if steps == 1 and count > 1 else 1), at_rows)
        shape = len(next(iter(starts.values()))), steps
        return {name: np.broadcast_to(along.get(name, starts[name][:, None]), shape) for name in starts}

    def everywhere(self) -> dict[str, Array]:
        """Points all over the region, as one line."""
        if len(self.ranges) == 1:
            return {name: self.axis(name)[None] for name in self.ranges}
        points = self.cloud(_LINES * _STEPS * self.fineness**2 // 2)
        return {name: values[None] for name, values in points.items()}

    def cloud(self, count: int, at_rows: bool = False) -> dict[str, Array]:
        """Seeded points. The first quarter are rows of the table, and the next are corners of the region."""
        random, quarter, made = np.random.default_rng(0), count if at_rows else max(1, count // 4), {}
        rows = random.integers(len(self.data), size=quarter)
        for name in sorted(self.ranges):
            axis = self.axis(name)
            # A formula may be undefined at zero itself, where it would then go unchecked.
            ends = axis[axis != 0][[0, -1]]
            own = self.data.columns[name][rows].clip(axis[0], axis[-1])
            made[name] = np.r_[own, random.choice(ends, quarter), random.choice(axis, count)][:count]
        return made
