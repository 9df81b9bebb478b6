"""The one problem that selectors solve: a few terms for a weighted linear least-squares fit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Descriptor


@dataclass(frozen=True)
class LinearProblem:
    """For each task t: target[t] ≈ Σ_j c[t, j] · weights[t, slot_j] · descriptor_j(columns).

    Every prototype and loss takes this form once it is linearised; the target already carries the row
    weights. Tasks share the terms and keep their own coefficients. A row that a task lacks has zeros.

    Attributes:
        columns: The inputs at each row.
        target: Shape (tasks, rows).
        weights: Shape (tasks, slots, rows).
        blocks: Each row's group, numbered from 0. Rows of one block are not independent evidence.
    """

    columns: dict[str, Array]
    target: Array
    weights: Array
    blocks: Array

    @cached_property
    def counts(self) -> Array:
        """Each task's number of observations."""
        return np.maximum(self.weights.any(axis=1).sum(axis=1), 1)

    @cached_property
    def shares(self) -> Array:
        return self.counts / self.counts.sum()

    @cached_property
    def target_squares(self) -> Array:
        return np.vecdot(self.target, self.target)

    @cached_property
    def largest_weights(self) -> Array:
        return np.abs(self.weights).max(axis=2) + 1e-300

    @cached_property
    def block_count(self) -> int:
        return len(np.unique(self.blocks))

    @cached_property
    def block_rows(self) -> list[Array] | None:
        """The rows of the blocks, as one (blocks, rows) array for each size; None if all are single."""
        _, codes, sizes = np.unique(self.blocks, return_inverse=True, return_counts=True)
        if sizes.max() == 1:
            return None
        order = np.argsort(codes, kind="stable")
        return [order[sizes[codes[order]] == size].reshape(-1, size) for size in np.unique(sizes)]

    def block_sums(self, values: Array) -> Array:
        """The sums over each block, along the last axis, in the order of `block_rows`."""
        if self.block_rows is None:
            return values
        return np.concatenate([values[..., rows].sum(axis=-1) for rows in self.block_rows], axis=-1)

    def between_blocks(self, values: Array) -> Array:
        """The part of the squares, along the last axis, that lies in the blocks' means."""
        return np.square(self.block_sums(values)) @ (1 / self.block_sums(np.ones(len(self.blocks))))

    def evaluate(self, descriptor: Descriptor) -> Array:
        """One value for each row, also for a constant."""
        values = descriptor.evaluate(self.columns)
        return values if values.shape == self.blocks.shape else np.broadcast_to(values, self.blocks.shape)
