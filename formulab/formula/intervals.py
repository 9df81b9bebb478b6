"""Prediction intervals from held-out errors, as in conformal prediction."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array
from descriptors.units import Unit

from ..errors import FormulabError

MAX_KEPT = 999
# Nine in ten normal deviates are smaller than this.
NORMAL_90 = 1.645


@dataclass(frozen=True)
class Calibration:
    """What one output's intervals rest on.

    Attributes:
        errors: The held-out `misses`, in rising order.
        relative: A miss is |ln(predicted/true)|, and not |predicted - true|.
        floor: If given, a miss is divided by hypot(floor, predicted), in the absolute unit.
        covariance_root: A matrix R, where RᵀR is the covariance of the formula's constants.
        usual_doubt: What nine in ten training rows stay within. The errors hold that much already.
        caution: What any further doubt is multiplied by.
    """

    errors: tuple[float, ...]
    relative: bool = False
    floor: float | None = None
    covariance_root: tuple[tuple[float, ...], ...] = ()
    usual_doubt: float = 0.0
    caution: float = 1.0

    def scale(self, predicted: Array, unit: Unit) -> Array:
        """The small difference in `unit` that makes a miss of one."""
        centre = unit.convert(predicted, unit.absolute)
        if not self.relative and self.floor is None:
            return np.ones_like(centre)
        return np.hypot(self.floor or 0.0, centre) * unit.absolute.scale / unit.scale

    @np.errstate(all="ignore")
    def misses(self, true: Array, predicted: Array, unit: Unit) -> Array:
        if self.relative:
            return np.abs(np.log(unit.convert(predicted, unit.absolute) / unit.convert(true, unit.absolute)))
        return np.abs(predicted - true) / self.scale(predicted, unit)

    def with_errors(self, errors: Array) -> Calibration:
        """One that is undefined counts as the largest."""
        finite = np.isfinite(errors)
        if not finite.any():
            raise FormulabError("intervals need at least one held-out prediction that is defined")
        errors = np.sort(np.where(finite, errors, errors[finite].max()))
        if len(errors) > MAX_KEPT:
            errors = np.quantile(errors, np.arange(1, MAX_KEPT + 1) / (MAX_KEPT + 1))
        return replace(self, errors=tuple(float(f"{error:.5g}") for error in errors))

    def size(self, level: float) -> float:
        """The miss within which that share of new rows stays, among rows like the table's."""
        if not 0 < level < 1:
            raise FormulabError(f"the level must lie between 0 and 1, as 0.9 does, not {level!r}")
        count = len(self.errors)
        rank = max(math.ceil(level * (count + 1) - 1e-9), 1)
        return self.errors[rank - 1] if rank <= count else self.errors[-1] * _widening(count, level)

    @np.errstate(all="ignore")
    def around(
        self, predicted: Array, unit: Unit, level: float, doubt: Array | float = 0.0
    ) -> tuple[Array, Array]:
        """The bounds. A `doubt` above the usual one adds to the variance."""
        noise = self.size(0.9) / NORMAL_90
        excess = np.fmax(np.square(doubt) - self.usual_doubt**2, 0) / noise**2 if noise else 0.0
        size = self.size(level) * np.sqrt(1 + self.caution**2 * excess)
        if not self.relative:
            width = size * self.scale(predicted, unit)
            return predicted - width, predicted + width
        centre = unit.convert(predicted, unit.absolute)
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
