"""The budget of the search for laws. Most tables follow no short law, and must not pay for seeking one."""

from __future__ import annotations

import numpy as np

from ...dataset import Dataset
from ...tuning import TUNING
from .monomials import Monomials
from .normal_form import size
from .population import Population


class Allowance:
    """Errors here are shares of the error of a constant."""

    def __init__(self, data: Dataset, pool: Population, is_solved: bool) -> None:
        """`is_solved`: another proposer has an exact formula, which a law can only write better."""
        self.most = TUNING.short_search if is_solved else TUNING.long_search
        self.pool, sample = pool, pool.sample
        self.glance = TUNING.glance * min(1, sample.rows / 40)
        self.is_experiment = data.groups is None and _vary_independently(sample.values)
        self.units_suffice = bool(sample.rank and len(Monomials(sample, 10).of(sample.target_dimension)[0]))

    @property
    def is_spent(self) -> bool:
        return self.pool.sample.work > max(self.glance, min(self.most, self._deserved()))

    def _deserved(self) -> float:
        pool = self.pool
        error = pool.closest.error / pool.spread
        if not self.is_experiment and error > 3e-4:
            return 0
        if pool.only_noise_since is not None and error < 0.3:
            # What is left to find is a shorter law than the best, which has to show above the noise.
            parts = (
                size(pool.laws[0].tree) - 1
                if pool.laws and pool.laws[0].error < 1.5 * pool.closest.error
                else 6
            )
            share = 1 if error < 0.06 else 0.3 * (error < 0.15)
            # Without units or several inputs, a shorter law is a shape, which is sought apart.
            share *= 1 if self.units_suffice or pool.sample.inputs > 2 or error < 3e-4 else 0.1
            return pool.only_noise_since + TUNING.search_per_part * parts * share
        if error < 3e-3 or (self.units_suffice and error < 0.3):
            return TUNING.long_search if self.is_experiment else TUNING.short_search
        # A law that oscillates looks like noise until it is found, but it leaves a trend or a pattern.
        return (
            TUNING.short_search
            if error < 0.3 or (self.units_suffice and error < 0.9 and pool.has_pattern)
            else 0
        )


def _vary_independently(values: np.ndarray) -> bool:
    """Whether the rows fill the space of the inputs. Where inputs move together, many shapes fit alike."""
    varying = values[np.ptp(values, axis=1) > 0]
    inputs, rows = varying.shape
    if not inputs or rows < 2 * TUNING.rows_per_input * (inputs + 1):
        return False
    ranks = np.array([np.searchsorted(np.sort(row), row) for row in varying])
    weakest = np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(ranks)))[0]
    return bool(weakest > 0.6 * (1 - np.sqrt(inputs / rows)) ** 2)
