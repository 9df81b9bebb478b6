"""Wide tables. Among many inputs a search finds those that matter, but cannot reach far with each of them.

So it is repeated on the inputs that its formulas used, and the formulas of both rounds compete.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from descriptors.descriptor import Variable

from ..dataset import Dataset
from ..outcome import each
from ..settings import Settings
from .contest import Entry
from .subset import DEFAULT_PENALTY

# With fewer inputs than this, the first round reaches as far as a second would.
_WIDE = 20


def in_rounds(
    contest: Callable[[Dataset], tuple[list[Entry], int]],
    data: Dataset,
    settings: Settings,
    stop: Callable[[], bool],
) -> tuple[list[Entry], int]:
    """The entries and the number of candidates of `contest`, with a second round if the table is wide."""
    entries, candidates = contest(data)
    if (narrow := _narrowed(data, settings, entries)) is None or stop():
        return entries, candidates
    more, weighed = contest(narrow)
    return [
        *entries,
        *(_at_full_price(entry, narrow, data, settings) for entry in more),
    ], candidates + weighed


def _narrowed(data: Dataset, settings: Settings, entries: Sequence[Entry]) -> Dataset | None:
    """The data with only the inputs of `entries`; None if a second round has nothing to gain."""
    if len(data.inputs) < _WIDE or any(entry.is_exact for entry in entries):
        return None
    terms = (term.descriptor for entry in entries for term in each(entry.model)[0].terms)
    used = {name for descriptor in (*terms, *settings.descriptors) for name in descriptor.names}
    inputs = tuple(name for name in data.inputs if name in used)
    return replace(data, inputs=inputs) if 0 < len(inputs) <= len(data.inputs) / 2 else None


def _at_full_price(entry: Entry, narrow: Dataset, data: Dataset, settings: Settings) -> Entry:
    """Each input in a formula was chosen from all, so it must beat what the best of all gains by chance."""
    terms = each(entry.model)[0].terms
    chosen = (term.descriptor for term in terms if term.descriptor not in settings.force)
    mentions = sum(isinstance(part, Variable) for descriptor in chosen for part in descriptor.walk())
    penalty = DEFAULT_PENALTY if settings.complexity_penalty is None else settings.complexity_penalty
    surcharge = penalty * mentions * math.log(len(data.inputs) / len(narrow.inputs))
    return entry._replace(score=entry.score + surcharge)
