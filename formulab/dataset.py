"""A table as the search sees it: clean arrays with units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descriptors.arrays import Array
from descriptors.descriptor import Variable, variable
from descriptors.units import Unit


@dataclass(frozen=True)
class Target:
    """A column to predict, in its own unit. With `classes`, the values are positions in that tuple."""

    name: str
    unit: Unit
    values: Array
    classes: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """Rows of finite numbers. Only a target among several may have gaps, as NaN.

    Attributes:
        columns: Every number column but the targets, in its own unit. A prototype may use any of them.
        inputs: The columns that descriptors may use.
        weights: Positive; a row of weight 2 counts twice in the loss.
        groups: Each row's position in `group_labels`, or None.
        row_labels: What messages and plots call each row.
    """

    columns: dict[str, Array]
    units: dict[str, Unit]
    inputs: tuple[str, ...]
    targets: tuple[Target, ...]
    weights: Array
    row_labels: Array
    groups: Array | None = None
    group_labels: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def target(self) -> Target:
        """The only target."""
        (target,) = self.targets
        return target

    @property
    def variables(self) -> list[Variable]:
        """The inputs, sorted by name so that the order of columns changes no result."""
        return [variable(name, self.units[name]) for name in sorted(self.inputs)]

    @property
    def blocks(self) -> Array:
        """What stays whole in a fold, numbered from 0 by first appearance: groups, or else single rows."""
        if self.groups is None:
            return np.arange(len(self))
        _, first, codes = np.unique(self.groups, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[codes]

    def take(self, rows: Array) -> Dataset:
        """The given rows, by position or mask."""
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            targets=tuple(replace(target, values=target.values[rows]) for target in self.targets),
            weights=self.weights[rows],
            row_labels=self.row_labels[rows],
            groups=None if self.groups is None else self.groups[rows],
        )
