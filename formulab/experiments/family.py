"""One form fitted to several experiments at once. Each constant is shared, or is each experiment's own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import Name, Number, call

from ..dataset import Dataset
from ..fitting.loss import Loss, observed
from ..fitting.solver import Fit, stacked
from ..fitting.tape import tape_of
from ..tuning import TUNING
from .form import Form

_TRUE, _SCALE = "\0true", "\0scale"
# Each experiment is fitted from this many scattered starts, and from the results of the latest few others.
_STARTS, _BORROWED, _REFINED = 24, 4, 3


@dataclass(frozen=True, eq=False)
class Solution:
    """`values` has a row for each experiment and a column for each constant. `cost` is the sum of squares."""

    own: frozenset[str]
    values: Array
    cost: float


class Family:
    """The fits of `form` to the experiments in `data`, at a cost in proportion to their number.

    Attributes:
        present: The position of each among the table's labels.
        limits: The least and the greatest value of each constant.
    """

    def __init__(
        self, form: Form, data: Dataset, loss: Loss, bounds: Mapping[str, tuple[float, float]] | None = None
    ) -> None:
        codes = np.zeros(len(data), dtype=int) if data.experiments is None else data.experiments
        self.form, self.names, self._order = form, tuple(form.constants), np.argsort(codes, kind="stable")
        self.present, firsts = np.unique(codes[self._order], return_index=True)
        self.edges, self.data, self.loss = np.r_[firsts, len(data)], data, loss
        self.limits = np.reshape(
            [(bounds or {}).get(name, (-np.inf, np.inf)) for name in self.names], (-1, 2)
        ).T
        unit = data.target.unit
        zero, one = unit.convert(np.arange(2.0), unit.absolute).tolist()
        predicted = call("+", call("*", Number(one - zero), form.tree), Number(zero)) if zero else form.tree
        self._tree = call("*", Name(_SCALE), loss.residual(predicted, Name(_TRUE)))
        columns = {**data.columns, _TRUE: observed(data), _SCALE: np.sqrt(data.weights)}
        self._read = tuple(name for name in columns if name in self._tree.names)
        self._table = stacked([columns[name][self._order] for name in self._read])

    @cached_property
    def start(self) -> Array:
        return np.clip([number.value for number in self.form.constants.values()], *self.limits)

    @cached_property
    def floor(self) -> float:
        """A sum of squares below this is the table's rounding."""
        true, weights = observed(self.data), self.data.weights
        return TUNING.exact**2 * float(
            weights @ self.loss.residuals(true, np.average(true, weights=weights)) ** 2
        )

    @cached_property
    def apart(self) -> Solution:
        """With no constant shared."""
        return self.one_by_one(frozenset(self.names), self.start)

    def one_by_one(self, own: frozenset[str], start: Array, known: Array | None = None) -> Solution:
        """Each experiment by itself, with all but `own` held at `start`. `known` are further starts."""
        random, tape = np.random.default_rng(0), tape_of(self._tree, self.names, self._read)
        moved, sizes = np.isin(self.names, list(own)), np.where(start, np.abs(start), 1.0)
        spreads = np.resize([0.0, 0.01, 0.1, 0.3, 0.6, 1.2], _STARTS)[:, None] * moved
        guesses = start * np.exp(spreads * random.normal(size=spreads.shape))
        guesses = guesses if known is None else np.vstack([guesses[:6], np.where(moved, known, start)])
        guesses, found, total = np.unique(np.clip(guesses, *self.limits), axis=0), list[Array](), 0.0
        for rows in map(slice, self.edges[:-1], self.edges[1:]):
            fit = Fit(tape, np.ascontiguousarray(self._table[:, rows]), start)
            fit.limits = self.limits
            starts, costs = fit.from_each(np.vstack([guesses, *found[-_BORROWED:]]), moved, 6, 1e-3)
            starts, costs = fit.from_each(starts[np.argsort(costs)[:_REFINED]], moved, 60, 1e-8)
            # Of equal fits, the one nearest to the start: rates that may swap then keep their places.
            equal = starts[costs <= costs.min() * (1 + 1e-5)]
            found.append(min(equal, key=lambda values: (np.abs(values - start) / sizes).sum()))
            total += costs.min()
        return Solution(own, np.array(found), total)

    def together(self, own: frozenset[str], start: Solution) -> Solution:
        """With only these constants free for each experiment. The others start at their median."""
        is_own, fit = self._fit(own, start.values)
        cost, values = fit.minimise(None, 60, 1e-9), start.values.copy()
        values[:, ~is_own], values[:, is_own] = fit.values, fit.own
        if not ((self.limits[0] <= values) & (values <= self.limits[1])).all():
            # The fitter bounds only shared constants, so the others are fitted with those held.
            return self.one_by_one(own, np.clip(np.median(values, axis=0), *self.limits))
        return Solution(own, values, cost)

    def numbers(self, own: Collection[str]) -> int:
        return len(self.names) + len(own) * (len(self.present) - 1)

    def predicted(self, solution: Solution, moved: Mapping[str, Array]) -> Array:
        """In the target's absolute unit, and in the order of the table. `moved` replaces columns."""
        rows = np.repeat(np.arange(len(self.present)), np.diff(self.edges))[np.argsort(self._order)]
        constants = dict(zip(self.names, solution.values[rows].T, strict=True))
        unit = self.data.target.unit
        return unit.convert(
            self.form.tree.evaluate({**self.data.columns, **moved, **constants}), unit.absolute
        )

    def residuals(self, solution: Solution) -> Array:
        """Weighted, in the order of the table."""
        return self._fit(solution.own, solution.values)[1].residuals()[np.argsort(self._order)]

    def _fit(self, own: frozenset[str], values: Array) -> tuple[Array, Fit]:
        is_own = np.isin(self.names, list(own))
        names = tuple(sorted(self.names, key=own.__contains__))
        tape, shared = tape_of(self._tree, names, self._read), np.median(values[:, ~is_own], axis=0)
        fit = Fit(tape, self._table, shared, values[:, is_own], self.edges)
        fit.limits = self.limits[:, ~is_own]
        return is_own, fit
