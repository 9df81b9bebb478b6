"""Error bars as weights: a row weighs w/s², where s is the standard deviation of its residual."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from descriptors.arrays import Array

from ..dataset import Dataset, Target
from ..errors import TableError
from ..table.names import listing
from ..table.notices import warn
from .loss import Loss, observed, one_target


@dataclass(frozen=True)
class WeighedTarget(Target):
    """A target of a Dataset whose weights hold the error bars already.

    Attributes:
        factors: Several targets share the rows' weights. These turn them into this target's own.
    """

    factors: Array | None = None

    def take(self, rows: Array) -> Target:
        factors = None if self.factors is None else self.factors[rows]
        return replace(super().take(rows), factors=factors)  # type: ignore[call-arg]


def weighed(data: Dataset, loss: Loss) -> Dataset:
    """`data` with its error bars in its weights. Several targets share the geometric mean of theirs."""
    if isinstance(data.targets[0], WeighedTarget) or all(target.sigma is None for target in data.targets):
        return data
    found = [_log_precisions(data, position, loss) for position in range(len(data.targets))]
    logs = np.array([np.zeros(len(data)) if own is None else own for own in found])
    shared = logs.mean(axis=0)
    targets = [
        WeighedTarget(
            target.name,
            target.unit,
            target.values,
            target.classes,
            None if own is None else target.sigma,
            np.exp(log - shared) if len(found) > 1 else None,
        )
        for target, own, log in zip(data.targets, found, logs, strict=True)
    ]
    return replace(data, targets=tuple(targets), weights=data.weights / data.weights.mean() * np.exp(shared))


def has_error_bars(target: Target) -> bool:
    """Whether the weighted squares of its residuals are a χ²."""
    return isinstance(target, WeighedTarget) and target.sigma is not None


def has_own_weights(target: Target) -> bool:
    return isinstance(target, WeighedTarget) and target.factors is not None


def own_rows(data: Dataset, position: int) -> Dataset:
    """The rows that have this target, weighed by its error bars alone."""
    rows = one_target(data, position)
    if isinstance(target := rows.target, WeighedTarget) and target.factors is not None:
        return replace(rows, targets=(replace(target, factors=None),), weights=rows.weights * target.factors)
    return rows


def _log_precisions(data: Dataset, position: int, loss: Loss) -> Array | None:
    """ln(1/s²) at each row; None if the target has no error bar."""
    rows = one_target(data, position)
    target, true = rows.target, observed(rows)
    if target.sigma is None or target.classes:
        return None
    loss.check(rows)
    unit, gaps = target.unit, np.isnan(target.sigma)
    deviations = target.sigma * unit.difference.factor_to(unit.absolute) * np.abs(loss.slope(true, true))
    # Beyond these the weights would leave the range of floating point.
    for row in np.flatnonzero(~gaps & ~((deviations > 1e-100) & (deviations < 1e100))):
        raise TableError(
            f"the error of '{target.name}' is {target.sigma[row]:g} in {rows.row_labels[row]}, but a row "
            "weighs 1/error^2, so it must be positive and of ordinary size. Correct it, or empty the cell"
        )
    if gaps.all():
        warn(f"'{target.name}' has no error bar in any row, so none weighs the fit")
        return None
    if gaps.any():
        warn(f"'{target.name}' has no error bar in {listing(rows.row_labels[gaps])}; the largest one is used")
    own = -2 * np.log(np.where(gaps, np.nanmax(deviations), deviations))
    logs = np.full(len(data), np.median(own))
    logs[np.isfinite(data.targets[position].values)] = own
    return logs
