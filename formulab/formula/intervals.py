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
        rank = math.ceil(level * (len(self.errors) + 1) - 1e-9)
        size = self.errors[min(max(rank, 1), len(self.errors)) - 1]
        if not self.relative:
            return predicted - size, predicted + size
        centre = unit.convert(predicted, unit.absolute)
        ends = [unit.absolute.convert(centre * np.exp(sign * size), unit) for sign in (-1, 1)]
        return np.minimum(*ends), np.maximum(*ends)
