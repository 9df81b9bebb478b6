"""What each term of a formula weighs, and how often the folds choose it again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descriptors.arrays import Array
from descriptors.tree import ONE, Descriptor

from ..dataset import Dataset
from ..fitting.importance import importances
from ..fitting.model import Model, Term, term_values

# Folds tune a term's constants anew, so terms count as the same if their values correlate this well.
ALIKE = 0.995
_PRINTED_ROWS = 2000


class TermSummary(NamedTuple):
    """One term of a formula.

    Attributes:
        slot: The name of its slot, or "" if there is only one.
        importance: Its mean share of the slot's terms, the constant included.
        stability: The share of the folds that chose it too. None without validation.
    """

    descriptor: Descriptor
    slot: str
    importance: float
    stability: float | None

    @property
    def is_unstable(self) -> bool:
        return self.stability is not None and self.stability < 0.5


def summarise_terms(
    models: Sequence[Model], data: Dataset, chosen: Sequence[Array] = ()
) -> list[TermSummary]:
    """The terms of `models`, the most important first. `chosen` holds the prints of each fold."""
    weights: dict[Term, float] = defaultdict(float)
    for model in models:
        for term, share in zip(model.terms, importances(model, data.columns), strict=True):
            if term.descriptor != ONE:
                weights[term] += float(share) / len(models)
    slots = models[0].prototype.slots
    return [
        TermSummary(
            term.descriptor,
            slots[term.slot] if len(slots) > 1 else "",
            weights[term],
            float(np.mean([_is_among(term, others, data) for others in chosen])) if chosen else None,
        )
        for term in sorted(weights, key=lambda term: (term.slot, -weights[term]))
    ]


def term_prints(terms: Sequence[Term], data: Dataset) -> Array:
    """A row for each term but the intercepts: its slot, and then its values on some of the table's rows."""
    terms, step = [term for term in terms if term.descriptor != ONE], 1 + len(data) // _PRINTED_ROWS
    columns = {name: values[::step] for name, values in data.columns.items()}
    return np.c_[[term.slot for term in terms], term_values(terms, columns, len(data.weights[::step]))]


def _is_among(term: Term, prints: Array, data: Dataset) -> bool:
    own = term_prints([term], data)[0, 1:]
    others = prints[prints[:, 0] == term.slot, 1:]
    return any(np.array_equal(own, each) or abs(correlation(own, each)) >= ALIKE for each in others)


def correlation(first: Array, second: Array) -> float:
    """Pearson's, over the rows where both are defined. NaN if either is constant."""
    defined = np.isfinite(first) & np.isfinite(second)
    with np.errstate(all="ignore"):
        scaled = [values[defined] / np.abs(values[defined]).max(initial=0) for values in (first, second)]
        return float(np.corrcoef(scaled)[0, 1]) if defined.sum() > 1 else np.nan
