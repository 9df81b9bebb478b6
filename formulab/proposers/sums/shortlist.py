"""The candidates that a beam chooses from: known terms, and the survivors of sweeps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from descriptors.arrays import Array
from descriptors.fingerprints import fingerprints, first_alike, undefined_and_constant
from descriptors.tree import Descriptor

from ...fitting.model import Term
from ...judging.criterion import Criterion
from ...tuning import TUNING
from ..beam import Candidates
from .space import ITSELF, Region
from .sweep import Survivor


class Shortlist:
    """Holds values and prices. A survivor's descriptor is built only if a beam chooses it."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self._probed: list[Array] = []
        self._prices: list[float] = []
        self._slots: list[int] = []
        self._builders: list[Callable[[], Descriptor]] = []

    def add_term(self, term: Term, probed: Array, price: float) -> None:
        self._probed.append(probed[None])
        self._prices.append(price)
        self._slots.append(term.slot)
        self._builders.append(lambda: term.descriptor)

    def add_survivors(self, region: Region, survivors: Sequence[Survivor]) -> None:
        ordered = sorted(survivors, key=lambda survivor: survivor.operator.name)
        for operator, alike in groupby(ordered, key=lambda survivor: survivor.operator):
            _, operands, slots = zip(*alike, strict=True)
            probed, used = region.pool.evaluate(operator, np.array(operands).T)
            self._probed.append(probed)
            self._prices += (TUNING.term + operator.price + region.member_prices[used].sum(axis=0)).tolist()
            self._slots += slots
            for positions in used.T:
                stored = partial(region.pool.__getitem__, positions[0])
                self._builders.append(
                    stored if operator is ITSELF else partial(region.pool.build, operator, positions)
                )

    def candidates(
        self, held: int, known: int, criterion: Criterion, suits: Callable[[Term], bool] | None = None
    ) -> tuple[Candidates, Callable[[int], Term]]:
        """The first `known` entries and the usable rest, without repeats; and the term at each position."""
        probed, slots = np.vstack(self._probed), np.array(self._slots)
        prices = np.array(self._prices)
        values = probed[:, : self.rows]
        unusable = np.logical_or(*undefined_and_constant(values))
        order = np.r_[:known, known + np.argsort(prices[known:], kind="stable")]
        order = order[(order < known) | ~unusable[order]]
        if suits:
            order = order[[at < known or suits(Term(self._builders[at](), self._slots[at])) for at in order]]
        firsts = first_alike(fingerprints(values[order]) + 100 * slots[order, None])
        kept = order[(order < known) | (firsts == np.arange(len(order)))]
        prices = criterion.charges(prices[kept], probed[kept], self.rows)
        return Candidates(probed[kept], slots[kept], prices, held), (
            lambda position: Term(self._builders[kept[position]](), int(slots[kept[position]]))
        )
