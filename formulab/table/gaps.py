"""What gaps cost: a column that is mostly empty, or else the rows that have them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from descriptors.arrays import Array
from formulab.dataset import Role
from formulab.errors import TableError

from .columns import Column, data_row
from .limits import MIN_ROWS
from .names import listing
from .notices import warn


def sparse_inputs(
    inputs: Sequence[Column], needed: Sequence[Column], targets: Sequence[Column]
) -> dict[str, Role]:
    """The inputs to leave out, the emptiest first, so that half of the rows stay. `needed` columns stay."""
    gaps = {column.name: column.gaps for column in inputs}
    fixed = {column.name for column in needed}
    lost = np.all([target.gaps for target in targets], axis=0) | np.all(list(gaps.values()), axis=0)
    rows = ~np.any([lost, *(column.gaps for column in needed)], axis=0)
    gaps = {name: gap[rows] for name, gap in gaps.items() if name not in fixed and gap[rows].any()}
    total, lacking = int(rows.sum()), sum(gaps.values(), np.zeros(rows.sum(), int))
    left_out: list[str] = []
    for name in sorted(gaps, key=lambda name: (-gaps[name].sum(), name))[: len(inputs) - 1]:
        if 2 * np.count_nonzero(lacking) > total:
            left_out.append(name)
            lacking = lacking - gaps[name]
    empty = {column.name for column in inputs if len(column.values) and column.gaps.all()} - fixed
    return {
        name: Role("unused", f"{gaps[name].sum():,} of {total:,} rows lack it") for name in left_out
    } | dict.fromkeys(sorted(empty), Role("unused", "no values"))


def usable_rows(
    needed: Sequence[Column], targets: Sequence[Column], weight: Column | None, labels: Column | None
) -> Array:
    """The rows that have all of `needed`, some target and some weight. The others are counted and named."""
    for target in targets:
        if len(target.values) and target.gaps.all():
            raise TableError(f"the target '{target.name}' has no values, only gaps, NaN or infinity")
    gaps = {column.name: column.gaps for column in needed}
    gaps[" and ".join(target.name for target in targets)] = np.all([one.gaps for one in targets], axis=0)
    keep = ~np.any(list(gaps.values()), axis=0)
    counts = listing(f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any())
    _announce(~keep, f"missing or infinite values in {counts}", labels)
    if weight:
        _check_weights(weight, keep)
        _announce(keep & (weight.values == 0), "a weight of zero", labels)
        keep &= weight.values > 0
    if (count := int(keep.sum())) < MIN_ROWS:
        raise TableError(
            f"too few rows to predict {listing(repr(target.name) for target in targets)}: {count} "
            f"sample{'s' * (count != 1)} of {len(keep)} can be used, and at least {MIN_ROWS} rows are needed"
        )
    return keep


def _announce(lost: Array, cause: str, labels: Column | None) -> None:
    rows = [
        f"{row + 1}" + (f" ({labels.values[row]})" if labels and labels.values[row] else "")
        for row in np.flatnonzero(lost)
    ]
    if rows:
        warn(
            f"left out {len(rows):,} of {len(lost):,} rows for {cause}: "
            f"data row{'s' * (len(rows) > 1)} {listing(rows)}"
        )


def _check_weights(weight: Column, keep: Array) -> None:
    if weight.unit is None:
        raise TableError(f"the weights '{weight.name}' must be numbers")
    if (negative := keep & (weight.values < 0)).any():
        raise TableError(f"column '{weight.name}', {data_row(int(negative.argmax()))}: a weight is negative")
    if keep.any() and not weight.values[keep].any():
        raise TableError(f"the weights '{weight.name}' are all zero; some weight must be above zero")
