"""Prediction intervals from held-out errors, as in conformal prediction."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from descriptors.arrays import Array
from descriptors.units import Unit

from ..errors import FormulabError

MAX_KEPT = 999


@dataclass(frozen=True)
class Calibration:
    """One output's held-out errors, in rising order: |predicted - true|, or |ln(predicted/true)|."""

    errors: tuple[float, ...]
    relative: bool = False

    @staticmethod
    def of(true: Array, predicted: Array, unit: Unit, relative: bool) -> Calibration:
        with np.errstate(all="ignore"):
            ratio = unit.convert(predicted, unit.absolute) / unit.convert(true, unit.absolute)
            errors = np.abs(np.log(ratio) if relative else predicted - true)[np.isfinite(true)]
        finite = np.isfinite(errors)
        if not finite.any():
            raise FormulabError("intervals need at least one held-out prediction that is defined")
        errors = np.sort(np.where(finite, errors, errors[finite].max()))
        if len(errors) > MAX_KEPT:
            errors = np.quantile(errors, np.arange(1, MAX_KEPT + 1) / (MAX_KEPT + 1))
        return Calibration(tuple(float(f"{error:.5g}") for error in errors), relative)

    def around(self, predicted: Array, unit: Unit, level: float) -> tuple[Array, Array]:
        if not 0 < level < 1:
            raise FormulabError(f"the level must lie between 0 and 1, as 0.9 does, not {level!r}")
        count = len(self.errors)
        rank = max(math.ceil(level * (count + 1) - 1e-9), 1)
        size = self.errors[rank - 1] if rank <= count else self.errors[-1] * _widening(count, level)
        if not self.relative:
            return predicted - size, predicted + size
        centre = unit.convert(predicted, unit.absolute)
        with np.errstate(over="ignore"):
            ends = [unit.absolute.convert(centre * np.exp(sign * size), unit) for sign in (-1, 1)]
        return np.minimum(*ends), np.maximum(*ends)


def _widening(count: int, level: float) -> float:
    """The multiple c of the largest of `count` errors within which a new error stays, at this `level`.

    Ranks alone support no level above count/(count + 1), so the tail is taken to be exponential. A new error
    then passes c times the largest with probability prod k/(k + c), for k = 1..count. At c = 1 that is what
    the ranks give. For a lighter tail, such as the normal one, it errs on the wide side.
    """
    k, c = np.arange(1, count + 1), 1.0
    # The logarithm of the product is convex in c, so Newton's steps rise to the root.
    while (excess := -math.log1p(-level) - np.log1p(c / k).sum()) > 1e-9:
        c += excess / (1 / (k + c)).sum()
    return float(c)
