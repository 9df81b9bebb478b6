"""Roughly where a formula's rows lay, and how noisy they were. It holds no row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array
from descriptors.units import Unit

from .intervals import Calibration

_BINS = 24


def is_logarithmic(values: Array, ratio: float = 30) -> bool:
    """Whether positive values span that `ratio`, and lie more evenly in their logarithm than as they are."""
    values = values[np.isfinite(values)]
    if not len(values) or not 0 < ratio * values.min() < values.max():
        return False
    offsets = [abs((side.mean() - side.min()) / np.ptp(side) - 0.5) for side in (np.log(values), values)]
    return bool(offsets[0] < offsets[1])


@dataclass(frozen=True)
class Axis:
    """An input's range, and how many rows lay in each of some equal parts of it.

    Attributes:
        logarithmic: The parts are equal in the logarithm.
        whole: Every value was a whole number.
    """

    name: str
    unit: Unit
    low: float
    high: float
    counts: tuple[int, ...] = (1,) * _BINS
    logarithmic: bool = False
    whole: bool = False

    @staticmethod
    def of(name: str, unit: Unit, values: Array) -> Axis:
        in_logs, is_whole = is_logarithmic(values), bool((values % 1 == 0).all())
        counts = np.histogram(np.log(values) if in_logs else values / (np.abs(values).max() or 1), _BINS)[0]
        ends = float(values.min()), float(values.max())
        return Axis(name, unit, *ends, tuple(counts.tolist()), in_logs, is_whole)

    def at(self, shares: Array) -> Array:
        """The values at these shares of the way from `low` to `high`."""
        if self.logarithmic:
            return self.low * (self.high / self.low) ** shares
        return self.low + (self.high - self.low) * shares

    @np.errstate(all="ignore")
    def share(self, values: Array) -> Array:
        """The inverse of `at`."""
        if self.logarithmic:
            return np.log(values / self.low) / np.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low or 1.0)

    def quantiles(self, count: int) -> Array:
        """Values that lie as the rows did, from `low` to `high`."""
        bins = np.searchsorted(np.cumsum(self.counts), (np.arange(count) + 0.5) / count * sum(self.counts))
        shares = (bins + 0.5) / len(self.counts)
        shares[[0, -1]] = 0, 1
        return self.at(shares)

    def widened(self, share: float) -> tuple[float, float]:
        """The ends, each moved out by that share of the range. Neither comes much nearer to zero."""
        low, high = self.at(np.array([-share, 1 + share])).tolist()
        if self.logarithmic:
            return max(low, self.low / 2), min(high, self.high * 2)
        low = max(low, self.low / 2) if self.low >= 0 else low
        return low, min(high, self.high / 2) if self.high <= 0 else high


@dataclass(frozen=True)
class Survey:
    """`noise` holds one training miss for each output: the one that nine rows in ten stay within."""

    axes: tuple[Axis, ...]
    noise: tuple[Calibration, ...] = ()
