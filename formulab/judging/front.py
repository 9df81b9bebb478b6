"""The front: all that the judge has admitted, from which the best formula of each size is taken."""

from __future__ import annotations

import numpy as np

from ..fitting.loss import observed
from ..fitting.model import Model, Models, each
from ..fitting.projection import EXACT
from ..tuning import TUNING
from .blemishes import blemishes
from .judge import Entry, Judge


class Front:
    """`entries` has the best first. Of two that tie, the earlier leads.

    Attributes:
        closest: The best that was offered, whether or not it meets the requirements.
    """

    def __init__(self, judge: Judge) -> None:
        self.judge, self.entries = judge, list[Entry]()
        self.closest: Entry | None = None
        self._judged: dict[object, Entry | None] = {}

    def offer(self, models: Models) -> Entry | None:
        """The only way in. It gives the formula's entry, or None if the judge refuses it."""
        first = each(models)[0]
        if (key := (first.prototype, first.terms, tuple(first.exact))) not in self._judged:
            self._judged[key] = entry = self.judge.entry(models)
            if entry is not None:
                self.entries = sorted([*self.entries, entry], key=_score)
            unmended = self.judge.scored(models) if self.judge.menders else None
            self.closest = min(filter(None, (self.closest, entry, unmended)), key=_score, default=None)
        return self._judged[key]

    @property
    def best(self) -> Entry:
        return self.entries[0]

    def leaders(self, count: int) -> list[Entry]:
        """The best of each size, the best first."""
        firsts: dict[int, Entry] = {}
        for entry in self.entries:
            firsts.setdefault(entry.size, entry)
        return list(firsts.values())[:count]

    @property
    def is_exact(self) -> bool:
        """Whether the best formula leaves no more than the digits that a table is written with."""
        return bool(self.entries) and self.best.error < TUNING.exact

    @property
    def is_exact_throughout(self) -> bool:
        """Also on the small values. Over many decades, a fit of the few largest can pass for exact."""
        if not self.is_exact:
            return False
        rows = self.judge.tasks[0]
        misses = np.abs(each(self.best.models)[0].predict(rows.columns) - observed(rows))
        return bool(np.mean(misses > np.abs(observed(rows)) / 100) < 0.25 + np.mean(observed(rows) == 0))

    @property
    def is_law(self) -> bool:
        """Whether it is exact and short. With more numbers, a series can imitate any smooth function."""
        if not self.is_exact:
            return False
        model = each(self.best.models)[0]
        is_plain = self.best.error < EXACT and not any(blemishes(term.descriptor) for term in model.terms)
        return model.numbers <= (TUNING.most_constants if is_plain else TUNING.law_numbers)

    def keep_short(self) -> None:
        """Drops the formulas that are too long to read, for a table whose law was missed."""

        def is_short(model: Model) -> bool:
            faults = sum(blemishes(term.descriptor) for term in model.terms)
            return model.numbers + faults <= TUNING.law_numbers

        short = [entry for entry in self.entries if is_short(each(entry.models)[0])]
        self.entries = short or self.entries

    @property
    def is_settled(self) -> bool:
        """Whether it is exact with so few fitted numbers that no shorter way to write it is likely."""
        return self.is_exact and each(self.best.models)[0].numbers <= 2


def _score(entry: Entry) -> float:
    return entry.score
