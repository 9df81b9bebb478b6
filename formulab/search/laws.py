"""Exact laws as entries in the contest with sums."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ..laws.search import Law, find_laws
from ..outcome import Models
from .attempt import Attempt
from .contest import Entry

# A law that leaves this share of a constant's error is exact, up to the digits that a table is written with.
_ROUNDING = 1e-5


class Laws:
    """The laws for the data of a plain attempt that has not begun."""

    def __init__(self, plain: Attempt) -> None:
        self._plain, self._contest = plain, plain.contest
        self._constant = next(plain.entries()).model
        self._found: list[Law] = []

    def seek(self, stop: Callable[[], bool]) -> None:
        self._found.extend(find_laws(self._contest.data, self._plain.space.settings, stop))

    @property
    def candidates(self) -> int:
        return max((law.candidates for law in self._found), default=0)

    @property
    def is_exact(self) -> bool:
        return any(self._is_exact(law) for law in self._found)

    def entries(self, rival: Entry) -> Iterator[Entry]:
        for law in self._found:
            price = self._plain.penalty * law.price
            if not self._is_exact(law):
                price += self._gain_on_one_row(law.model, rival.model)
            yield self._contest.entry(law.model, price)

    def _is_exact(self, law: Law) -> bool:
        return bool(
            self._contest.squares(law.model).sum()
            <= _ROUNDING**2 * self._contest.squares(self._constant).sum()
        )

    def _gain_on_one_row(self, law: Models, rival: Models) -> float:
        """Leaving rows out does not refit a law's inner numbers, so it hides a pole set on one row."""
        ours, theirs = self._contest.squares(law), self._contest.squares(rival)
        others = np.arange(len(ours)) != np.argmax(theirs - ours)
        with np.errstate(all="ignore"):
            ratio = theirs.sum() / ours.sum() * ours[others].sum() / theirs[others].sum()
        return self._contest.judge.evidence / 2 * float(np.log(np.fmax(ratio, 1)))
