"""A table as the search sees it: clean arrays with units."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, variable
from descriptors.units import Unit


class Role(NamedTuple):
    """What a column is for, such as target, input, group, per, sigma or unused. `reason` says why."""

    name: str
    reason: str = ""


@dataclass(frozen=True)
class Target:
    """A column to predict, in its own unit.

    Attributes:
        classes: If there are any, the values are positions in this tuple.
        sigma: Each value's standard deviation in the same unit, with NaN for gaps; or None.
    """

    name: str
    unit: Unit
    values: Array
    classes: tuple[Any, ...] = ()
    sigma: Array | None = None

    def take(self, rows: Array) -> Target:
        return replace(self, values=self.values[rows], sigma=None if self.sigma is None else self.sigma[rows])


@dataclass(frozen=True)
class Dataset:
    """Rows of finite numbers. Only a target among several may have gaps, as NaN.

    Attributes:
        columns: Every number column but the targets, in its own unit. A prototype may use any of them.
        inputs: The columns that descriptors may use.
        weights: Positive; a row of weight 2 counts twice in the loss.
        groups: Each row's position in `group_labels`, or None.
        replicates: Without groups, a number that the rows with identical inputs share; None if none do.
        row_labels: What messages and plots call each row.
        roles: Those of all the table's columns.
        grouping: Which rows are held out together, in words.
        groups_are_named: The user gave the groups; else they were found.
        experiments: Each row's position in `experiment_labels`, or None. Each may have its own constants.
        per: The name of the column of those labels.
        composition: The name of the column of chemical formulas, if there is one.
        properties: The `columns` that were computed from it, each with its key in `PROPERTIES`.
    """

    columns: dict[str, Array]
    units: dict[str, Unit]
    inputs: tuple[str, ...]
    targets: tuple[Target, ...]
    weights: Array
    row_labels: Array
    groups: Array | None = None
    group_labels: tuple[str, ...] = ()
    replicates: Array | None = None
    roles: dict[str, Role] = field(default_factory=dict)
    grouping: str = ""
    groups_are_named: bool = True
    experiments: Array | None = None
    experiment_labels: tuple[str, ...] = ()
    per: str = ""
    composition: str = ""
    properties: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def target(self) -> Target:
        """The only target."""
        (target,) = self.targets
        return target

    @property
    def variables(self) -> list[Name]:
        """The inputs, sorted by name so that the order of columns changes no result."""
        return [variable(name, self.units[name]) for name in sorted(self.inputs)]

    @property
    def blocks(self) -> Array:
        """What stays whole in a fold, numbered from 0 by first appearance: groups, replicates or rows."""
        together = self.replicates if self.groups is None else self.groups
        if together is None:
            return np.arange(len(self))
        _, first, codes = np.unique(together, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[codes]

    def take(self, rows: Array) -> Dataset:
        """The given rows, by position or mask."""
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            targets=tuple(target.take(rows) for target in self.targets),
            weights=self.weights[rows],
            row_labels=self.row_labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            replicates=None if self.replicates is None else self.replicates[rows],
            experiments=None if self.experiments is None else self.experiments[rows],
        )
